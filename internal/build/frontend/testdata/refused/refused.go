// Package refused has kernels, which are its exported functions, and a comment
// on each line that must get a diagnostic.
package refused

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/devlib/intrinsic"
)

func Allocation(s []int, text string, b []byte, n int) (int, string, []byte) {
	s = append(s, 1)      // want append allocates
	s = make([]int, n)    // want make with a size that is not constant
	runes := []rune(text) // want converting string to \[\]int32
	b = []byte(text)      // want converting string to \[\]uint8
	b[0] = 1
	n += len(text + "x")                            // want string concatenation
	n += len(strconv.Itoa(n))                       // want strconv.Itoa allocates
	_ = fmt.Sprint(n)                               // want fmt.Sprint allocates
	return n + len(s) + int(runes[0]), string(b), b // want converting \[\]uint8 to string
}

func Errors(format string, err error) (error, error) {
	return fmt.Errorf(format, 1), // want fmt.Errorf allocates
		fmt.Errorf("%w and %w", err, err) // want fmt.Errorf allocates
}

func Growth(s []int8) {
	var none []int8
	for range s[:0] {
		none = append(none, 1) // want append allocates
	}
	_ = append([]int8{1}, 2)     // want append allocates
	_ = append(s[:0:0], none...) // want append allocates
}

func NoRoom(s []int16) []int16 {
	return append(s, 1) // want append allocates
}

func Room() []int16 { return NoRoom(make([]int16, 0, 4)) }

func ChangedBytes(b []byte, text string) bool {
	before := string(b) // want converting \[\]uint8 to string
	tail := before[1:]
	b[1] = 0
	scribble([]byte(text)) // want converting string to \[\]uint8
	return tail == text
}

func scribble(b []byte) { firstHalf(b)[0] = 0 }

func firstHalf(b []byte) []byte { return b[:len(b)/2] }

func Maps(m map[int]int, s []int) {
	m[1] = 2           // want a map
	s[0] = m[1]        // want a map
	s[1] = len(m)      // want a map
	delete(m, 1)       // want a map
	for k := range m { // want a map
		s = append(s, k) // want append
	}
}

func Concurrency(c chan int, mu *sync.Mutex) {
	c <- 1       // want a channel
	<-c          // want a channel
	close(c)     // want a channel
	go helper(1) // want a goroutine
	mu.Lock()    // want sync.\(\*Mutex\).Lock waits
}

func Host(s []int) {
	os.Exit(1)                    // want os.Exit does I/O
	fmt.Fprintln(os.Stderr, 1)    // want fmt.Fprintln does I/O
	s[0] = int(time.Now().Unix()) // want time.Now needs the host's clock
	s[1] = rand.IntN(3)           // want rand.IntN draws from the host's generator
	slices.Sort(s)                // want slices.Sort.* recurses
	fmt.Println(s)                // want cannot print \[\]int
}

func Count(s []int) {
	s[0], _ = fmt.Println("x") // want the number of bytes
}

func Unsafe(p *float32) (uint32, uintptr) {
	bits := uint32(*(*uint64)(unsafe.Pointer(p))) // want unsafe
	_ = unsafe.Slice(p, 2)                        // want unsafe
	return bits, uintptr(unsafe.Pointer(p))       // want unsafe
}

func Defers(seq iter.Seq[int]) {
	for i := range 3 {
		defer helper(i) // want defer a call in a loop
	}
	for i := range seq {
		defer helper(i) // want defer a call in a loop
	}
	defer func() {
		recover() // want recover
	}()
}

func helper(int) {}

func Library(s []int) []int {
	return slices.Clone(s) // want append allocates
}

func Direct(n int) int {
	if n < 2 {
		return n
	}
	return Direct(n-1) + Direct(n-2) // want recursion .*: refused.Direct -> refused.Direct$
}

func Even(n int) bool { return n == 0 || odd(n-1) }

func odd(n int) bool {
	return n != 0 && Even(n-1) // want recursion .*: refused.Even -> refused.odd -> refused.Even$
}

func Literal(n int) int {
	var f func(int) int
	f = func(n int) int {
		if n == 0 {
			return 1
		}
		return n * f(n-1) // want recursion .*: refused.Literal.func1 -> refused.Literal.func1$
	}
	return f(n)
}

type tree struct{ left, right *tree }

func (t *tree) depth() int {
	if t == nil {
		return 0
	}
	return 1 + t.left.depth() // want recursion
}

func Tree(t *tree) int { return t.depth() }

type sizer interface{ size() int }

type table map[int]int

func (t table) size() int { return len(t) } // want a map

func Method(t table) int { return sizer(t).size() }

func Chain()  { middle() }
func middle() { last(nil) }
func last(m map[int]int) {
	clear(m) // want a map
}

// The rest is fine.

func OnlyOnTheHost(s []int) []int {
	if intrinsic.OnDevice() {
		return s
	}
	return append(s, 1)
}

func Generic() int { return pick(1) }

func pick[T any](x T) int {
	if unsafe.Sizeof(x) > 8 {
		return len(append([]T{}, x))
	}
	if _, ok := any(x).(string); ok {
		return len(append([]T{}, x))
	}
	return 0
}

type kind int

func (k kind) String() string { return "kind(" + strconv.Itoa(int(k)) + ")" }

type failure struct{ code int }

func (f *failure) Error() string { return fmt.Sprintf("code %d", f.code) }

func Panics(n int, name string, s []int, err error) {
	switch n {
	case 0:
		panic(fmt.Sprintf("%d %s %v %v", n, name, s, kind(n)))
	case 1:
		panic("bad " + kind(n).String() + " for " + name)
	case 2:
		panic(fmt.Errorf("wrapped: %w", err))
	case 3:
		panic(&failure{n})
	case 4:
		panic(errors.New("plain"))
	}
}

func Unused(m map[int]int, c chan int) bool { return m == nil && c != nil }
