package conformance

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/big"
	"net"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/sickle/sickle"
)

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

type nameError struct{ name string }

func (e *nameError) Error() string { return e.name }

func TestRecoveredValuesKeepTheirTypes(t *testing.T) {
	Agree(t, 4, func(i int) (is [4]bool) {
		defer func() {
			err := recover().(error)
			_, is[0] = err.(*runtime.TypeAssertionError)
			_, is[1] = err.(*runtime.PanicNilError)
			is[2], is[3] = errors.Unwrap(err) == errOdd, fmt.Sprint(err) == "<nil>"
		}()
		switch i {
		case 0:
			_ = []any{i}[0].(string)
		case 1:
			panic(nil)
		case 2:
			panic(fmt.Errorf("wrapped: %w", errOdd))
		}
		panic((*nameError)(nil))
	})
}

func needTime(t *testing.T) {
	if os.Getenv("CI") == "" && os.Getenv("SICKLE_DEVICE") == "" {
		t.Skip("its kernel is slow to compile; set CI or SICKLE_DEVICE")
	}
}

func TestLibrariesThatParse(t *testing.T) {
	needTime(t)
	lines, pattern := []string{"10.0.0.1 1m3s", "::1 2h"}, regexp.MustCompile(`^\d+\.`)
	Agree(t, len(lines), func(i int) (out [2]int) {
		words := bufio.NewScanner(strings.NewReader(lines[i]))
		words.Split(bufio.ScanWords)
		words.Scan()
		out[0] = int(net.ParseIP(words.Text())[12]) + 1000*len(pattern.FindString(lines[i]))
		words.Scan()
		d, _ := time.ParseDuration(words.Text())
		out[1] = int(d)
		return out
	})
}

func TestTextOfBigIntegers(t *testing.T) {
	needTime(t)
	huge, _ := new(big.Int).SetString(strings.Repeat("1234567", 30), 10) // it has spare capacity
	Agree(t, 2, func(i int) spelled {
		z := new(big.Int).Rsh(huge, uint(i))
		return spell(z.Mul(z, huge).String()[300:])
	})
}
