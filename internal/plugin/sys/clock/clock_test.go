package clock

import (
	"testing"
	"time"
)

func TestClockIsFine(t *testing.T) {
	least := time.Hour
	for range 1000 {
		start := Elapsed()
		step := Elapsed() - start
		for step == 0 {
			step = Elapsed() - start
		}
		least = min(least, step)
	}
	if least < 0 || least > 50*time.Microsecond {
		t.Errorf("the clock's shortest step is %v", least)
	}
}

func TestClockKeepsTime(t *testing.T) {
	const tick = 20 * time.Millisecond
	outer, inner := time.Now(), Now()
	time.Sleep(3 * tick)
	if got, most := Now().Sub(inner), time.Since(outer)+tick; got < 2*tick || got > most {
		t.Errorf("a sleep of %v took %v, and at most %v by Go's clock", 3*tick, got, most)
	}
}
