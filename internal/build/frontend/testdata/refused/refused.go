// Package refused has kernels, which are its exported functions, and a comment
// on each line that must get a diagnostic.
package refused

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/devlib/intrinsic"
)

func Concurrency(c chan int, mu *sync.Mutex) {
	c <- 1       // want a channel
	<-c          // want a channel
	close(c)     // want a channel
	go helper(1) // want a goroutine
	mu.Lock()    // want sync.\(\*Mutex\).Lock waits
}

func Host(s []int) {
	os.Remove("x")                // want os.Remove does I/O
	fmt.Fprintln(os.Stderr, 1)    // want fmt.Fprintln does I/O
	s[0] = int(time.Now().Unix()) // want time.Now needs the host's clock
	s[1] = rand.IntN(3)           // want rand.IntN draws from the host's generator
}

func Failing(s []int) {
	if s[0] < 0 {
		fmt.Fprintln(os.Stderr, 1)
		os.Exit(1)
	}
	if s[1] < 0 {
		os.Remove("x") // want os.Remove does I/O
		if s[2] < 0 {
			panic("only sometimes")
		}
	}
}

func Wrap(s []int) {
	fmt.Printf("%w", s[0]) // want %w but in fmt.Errorf
}

func Count(s []int) {
	s[0], _ = fmt.Println("x") // want the number of bytes
}

func Unsafe(p *float32, address uintptr) (*int, *int) {
	return *(**int)(unsafe.Pointer(p)), // want unsafe
		(*int)(unsafe.Pointer(address)) // want unsafe
}

func helper(int) {}

type sizer interface{ size() int }

type table chan int

func (t table) size() int { return len(t) } // want a channel

func Method(t table) int { return sizer(t).size() }

func Chain()  { middle() }
func middle() { last(nil) }
func last(c chan int) {
	close(c) // want a channel
}

// The rest is fine.

func OnlyOnTheHost(s []int) []int {
	if intrinsic.OnDevice() {
		return s
	}
	go helper(1)
	return nil
}

func Generic() int { return pick(1) }

func pick[T any](x T) int {
	if unsafe.Sizeof(x) > 8 {
		go helper(1)
	}
	if _, ok := any(x).(string); ok {
		go helper(1)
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
