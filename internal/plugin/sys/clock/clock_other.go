//go:build !windows

package clock

import "time"

// Elapsed is the time since the program started.
func Elapsed() time.Duration { return time.Since(epoch) }
