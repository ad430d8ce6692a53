//go:build unix && !arm64

package pages

// syncCaches has nothing to do on x86, whose instruction cache sees every store.
func syncCaches(start, end uintptr) {}
