package conformance

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"io"
	"strings"
	"testing"
	"time"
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

// shouter breaks io.Writer's contract, which the language does not enforce.
type shouter struct{ sum int }

func (s *shouter) Write(p []byte) (int, error) {
	for i := range p {
		//lint:ignore SA1023 a kernel must not trust that convention
		p[i] &^= ' '
		s.sum += int(p[i])
	}
	return len(p), nil
}

func writeAll(w io.Writer, p []byte) { w.Write(p) }

func TestBytesOfAStringAreItsOwn(t *testing.T) {
	words := []string{"constant", strings.Repeat("heap", 3), ""}
	Agree(t, 2*len(words), func(i int) (sums [4]int) {
		word, loud := words[i/2], &shouter{}
		var w io.Writer = loud
		if i%2 == 1 {
			w = fnv.New32a()
		}
		w.Write([]byte(word))
		writeAll(w, []byte(word))
		kept := []byte(word)
		w.Write(kept)
		for j := range len(word) {
			sums[0] += int(word[j])
			sums[1] += int(kept[j])
		}
		sums[2] = loud.sum
		return sums
	})
	Equal(t, words[1], "heapheapheap")

	// A method that only reads needs no copy, so any length will do.
	long := strings.Repeat("long", 1000)
	Agree(t, 2, func(i int) uint32 {
		h := fnv.New32a()
		h.Write([]byte(long[i:]))
		return h.Sum32()
	})
}
