// Package clock measures short times. Go's own clock will do, but on Windows it ticks only every 0.5 to 15.6 ms.
package clock

import "time"

var epoch = time.Now()

// Now is time.Now to a microsecond or better.
func Now() time.Time { return epoch.Add(Elapsed()) }

// Since is time.Since for a time from [Now].
func Since(t time.Time) time.Duration { return Now().Sub(t) }
