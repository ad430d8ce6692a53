// Package runtime decides where data is and when it moves, for every device.
package runtime

import (
	"errors"
	"sync"
	"time"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/host"
	"github.com/sickle/sickle/internal/jit"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target"
)

var ErrBusy = errors.New("sickle: busy")

type Device struct {
	id   string
	info *plugin.Info
}

func NewDevice(id string, d plugin.Device, _ abi.Program) *Device { return &Device{id, d.Info()} }

var hostDevice = sync.OnceValue(func() *Device {
	return &Device{"host", &plugin.Info{Name: "Go on goroutines", Kind: plugin.CPU, InPlace: true, MemoryBytes: host.MemoryBytes(),
		Target: &target.Target{MaxGroupSize: host.MaxGroupSize, LocalBytes: host.LocalBytes, SubGroupSize: 1, Float64: true, Atomic64: true}}}
})

func (d *Device) ID() string         { return d.id }
func (d *Device) Info() *plugin.Info { return d.info }
func (d *Device) IsHost() bool       { return d.id == "host" }

type Config struct {
	Profiling  bool
	PanicError func(jit.Panic) error
}
type Queue struct {
	device *Device
	config Config
}
type Stats struct{ Launches, Compiles, BytesToDevice, BytesToHost int64 }

func (d *Device) NewQueue(c Config) (*Queue, error) { return &Queue{d, c}, nil }
func (q *Queue) Device() *Device                    { return q.device }
func (q *Queue) Wait() error                        { return nil }
func (q *Queue) Close() error                       { return nil }
func (q *Queue) Stats() Stats                       { return Stats{} }

type Launch struct {
	Options
	Body         host.Body
	Dims         int
	Count, Group [3]int
}

func (q *Queue) Launch(l *Launch) error {
	if !q.device.IsHost() {
		panic("pending: runtime")
	}
	if min(l.Count[0], l.Count[1], l.Count[2]) <= 0 {
		return nil
	}
	err := host.Run(&host.Launch{Body: l.Body, Dims: l.Dims, Count: l.Count, Group: l.Group, Offset: l.Offset})
	if p, ok := err.(*host.Panic); ok {
		return q.config.PanicError(jit.Panic(*p))
	}
	return err
}

type Buffer struct{ _ int }

func NewBuffer([]any) (*Buffer, error)           { return new(Buffer), nil }
func (b *Buffer) View(f func(), _ []any) error   { f(); return nil }
func (b *Buffer) Update(f func(), _ []any) error { f(); return nil }
func (b *Buffer) Close() error                   { return nil }
func (b *Buffer) Discard() error                 { return nil }

func Alloc[T any](q *Queue, _ plugin.MemoryKind, n int) ([]T, error) { return make([]T, n), nil }

// Scratch returns pooled device memory with unspecified contents. Release it with [Free].
func Scratch[T any](q *Queue, n int) ([]T, error) { return make([]T, n), nil }
func Free[T any](q *Queue, s []T) error           { return nil }
func Copy[T any](q *Queue, dst, src []T) error    { copy(dst, src); return nil }
func Fill[T any](q *Queue, dst []T, v T) error {
	for i := range dst {
		dst[i] = v
	}
	return nil
}

type Event struct{ at time.Time }

func (q *Queue) Mark() *Event                              { return &Event{time.Now()} }
func (q *Queue) After(*Event)                              {}
func (e *Event) Wait() error                               { return nil }
func (e *Event) Done() <-chan struct{}                     { panic("pending: runtime") }
func (e *Event) Since(start *Event) (time.Duration, error) { return e.at.Sub(start.at), nil }
