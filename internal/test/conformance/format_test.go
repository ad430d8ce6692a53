package conformance

import (
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sickle/sickle"
)

func TestMadeStrings(t *testing.T) {
	Costly(t)
	words := []string{"", "héllo", "wörld\xff", "a b c"}
	Agree(t, 16, func(i int) [3]spelled {
		a, b := words[i%4], words[i/4]
		runes, bytes := []rune(a+b), []byte(b)
		slices.Reverse(runes)
		before := string(bytes)
		clear(bytes)
		var text strings.Builder
		for _, word := range strings.Split(a, " ") {
			text.WriteString(strings.ToUpper(word) + "|")
			text.WriteRune('é')
		}
		return [3]spelled{spell(a + "-" + string(runes) + before), spell(text.String()), spell(strconv.Itoa(i*i*i-99) + strconv.Quote(b))}
	})
}

type degrees float32

func (d degrees) String() string { return fmt.Sprintf("%d°", int(d)) }

func TestSprintf(t *testing.T) {
	Costly(t)
	type reading struct {
		At    [2]int8
		Level degrees
		tags  []string
	}
	floats := []float64{0, -1.5, 1e21, 123456.789, math.Inf(1), math.NaN()}
	Agree(t, 6, func(i int) [4]spelled {
		n, r := 37*i*i-100, reading{[2]int8{int8(i), -1}, degrees(i), []string{"a", "b"}[:i%3]}
		return [4]spelled{
			spell(fmt.Sprintf("%d|%5d|%-4x|%+06d|%#o|%c|%t|%8.3s|%x", n, n, n, n, i, 'a'+i, i > 2, "héllo", "hi")),
			spell(fmt.Sprintf("%v|%+08.2f", floats[i], floats[i])),
			spell(fmt.Sprintf("%+v", r)),
			spell(fmt.Sprint(i, n, "x", &r.At)),
		}
	})
}

func TestFormatChosenByData(t *testing.T) {
	Costly(t)
	formats := []string{"%d and %s", "%5v|%-5v|", "%s", "%d %d %d %d", "100%% %T %q"}
	Agree(t, len(formats), func(i int) spelled { return spell(fmt.Sprintf(formats[i], i, "s", nil)) })
}

func TestTextOfErrors(t *testing.T) {
	base := errors.New("base")
	Agree(t, 6, func(i int) (out [2]uint32) {
		err := base
		for j := range i {
			err = fmt.Errorf("level %d: %w", j, err)
		}
		if i == 5 {
			err = errors.Join(errors.New("other"), err)
		}
		h := fnv.New32a()
		h.Write([]byte(err.Error()))
		if out[0] = h.Sum32(); errors.Is(err, base) {
			out[1] = 1
		}
		return out
	})
}

func TestFormattingToWritersAndBytes(t *testing.T) {
	Agree(t, 2, func(i int) spelled {
		var text strings.Builder
		n, _ := fmt.Fprintf(&text, "<%d>", i)
		func(w io.Writer) { fmt.Fprintln(w, "after", n > 2) }(&text)
		return spell(string(fmt.Append([]byte(text.String()), "end")))
	})
}

func TestOperandsOfStarsAndIndexes(t *testing.T) {
	Costly(t)
	formats := []string{"%*s|", "%.*s|", "%[2]s%[2]q", "%[1]*[2]s %[2]s", "%-*.1s|", "%s"}
	Agree(t, len(formats), func(i int) spelled { return spell(fmt.Sprintf(formats[i], []int{-5, 2, 0, 6, 3, 1}[i], "abc")) })
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if q.Device().ID() == "host" {
			t.Skip("host has no such limit")
		}
		misused, out := []string{"%w"}, make([]int, 1)
		err := q.For(1, func(i int) {
			defer func() { recover() }()
			out[i] = len(fmt.Sprintf(misused[i], true))
		})
		if failure := Panicked(t, q, err); !strings.Contains(failure.Msg, "%w but in fmt.Errorf") {
			t.Errorf("got %v", failure)
		}
	})
}
