package host_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/host"
)

func items(n int, body func(int)) error {
	return host.Run(context.Background(), &plugin.Request{Body: host.BodyOf(body), Kind: ir.For1, Count: [3]int{n, 1, 1}})
}

func groups(n, size int, body func(host.Item)) error {
	return host.Run(context.Background(), &plugin.Request{
		Body: host.BodyOf(body), Kind: ir.ForGroups, Count: [3]int{n, 1, 1}, Group: [3]int{size, 1, 1},
	})
}

// barrier is one call of Barrier, which its own callers must tell apart.
func barrier(it host.Item) { it.Barrier() }

func wantPanic(t *testing.T, err error, words string) {
	t.Helper()
	if p, ok := errors.AsType[*plugin.Panic](err); !ok || !strings.Contains(p.Msg, words) {
		t.Errorf("got the error %v, want a panic that says %q", err, words)
	}
}

// rotate fails unless groups work, with whatever coroutines earlier launches left.
func rotate(t *testing.T) {
	const size = 8
	var identity byte
	err := groups(20, size, func(it host.Item) {
		shared, i := host.Local[int](it, unsafe.Pointer(&identity), size), it.Local()[0]
		shared[i] = it.Global()[0]
		barrier(it)
		if want := it.Group()[0]*size + (i+1)%size; shared[(i+1)%size] != want {
			panic("wrong neighbour")
		}
	})
	if err != nil {
		t.Error(err)
	}
}

func TestFailedGroupsHarmNoOthers(t *testing.T) {
	for words, body := range map[string]func(host.Item){
		"between barriers": func(it host.Item) {
			if barrier(it); it.Local()[0] == 3 {
				panic("between barriers")
			}
			barrier(it)
		},
		"Goexit": func(it host.Item) {
			if it.Local()[0] == 3 {
				runtime.Goexit()
			}
			barrier(it)
		},
		"not reached by all": func(it host.Item) {
			if it.Local()[0] > 0 {
				barrier(it)
			}
		},
		"barrier not reached": func(it host.Item) {
			if it.Local()[0] < 2 {
				barrier(it)
				return
			}
			barrier(it)
		},
	} {
		rotate(t)
		wantPanic(t, groups(5, 8, body), words)
		rotate(t)
	}
}

func TestPanicValues(t *testing.T) {
	wantPanic(t, items(9, func(int) { panic(errors.New("an error")) }), "an error")
	wantPanic(t, items(9, func(int) { panic(42) }), "42")
	wantPanic(t, items(9, func(int) { panic(nil) }), "nil argument")
}

func TestCallerLockedToItsThread(t *testing.T) {
	rotate(t)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	rotate(t)
}

func TestFewItemsRunTogether(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	var started sync.WaitGroup
	started.Add(4)
	if err := items(4, func(int) { started.Done(); started.Wait() }); err != nil {
		t.Error(err)
	}
}

func BenchmarkSaxpy(b *testing.B) {
	x, y := make([]float32, 1<<20), make([]float32, 1<<20)
	for b.Loop() {
		items(len(y), func(i int) { y[i] += 2 * x[i] })
	}
}

func BenchmarkBarrier(b *testing.B) {
	groups(1, 256, func(it host.Item) {
		for range b.N / 256 {
			barrier(it)
		}
	})
}
