//go:build !linux || !(amd64 || arm64)

package dynlib

// GuardSignals does nothing on this system.
func GuardSignals() (restore func()) { return func() {} }
