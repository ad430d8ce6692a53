package devlib

import "unsafe"

type sequence interface{ string | []byte }

// SameBytes reports whether two strings of one length are equal.
func SameBytes(x, y string) bool {
	for i := range len(x) {
		if x[i] != y[i] {
			return false
		}
	}
	return true
}

// CompareStrings is strings.Compare.
func CompareStrings(x, y string) int { return compare(x, y) }

// CompareBytes is bytes.Compare.
func CompareBytes(x, y []byte) int { return compare(x, y) }

func compare[S sequence](x, y S) int {
	difference := len(x) - len(y)
	for i := range min(len(x), len(y)) {
		if x[i] != y[i] {
			difference = int(x[i]) - int(y[i])
			break
		}
	}
	return max(-1, min(difference, 1))
}

// CountInString counts the bytes of s that are c.
func CountInString(s string, c byte) int { return count(s, c) }

// CountInBytes counts the bytes of s that are c.
func CountInBytes(s []byte, c byte) int { return count(s, c) }

func count[S sequence](s S, c byte) (n int) {
	for i := range len(s) {
		if s[i] == c {
			n++
		}
	}
	return n
}

// IndexInString is strings.IndexByte.
func IndexInString(s string, c byte) int { return indexByte(s, c) }

// IndexInBytes is bytes.IndexByte.
func IndexInBytes(s []byte, c byte) int { return indexByte(s, c) }

func indexByte[S sequence](s S, c byte) int {
	for i := range len(s) {
		if s[i] == c {
			return i
		}
	}
	return -1
}

// IndexOfString is strings.Index.
func IndexOfString(s, part string) int { return index(s, part) }

// IndexOfBytes is bytes.Index.
func IndexOfBytes(s, part []byte) int { return index(s, part) }

func index[S sequence](s, part S) int {
	for start := 0; start+len(part) <= len(s); start++ {
		n := 0
		for n < len(part) && s[start+n] == part[n] {
			n++
		}
		if n == len(part) {
			return start
		}
	}
	return -1
}

// IndexOfRuneInString is strings.IndexRune.
func IndexOfRuneInString(s string, r rune) int { return indexRune(s, r) }

// IndexOfRuneInBytes is bytes.IndexRune.
func IndexOfRuneInBytes(s []byte, r rune) int { return indexRune(s, r) }

func indexRune[S sequence](s S, r rune) int {
	for i := 0; i < len(s); {
		found, next := nextRune(s, i)
		if found == r {
			return i
		}
		i = next
	}
	return -1
}

// CountRunes is len([]rune(s)).
func CountRunes(s string) (n int) {
	for range s {
		n++
	}
	return n
}

const invalidRune, unicodeMax = '\uFFFD', 0x10ffff

func isSurrogate(r rune) bool { return 0xd800 <= r && r <= 0xdfff }

// NextRune is one step of a range over s, from index i.
func NextRune(s string, i int) (r rune, next int) { return nextRune(s, i) }

func nextRune[S sequence](s S, i int) (r rune, next int) {
	r = rune(s[i])
	var more int
	var least rune // a smaller one has a shorter encoding
	switch {
	case r < 0x80:
		return r, i + 1
	case r&0xe0 == 0xc0:
		r, more, least = r&0x1f, 1, 0x80
	case r&0xf0 == 0xe0:
		r, more, least = r&0x0f, 2, 0x800
	case r&0xf8 == 0xf0:
		r, more, least = r&0x07, 3, 0x10000
	default:
		return invalidRune, i + 1
	}
	for next = i + 1; next <= i+more; next++ {
		if next >= len(s) || s[next]&0xc0 != 0x80 {
			return invalidRune, i + 1
		}
		r = r<<6 | rune(s[next]&0x3f)
	}
	if r < least || r > unicodeMax || isSurrogate(r) {
		return invalidRune, i + 1
	}
	return r, next
}

// EncodeRune writes string(r) to dst, and returns its length.
func EncodeRune(dst []byte, r int64) int {
	if r < 0 || r > unicodeMax || isSurrogate(rune(r)) {
		r = invalidRune
	}
	n, first := 4, byte(0xf0)
	switch {
	case r < 0x80:
		n, first = 1, 0
	case r < 0x800:
		n, first = 2, 0xc0
	case r < 0x10000:
		n, first = 3, 0xe0
	}
	for i := n - 1; i > 0; i-- {
		dst[i], r = 0x80|byte(r&0x3f), r>>6
	}
	dst[0] = first | byte(r)
	return n
}

// StringToRunes is []rune(s).
func StringToRunes(s string) []rune {
	runes, n := make([]rune, CountRunes(s)), 0
	for _, r := range s {
		runes[n] = r
		n++
	}
	return runes
}

// RunesToString is string(runes).
func RunesToString(runes []rune) string {
	var one [4]byte
	n := 0
	for _, r := range runes {
		n += EncodeRune(one[:], int64(r))
	}
	text, n := make([]byte, n), 0
	for _, r := range runes {
		n += EncodeRune(text[n:], int64(r))
	}
	return frozen(text)
}

// frozen is the string of bytes that will not change again.
func frozen(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
