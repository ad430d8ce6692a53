package algo

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

func errorOf[T any](_ T, err error) error { return err }

func TestBadInputWritesNothing(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		s := []int{5, 4, 3, 2, 1, 0}
		want := slices.Clone(s)
		all := func(int) bool { return true }
		for _, c := range []struct {
			err  error
			says string
		}{
			{errorOf(Sum(q, -1, itself)), "negative"},
			{errorOf(Sum(q, math.MaxInt, itself)), "limit"},
			{errorOf(Sum[int](q, 1, nil)), "nil func"},
			{SumInto(q, s, 1, itself), "must have length 1"},
			{InclusiveScan(q, s[:2], s[2:], add[int]), "length 2"},
			{ExclusiveScan(q, s[1:], s[:5], 0, add[int]), "overlap"},
			{errorOf(Filter(q, s[:2], s[2:], all)), "length 2"},
			{errorOf(Filter(q, s[:5], s[1:], all)), "overlap"},
			{errorOf(Compact(q, s[:5], s[1:])), "overlap"},
			{errorOf(ReduceByKey(q, s[:2], s[2:4], s[:2], s[2:], add[int])), "values has length 4"},
			{errorOf(ReduceByKey(q, s[:2], s[2:4], s[2:4], s[:2], add[int])), "overlap"},
			{errorOf(Distinct(q, s, []string{""})), "keys has length 1"},
			{errorOf(Distinct(q, s, s)), "overlap"},
			{SortByKey(q, s[:2], s[2:]), "length 2"},
			{SortByKey(q, s, s), "overlap"},
			{SortFunc(q, s, nil), "nil func"},
			{Histogram(q, s, -1, itself), "negative"},
			{TopK(q, s, []float32{1}), "only 1"},
			{TopK(q, s[:1], s), "overlap"},
		} {
			if c.err == nil || !strings.Contains(c.err.Error(), c.says) {
				t.Errorf("got error %v, want one that says %q", c.err, c.says)
			}
		}
		same(t, s, want)
	})
}

func TestClosedQueueAndCancelledContext(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := Sum(q, 1000, itself, sickle.Context(ctx)); !errors.Is(err, context.Canceled) {
			t.Errorf("cancelled: got error %v", err)
		}
		closed, err := sickle.NewQueue(sickle.On(q.Device().ID()))
		conformance.Must(t, err)
		conformance.Must(t, closed.Close())
		if Sort(closed, []int8{}) == nil {
			t.Error("a closed queue gave no error")
		}
	})
	s := []int{2, 1}
	for i, err := range []error{Sort(nil, s), errorOf(Sum(nil, 1, itself)), InclusiveScan(nil, s, s, add[int]), TopK(nil, []int{0}, s)} {
		if err == nil || !strings.Contains(err.Error(), "NewQueue") {
			t.Errorf("call %d on a nil queue gave the error %v", i, err)
		}
	}
}

func TestFailedInputGivesNoValue(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		conformance.NeedKernels(t)
		x := slices.Repeat([]int{1}, 100)
		conformance.Hold(t, x)
		want := conformance.Panicked(t, q, q.For(len(x)+1, func(i int) { x[i]++ }))
		total, err := Sum(q, len(x), elementOf(x))
		conformance.Equal(t, conformance.Panicked(t, q, err), want)
		conformance.Equal(t, total, 0)
	})
}

func TestPointersNeedHost(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		words := []string{"pear", "plum", "fig"}
		last, err := Reduce(q, len(words), "", elementOf(words), func(a, b string) string { return max(a, b) })
		if onHost := q.Device().ID() == "host"; onHost && (err != nil || last != "plum") || !onHost && !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("got %q and error %v", last, err)
		}
	})
}

func fussy(x int32) int32 {
	if x == 7000 {
		panic("unlucky")
	}
	return x
}

// The call itself returns the panic, no group hangs, and the queue's Close finds nothing left to report.
func TestPanicIsAtTheUsersLine(t *testing.T) {
	want := conformance.GoPanic(func() { fussy(7000) })
	eachShape(t, func(t *testing.T, q *sickle.Queue) {
		src := func() []int32 { return conformance.Table(20_000, func(i int) int32 { return int32(i) }) }
		dst := src()
		for name, err := range map[string]error{
			"Sum":           errorOf(Sum(q, len(dst), func(i int) int32 { return fussy(int32(i)) })),
			"InclusiveScan": InclusiveScan(q, dst, src(), func(a, b int32) int32 { return max(fussy(a), fussy(b)) }),
			"Filter":        errorOf(Filter(q, dst, src(), func(x int32) bool { return fussy(x) > 5 })),
			"SortFunc":      SortFunc(q, src()[6990:7050], func(a, b int32) int { return int(fussy(a) - fussy(b)) }),
		} {
			got, ok := errors.AsType[*sickle.KernelError](err)
			if !ok || got.File != want.File || got.Line != want.Line || got.Msg != want.Msg {
				t.Errorf("%s: got error %v, want %v", name, err, want)
			}
		}
	})
}
