// Package conformance is the one suite that every device must pass. Its tests
// run kernels on each device present, or on SICKLE_DEVICE's alone, and compare
// them with the same Go code run in a plain loop. They need no source tree:
//
//	sickle test -c ./internal/test/conformance && ./conformance.test
//
// This file is the harness, which other packages' tests may use too.
package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/test/mathtest"
	"github.com/sickle/sickle/internal/test/testenv"
)

func init() { pipeline.Verifying = true }

// Ballast is never touched, and makes the collector run less often. Compiling makes much garbage in a
// small heap, and would spend a fifth of its time collecting it.
var Ballast = make([]byte, 48<<20)

// Costly makes a test of kernels that are slow to compile take only the best device, unless CI or SICKLE_DEVICE is set.
func Costly(t *testing.T) {
	if os.Getenv("CI") == "" && os.Getenv("SICKLE_DEVICE") == "" {
		t.Setenv("SICKLE_DEVICE", sickle.Devices()[0].ID())
	}
}

// Selectors returns a selector for each device to test.
func Selectors() []string {
	if only := os.Getenv("SICKLE_DEVICE"); only != "" {
		return []string{only}
	}
	var ids []string
	for _, d := range sickle.Devices() {
		ids = append(ids, d.ID())
	}
	return ids
}

// Each runs a subtest on each device, with a new queue that must close without an error.
func Each(t *testing.T, test func(t *testing.T, q *sickle.Queue), opts ...sickle.QueueOption) {
	t.Helper()
	for _, selector := range Selectors() {
		t.Run(selector, func(t *testing.T) {
			t.Helper()
			q, err := sickle.NewQueue(append([]sickle.QueueOption{sickle.On(selector)}, opts...)...)
			Must(t, err)
			defer func() {
				if err := q.Close(); err != nil {
					t.Errorf("closing the queue: %v", err)
				}
			}()
			test(t, q)
		})
	}
}

// Must ends the test if err is not nil.
var Must = testenv.Must

// Need skips the test unless the device has the aspects.
func Need(t testing.TB, q *sickle.Queue, aspects ...sickle.Aspect) {
	t.Helper()
	for _, a := range aspects {
		if !q.Device().Has(a) {
			t.Skipf("%s lacks aspect %d", q.Device().ID(), a)
		}
	}
}

// Launched is [Must] for a launch's error, but skips the test if the kernel was
// refused by a device that lacks optional arithmetic.
func Launched(t testing.TB, q *sickle.Queue, err error) {
	t.Helper()
	if errors.Is(err, errors.ErrUnsupported) {
		Need(t, q, sickle.Float64, sickle.Atomic64)
	}
	Must(t, err)
}

var exactly = cmp.Options{
	cmp.Exporter(func(reflect.Type) bool { return true }),
	cmp.FilterPath(isFloat, cmp.Comparer(sameFloat)),
	cmpopts.IgnoreFields(sickle.KernelError{}, "Kernel", "Stack"), // which [GoPanic] cannot know
}

func isFloat(p cmp.Path) bool {
	v, _ := p.Last().Values()
	return v.IsValid() && (v.CanFloat() || v.CanComplex())
}

func sameFloat(x, y any) bool {
	a, b := reflect.ValueOf(x), reflect.ValueOf(y)
	if a.CanFloat() {
		return mathtest.Same(a.Float(), b.Float())
	}
	return mathtest.Same(real(a.Complex()), real(b.Complex())) && mathtest.Same(imag(a.Complex()), imag(b.Complex()))
}

// Diff describes how two values differ, if they do. All NaNs are equal, and the two zeros are not.
func Diff[T any](got, want T) string {
	if reflect.DeepEqual(got, want) && !holdsFloats(reflect.TypeFor[T]()) {
		return "" // far quicker than cmp
	}
	return cmp.Diff(want, got, exactly)
}

func holdsFloats(t reflect.Type) bool {
	for t.Kind() == reflect.Slice || t.Kind() == reflect.Array {
		t = t.Elem()
	}
	return t.Kind() > reflect.Uintptr // a struct might
}

// Equal fails the test if [Diff] finds a difference.
func Equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := Diff(got, want); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// GoPanic calls f, and returns the error that a device must give for its panic, less the item, or nil.
func GoPanic(f func()) (failure *sickle.KernelError) {
	defer func() {
		value := recover()
		if value == nil {
			return
		}
		failure = &sickle.KernelError{Msg: fmt.Sprint(value)}
		if _, ok := value.(runtime.Error); ok {
			failure.Msg = strings.TrimPrefix(failure.Msg, "runtime error: ")
		}
		pcs := make([]uintptr, 16)
		frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)])
		frame, more := frames.Next()
		for more && (strings.HasPrefix(frame.Function, "runtime.") || strings.HasPrefix(frame.Function, "internal/runtime/")) {
			frame, more = frames.Next()
		}
		failure.File, failure.Line = frame.File, frame.Line
	}()
	f()
	return nil
}

// Panicked returns the KernelError of a launch that returned err, waiting for it if need be.
func Panicked(t testing.TB, q *sickle.Queue, err error) *sickle.KernelError {
	t.Helper()
	if err == nil {
		err = q.Wait()
	}
	failure, ok := errors.AsType[*sickle.KernelError](err)
	if !ok {
		Launched(t, q, err)
		t.Fatal("the kernel did not panic")
	}
	return failure
}

// Agree checks that each device computes the f(i) that Go does, for i in [0, n).
// Where Go panics, the device must give the same file, line and message. T holds
// no pointers, and f writes nothing outside itself.
func Agree[T any](t *testing.T, n int, f func(i int) T) {
	t.Helper()
	want, panics := make([]T, n), make([]*sickle.KernelError, n)
	for i := range n {
		panics[i] = GoPanic(func() { want[i] = f(i) })
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		t.Helper()
		got := make([]T, n)
		launch := func(from, to int) error {
			return q.For(to-from, func(i int) { got[i] = f(i) }, sickle.Offset(from))
		}
		failures := 0
		report := func(i int, diff string) {
			t.Helper()
			if diff == "" {
				return
			}
			t.Errorf("item %d: -want +got:\n%s", i, diff)
			if failures++; failures == 3 {
				t.FailNow()
			}
		}
		// Each launch is one item that panics, or a run of those that do not.
		for from, to := 0, 1; from < n; from, to = to, to+1 {
			if expected := panics[from]; expected != nil {
				expected.Item.X = from
				report(from, Diff(*Panicked(t, q, launch(from, to)), *expected))
				continue
			}
			for to < n && panics[to] == nil {
				to++
			}
			Launched(t, q, launch(from, to))
			for i := from; i < to; i++ {
				if !bytes.Equal(bytesOf(&got[i]), bytesOf(&want[i])) {
					report(i, Diff(got[i], want[i]))
				}
			}
		}
	})
}

func bytesOf[T any](p *T) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(p)), unsafe.Sizeof(*p)) }

// AgreeOnMemory checks a kernel that writes memory. Each call of setup makes new
// data, and returns it with a body to run for i in [0, n). Each device must leave
// the data as a plain loop does.
func AgreeOnMemory[Data any](t *testing.T, n int, setup func() (Data, func(i int))) {
	t.Helper()
	want, plain := setup()
	for i := range n {
		plain(i)
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		t.Helper()
		got, body := setup()
		Launched(t, q, q.For(n, body))
		Must(t, q.Wait())
		Equal(t, got, want)
	})
}

// Table returns f(0), ..., f(n-1).
func Table[T any](n int, f func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}
