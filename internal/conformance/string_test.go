package conformance

import "testing"

var sampleTexts = []string{"", "a", "ab", "abc", "b", "héllo, 世界 🙂", "\xff\xc0\x80", "\xe2\x82", "\xed\xa0\x80\xf4\x90\x80\x80", "\xe0\x9f\xbf\xf0\x90\x80\x80"}

func TestStringComparison(t *testing.T) {
	n := len(sampleTexts)
	Agree(t, n*n, func(i int) (r [9]bool) {
		x, y := sampleTexts[i%n], sampleTexts[i/n]
		return [...]bool{x == y, x != y, x < y, x <= y, x > y, x >= y, min(x, y) == x, max(x, "aa", y) == y, x[:len(x)/2] == ""}
	})
}

func TestStringIndexSliceSwitchAndRange(t *testing.T) {
	Agree(t, len(sampleTexts), func(i int) (r [5]int) {
		s := sampleTexts[i]
		switch s {
		case "", "b":
			r[0] = 1
		case "ab":
			r[0] = 2
		default:
			r[0] = int(s[len(s)-1]) + len(s[1:])
		}
		for at, c := range s {
			r[1] = r[1]*31 + at + int(c)
		}
		for _, b := range []byte(s) {
			r[2] = r[2]*31 + int(b)
		}
		var buffer [3]byte
		if n := copy(buffer[:], s); string(buffer[:n]) == "ab" {
			r[3] = 1
		}
		r[4] = int("0123456789"[i]) + len([...]string{"x", "yy"}[i%2])
		return r
	})
}
