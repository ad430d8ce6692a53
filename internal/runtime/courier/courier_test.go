package courier

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/sickle/sickle/internal/plugin"
)

// journal is a driver's stream that lists the numbers of its commands. It has no lock, which leaves that to -race.
type journal struct {
	plugin.Stream
	commands []uint64
	refused  uint64
}

type kernel struct{ plugin.Kernel }

// position is an event that knows how many commands came before it.
type position struct {
	plugin.Event
	after int
}

var errRefused = errors.New("refused")

func (j *journal) Launch(_ plugin.Kernel, l *plugin.Launch) error { return j.Copy(l.Args[0], 0, 0) }

func (j *journal) Copy(number, _ uint64, _ int64) error {
	if number == j.refused {
		return errRefused
	}
	j.commands = append(j.commands, number)
	return nil
}

func (j *journal) Record(bool) (plugin.Event, error) { return position{after: len(j.commands)}, nil }
func (position) Wait() error                         { return nil }

func TestCommandsKeepTheirOrder(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	j, r := new(journal), rand.New(rand.NewPCG(1, 7))
	s, kernels := New(j), []plugin.Kernel{new(kernel), new(kernel)}
	var want []uint64
	next := func() uint64 {
		want = append(want, uint64(len(want)+1))
		return uint64(len(want))
	}
	steps, events := make([]plugin.Step, 8), map[plugin.Event]int{}
	for deadline := time.Now().Add(time.Minute); len(want) < 50_000 || s.added.Load() < 1000; {
		var err error
		switch choice := r.IntN(200); {
		case time.Now().After(deadline):
			t.Fatal("the goroutine gets no work")
		case choice == 0:
			err = s.Copy(next(), 0, 0)
		case choice < 4:
			e, _ := s.Record(false)
			events[e] = len(want)
			go e.Wait()
		default:
			some := steps[:1+r.IntN(len(steps))]
			for i := range some { // the same arguments are used again, as the runtime's are
				some[i].Kernel, some[i].Args = kernels[r.IntN(2)], append(some[i].Args[:0], next())
			}
			_, err = s.LaunchAll(some)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Copy(next(), 0, 0); err != nil || !slices.Equal(j.commands, want) {
		t.Fatalf("the driver got %d of %d commands, or in another order: %v", len(j.commands), len(want), err)
	}
	for e, after := range events {
		if carried, ok := e.(*event); ok {
			e = carried.driver
		}
		if got := e.(position).after; got != after {
			t.Errorf("an event follows %d commands, want %d", got, after)
		}
	}
}

// stalled returns a stream in a burst, whose goroutine never comes to deliver.
func stalled(t *testing.T, j *journal, k plugin.Kernel) *Stream {
	s := New(j)
	s.awake = true
	for range burst {
		if err := s.Launch(k, &plugin.Launch{Args: []uint64{1}}); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func TestWaiterDeliversForItself(t *testing.T) {
	j := new(journal)
	e, _ := stalled(t, j, new(kernel)).Record(false)
	if done, _ := e.Done(); done || len(j.commands) == burst {
		t.Fatal("nothing was left to the goroutine")
	}
	if err := e.Wait(); err != nil || len(j.commands) != burst {
		t.Errorf("the driver got %d commands, and Wait gave %v", len(j.commands), err)
	}
}

func TestNoFailureIsLost(t *testing.T) {
	j, k := &journal{refused: 2}, new(kernel)
	s, bad := stalled(t, j, k), []uint64{2}
	for _, step := range []plugin.Step{
		{Kernel: new(kernel), Launch: plugin.Launch{Args: bad}},
		{Kernel: k, Launch: plugin.Launch{Args: bad, LocalBytes: 1}},
	} {
		if err := s.Launch(step.Kernel, &step.Launch); err != errRefused {
			t.Errorf("a new kind of launch gave %v", err)
		}
	}
	err := errors.Join(s.Launch(k, &plugin.Launch{Args: bad}), s.Launch(k, &plugin.Launch{Args: []uint64{3}}))
	e, _ := s.Record(false)
	if err = errors.Join(err, e.Wait()); !errors.Is(err, errRefused) || !errors.Is(s.Copy(4, 0, 0), plugin.ErrDeviceLost) {
		t.Errorf("a launch that failed late gave %v", err)
	}
	if len(j.commands) != burst {
		t.Errorf("the driver went on after a failure: %v", j.commands)
	}
}
