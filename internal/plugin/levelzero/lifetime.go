package levelzero

import (
	"errors"
	"sync"

	"github.com/sickle/sickle/internal/plugin"
)

// A kernel that has indirect access may use any allocation that was live when it was submitted, and the
// driver makes all of those resident for it. Freeing one under it is undefined, even one that it never
// touches. So memory is freed only while no kernel is in flight, as CUDA's and HIP's own drivers do it.

// kernelsInFlight is what a device knows of its streams' kernels.
type kernelsInFlight struct {
	launching sync.RWMutex // launches hold it for reading, before their stream's lock
	freeing   sync.Mutex
	streams   sync.Map // the open *streams
}

// whileIdle calls f once all kernels that have been submitted are done, and before any more are.
func (d *device) whileIdle(f func() error) error {
	d.freeing.Lock()
	defer d.freeing.Unlock()
	// Waiting twice holds launches up for only the kernels that come meanwhile.
	if err := d.awaitKernels(); err != nil {
		return err
	}
	d.launching.Lock()
	defer d.launching.Unlock()
	if err := d.awaitKernels(); err != nil {
		return err
	}
	return f()
}

// awaitKernels fails if some may still run. It leaves their own errors to the streams' events.
func (d *device) awaitKernels() error {
	for key := range d.streams.Range {
		s := key.(*stream)
		s.mu.Lock()
		if !s.hasKernels {
			s.mu.Unlock()
			continue
		}
		last, err := s.record(false)
		mayRun := err != nil && !errors.Is(err, plugin.ErrDeviceLost)
		s.hasKernels = mayRun
		s.mu.Unlock()
		if mayRun {
			return err
		} else if err == nil {
			last.Wait()
			last.Release()
		}
	}
	return nil
}

// beginKernels comes before a stream is given any, and endKernels after.
func (s *stream) beginKernels() {
	s.launching.RLock()
	s.mu.Lock()
	s.hasKernels = true
}

func (s *stream) endKernels() {
	s.mu.Unlock()
	s.launching.RUnlock()
}
