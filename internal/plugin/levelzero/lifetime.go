package levelzero

import "sync"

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
	d.awaitKernels() // so that launches are held up for only those that come meanwhile
	d.launching.Lock()
	defer d.launching.Unlock()
	d.awaitKernels()
	return f()
}

// awaitKernels leaves errors to the streams' own events. A device that has failed runs nothing.
func (d *device) awaitKernels() {
	for key := range d.streams.Range {
		s := key.(*stream)
		s.mu.Lock()
		if !s.hasKernels {
			s.mu.Unlock()
			continue
		}
		last, err := s.record(false)
		s.hasKernels = false
		s.mu.Unlock()
		if err == nil {
			last.Wait()
			last.Release()
		}
	}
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
