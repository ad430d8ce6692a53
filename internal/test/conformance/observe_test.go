package conformance

import (
	"bytes"
	"context"
	"runtime/pprof"
	"strings"
	"testing"

	"github.com/sickle/sickle"
)

func TestStatsCountCompilingAndMemory(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		before, held := q.Stats().BytesInUse, make([]int32, 1000)
		b, err := sickle.NewBuffer(held)
		Must(t, err)
		allocated, err := sickle.Alloc[int32](q, sickle.DeviceMemory, 500)
		Must(t, err)
		launch := func() sickle.Stats {
			Must(t, q.For(len(allocated), func(i int) { held[i] = allocated[i] + 1 }))
			Must(t, q.Wait())
			return q.Stats()
		}
		first, second := launch(), launch()
		if first.Compiles > 0 && first.CompileTime == 0 || second.CompileTime != first.CompileTime {
			t.Errorf("the first launch leaves %+v, and the second %+v", first, second)
		}
		want := int64(6000)
		if id := q.Device().ID(); id == "cpu" || id == "host" {
			want = 2000
		}
		Equal(t, second.BytesInUse-before, want)
		Must(t, b.Discard())
		Must(t, sickle.Free(q, allocated))
		Equal(t, q.Stats().BytesInUse, before)
	})
}

// A goroutine profile shows the labels that a CPU profile would record, and needs no luck.
func TestCPUKernelsHaveProfilerLabels(t *testing.T) {
	q, err := sickle.NewQueue(sickle.On("cpu"))
	if err != nil {
		t.Skip(err)
	}
	defer q.Close()
	labels := func() string {
		var text bytes.Buffer
		Must(t, pprof.Lookup("goroutine").WriteTo(&text, 1))
		return text.String()
	}
	ctx, stop := context.WithCancel(t.Context())
	flags, stopped := make([]int32, 1), make(chan string)
	go pprof.Do(ctx, pprof.Labels("tenant", "a"), func(context.Context) {
		q.For(1, func(int) {
			for sickle.AtomicLoad(&flags[0]) == 0 {
			}
		}, sickle.Name("spin"), sickle.Context(ctx))
		stopped <- labels()
	})
	for !strings.Contains(labels(), `{"kernel":"spin", "tenant":"a"}`) {
		select {
		case <-stopped:
			t.Fatal("the kernel has ended")
		default:
		}
	}
	stop()
	if after := <-stopped; !strings.Contains(after, `{"tenant":"a"}`) {
		t.Errorf("the goroutine has not got its labels back:\n%s", after)
	}
}
