package cpu

import (
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/clock"
	"github.com/sickle/sickle/internal/plugin/sys/proflabel"
)

// stream carries out each command before it returns.
type stream struct {
	plugin.UnifiedCopy
	thread thread
}

// Launch returns a [*plugin.Fault] itself, and not through an event.
func (s *stream) Launch(k plugin.Kernel, l *plugin.Launch) error {
	w := work{Launch: l, kernel: k.(*kernel)}
	if err := w.plan(); err != nil || w.units == 0 {
		return err
	}
	defer proflabel.Set(w.kernel.labels.Enter(l.Name))
	return s.thread.launch(&w)
}

func bytesAt(addr uint64, bytes int64) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&addr)), bytes)
}

func copyBytes(dst, src uint64, bytes int64) error {
	copy(bytesAt(dst, bytes), bytesAt(src, bytes))
	return nil
}

func (s *stream) Copy(dst, src uint64, bytes int64) error { return copyBytes(dst, src, bytes) }

func (s *stream) Fill(dst uint64, pattern []byte, bytes int64) error {
	out := bytesAt(dst, bytes)
	for n := copy(out, pattern); n < len(out); n *= 2 {
		copy(out[n:], out[:n])
	}
	return nil
}

func (s *stream) Record(bool) (plugin.Event, error) { return event{clock.Now()}, nil }
func (s *stream) After(plugin.Event) error          { return nil }
func (s *stream) Close() error                      { return nil }

type event struct{ at time.Time }

func (event) Done() (bool, error) { return true, nil }
func (event) Wait() error         { return nil }
func (event) Release()            {}

func (e event) Since(start plugin.Event) (time.Duration, error) {
	return e.at.Sub(start.(event).at), nil
}
