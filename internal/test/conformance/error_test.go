package conformance

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"testing"
)

// validated makes each kind of error in a helper.
func validated(i int, name string) (int, error) {
	switch i % 7 {
	case 1:
		return 0, errors.New("one is too few")
	case 2:
		return 0, fmt.Errorf("%s has %d, %.1f%% of %v", name, i, float32(i)/4, planar{i, 1})
	case 3:
		return 0, fmt.Errorf("%q: %w", name, errOdd)
	case 4:
		return 0, fmt.Errorf("in phase %v: %w", phase(i), &limitError{i, 3})
	case 5:
		return 0, errors.New("no " + name + " at " + strconv.Itoa(i))
	case 6:
		return 0, &limitError{i, 5}
	}
	return i, nil
}

func TestErrorsMadeInAKernel(t *testing.T) {
	Costly(t)
	names := []string{"alpha", "beta"}
	t.Run("tested", func(t *testing.T) {
		Agree(t, 14, func(i int) (r struct {
			failed, odd, wraps, equal bool
			limits                    [2]int
		}) {
			_, err := validated(i, names[i%2])
			_, again := validated(i, names[i%2])
			r.failed, r.odd, r.wraps, r.equal = err != nil, errors.Is(err, errOdd), errors.Unwrap(err) != nil, err == again
			var limit *limitError
			if errors.As(err, &limit) {
				r.limits[0] = limit.limit
			}
			if limit, ok := errors.AsType[*limitError](fmt.Errorf("outer: %w", err)); ok {
				r.limits[1] = limit.got
			}
			return r
		})
	})
	t.Run("as panics", func(t *testing.T) {
		Agree(t, 14, func(i int) int {
			n, err := validated(i, names[i%2])
			if i >= 7 {
				panic(fmt.Errorf("item %d: %v!", i, err))
			} else if err != nil {
				panic(err)
			}
			return n
		})
	})
}

type weigher interface{ weight() int }

type heavyError int

func (heavyError) Error() string { return "heavy" }
func (e heavyError) weight() int { return int(e) }

func TestAssertionKeepsACapturedTypeFromAMethod(t *testing.T) {
	light, heavy := errOdd, error(heavyError(3))
	Agree(t, 2, func(i int) int {
		err := light
		if i > 0 {
			err = heavy
		}
		if w, ok := err.(weigher); ok {
			return w.weight()
		}
		return -1
	})
}

func TestParsingNumbers(t *testing.T) {
	Costly(t)
	fields := bytes.Fields([]byte("0 -345 +7 abc 1e3 0x1f 9223372036854775808 true 0.12345678901234567890123 4.9e-324"))
	Agree(t, len(fields), func(i int) (r struct {
		decimal, anyBase int64
		float            float64
		truth, tooLarge  bool
	}) {
		n, err := strconv.Atoi(string(fields[i]))
		r.decimal, r.tooLarge = int64(n), errors.Is(err, strconv.ErrRange)
		r.anyBase, _ = strconv.ParseInt(string(fields[i]), 0, 16)
		r.float, _ = strconv.ParseFloat(string(fields[i]), 64)
		r.truth, _ = strconv.ParseBool(string(fields[i]))
		return r
	})
	Agree(t, 4, func(i int) int {
		n, err := strconv.Atoi(sampleTexts[i])
		if err != nil {
			panic(err)
		}
		return n
	})
}

func TestLibraryErrorWithNoName(t *testing.T) {
	data := append(bytes.Repeat([]byte{0xff}, 11), 1)
	Agree(t, 4, func(i int) uint64 {
		n, err := binary.ReadUvarint(bytes.NewReader(data[i:]))
		if err != nil {
			panic(err)
		}
		return n
	})
}

func TestNilErrorsInFormats(t *testing.T) {
	Costly(t)
	causes, formats := []error{nil, errOdd}, []string{"late %w", "later %w"}
	Agree(t, 2, func(i int) (texts [3][24]byte) {
		copy(texts[0][:], fmt.Errorf("early %w", causes[i]).Error())
		copy(texts[1][:], fmt.Errorf(formats[i], causes[i]).Error())
		copy(texts[2][:], fmt.Sprintf("%s %v", causes[i], causes[i]))
		return texts
	})
}
