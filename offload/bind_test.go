package offload

import (
	"runtime"
	"slices"
	"testing"
	"unsafe"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/ir"
)

func closureOf[F any](t *testing.T, f F) unsafe.Pointer {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		t.Skip("no trampoline for", runtime.GOARCH)
	}
	return *(*unsafe.Pointer)(unsafe.Pointer(&f))
}

func at[T any](closure unsafe.Pointer, offset int) T { return *(*T)(unsafe.Add(closure, offset)) }

func TestTrampolineKeepsEveryArgument(t *testing.T) {
	type ints = [3]int
	base := 1000
	f := func(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q int, x, y float64, stack ints) ([]int, float64) {
		runtime.GC()
		return []int{a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, stack[2], base}, x - y
	}
	bound := Bind(f, 7, Capture(&base, End{}))
	base++
	got, diff := bound(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 2.5, 1, ints{2: 18})
	want := []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 1001}
	if !slices.Equal(got, want) || diff != 1.5 {
		t.Errorf("got %v and %v, want %v and 1.5", got, diff, want)
	}
	if id, ok := abi.FuncID(closureOf(t, bound)); id != 7 || !ok {
		t.Errorf("FuncID = %d, %t", id, ok)
	}
	if _, ok := abi.FuncID(closureOf(t, f)); ok {
		t.Error("a plain func counts as bound")
	}
}

func TestBoundFuncRecoversAndStartsGoroutines(t *testing.T) {
	caught := make(chan any)
	go Bind(func() {
		defer Bind(func() { caught <- recover() }, 1, End{})()
		panic("x")
	}, 2, End{})()
	if got := <-caught; got != "x" {
		t.Errorf("recovered %v", got)
	}
}

func TestCaptureLayout(t *testing.T) {
	s := []int{1, 2}
	captures := Capture(int8(3), Capture(struct{}{}, Capture([3]int32{4, 5, 6}, Capture(s, Capture(true, End{})))))
	c := closureOf(t, Bind(func() {}, 9, captures))
	const first = ir.ClosureCaptures
	if at[uint64](c, ir.ClosureCode) != 9 || at[int8](c, first) != 3 || at[[3]int32](c, first+8) != [3]int32{4, 5, 6} ||
		!slices.Equal(at[[]int](c, first+24), s) || !at[bool](c, first+48) {
		t.Errorf("closure holds %x", at[[10]uint64](c, 0))
	}
}

type scale float32

func (s scale) times(x float32) float32 { return float32(s) * x }

func TestMethodValue(t *testing.T) {
	var r Receiver
	f := BindMethod(Keep(&r, scale(3)).times, 5, &r)
	if c := closureOf(t, f); f(2) != 6 || at[scale](c, ir.ClosureCaptures) != 3 || at[uint64](c, ir.ClosureCode) != 5 {
		t.Errorf("f(2) = %v, and the closure holds %x", f(2), at[[4]uint64](c, 0))
	}
}

var escaped func(int)

func TestBindAllocatesOnceBesideTheLiteral(t *testing.T) {
	x, a := make([]float64, 4), 2.0
	if n := testing.AllocsPerRun(10, func() {
		escaped = Bind(func(i int) { x[i] *= a }, 1, Capture(x, Capture(a, End{})))
	}); n > 2 {
		t.Errorf("%v allocations", n)
	}
}
