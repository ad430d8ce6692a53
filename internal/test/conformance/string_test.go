package conformance

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"
	"unsafe"
)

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

func TestStringConversions(t *testing.T) {
	line, runes := []byte("key=value, 世界"), []rune{0, 'e', 0xe9, '世', 0x1f642, 0xd800, -1, 0x110000}
	Agree(t, len(runes), func(i int) (r struct {
		encoded, before, after [4]byte
		counts                 [4]int
	}) {
		copy(r.encoded[:], string(runes[i]))
		own := []byte("wxyz")
		own[i%4] = '!'
		var array [4]byte
		kept := string(array[:copy(array[:i%5], own)])
		array[0] = '?'
		copy(r.before[:], kept)
		copy(r.after[:], string(array[:]))

		key, _, _ := strings.Cut(string(line[i:]), "=")
		r.counts = [4]int{len(key), len(bytes.TrimLeft([]byte(sampleTexts[i]), "a")), bytes.IndexAny(line[i:], "界e")}
		for field := range bytes.SplitSeq(line[i:], []byte(", ")) {
			r.counts[3] = 100*r.counts[3] + len(field)
		}
		return r
	})
}

func TestPanicWithBytesOfTheKernelsOwn(t *testing.T) {
	Agree(t, 6, func(i int) int {
		if i < 4 {
			panic(fmt.Sprintf("%v in %v", time.Duration(i*i)*750*time.Millisecond, time.Month(4*i+1)))
		}
		code := [...]byte{'#', '0' + byte(i)}
		if i == 4 {
			panic(string(code[:]))
		}
		code[1] = '!'
		return int(code[i%2])
	})
}

func TestUnsafeCastsAndViews(t *testing.T) {
	data := []byte("some bytes")
	Agree(t, len(data), func(i int) (r struct {
		bits   uint32
		halves [2]uint32
		float  float64
		found  [2]int
	}) {
		x, y := float32(i)/3, math.Pi*float64(i)
		r.bits, r.halves = *(*uint32)(unsafe.Pointer(&x)), *(*[2]uint32)(unsafe.Pointer(&y))
		*(*int64)(unsafe.Pointer(&r.float)) = int64(i) << 52
		text := sampleTexts[i]
		r.found = [...]int{strings.Index(unsafe.String(&data[i], len(data)-i), "e"), bytes.IndexByte(unsafe.Slice(unsafe.StringData(text), len(text)), 'b')}
		return r
	})
}
