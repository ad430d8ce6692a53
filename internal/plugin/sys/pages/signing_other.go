//go:build !darwin

package pages

// mayExecute has nothing to ask: here a system that denies executable memory refuses the call.
func mayExecute() error { return nil }
