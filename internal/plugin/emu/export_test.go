package emu

import "testing"

// LimitHistories lowers what the race check may spend, until the test ends.
func LimitHistories(t *testing.T, bytes int64) {
	old := maxShadowBytes
	maxShadowBytes = bytes
	t.Cleanup(func() { maxShadowBytes = old })
}
