package courier

import (
	"time"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
)

// burst is how many launches in a row suggest that more will follow.
const burst = 16

// Stream is a driver's stream with a courier. It takes the events of any such stream of its device.
type Stream struct {
	courier
	// proven has the most local memory that the driver has launched each kernel with.
	// It would refuse anything else for a reason that the caller must hear.
	proven   map[plugin.Kernel]int
	inARow   int // launches since any other command
	inABurst bool
	unaided  int // launches that found the goroutine asleep. Slow ones should seldom pay for waking it
	one      [1]plugin.Step
}

// New returns a stream that owns the driver's.
func New(driver plugin.Stream) *Stream {
	return &Stream{courier: courier{driver: driver}, proven: map[plugin.Kernel]int{}}
}

// caughtUp ends a burst, and returns the driver's stream once that has had every command so far.
func (s *Stream) caughtUp() (plugin.Stream, error) {
	s.inARow, s.inABurst = 0, false
	return s.driver, s.catchUp(s.added.Load())
}

func (s *Stream) Launch(k plugin.Kernel, l *plugin.Launch) error {
	s.one[0] = plugin.Step{Kernel: k, Launch: *l}
	_, err := s.LaunchAll(s.one[:])
	return err
}

// LaunchAll implements [plugin.Sequencer].
func (s *Stream) LaunchAll(steps []plugin.Step) (int, error) {
	s.inARow += len(steps)
	s.inABurst = s.inABurst || s.inARow >= burst
	if s.inABurst && s.err() == nil && s.areProven(steps) {
		if s.add(steps, nil) {
			s.expect(len(steps))
			return len(steps), nil
		}
		if s.unaided += len(steps); s.unaided >= burst {
			s.unaided = 0
			s.start(len(steps))
		}
	}
	if err := s.catchUp(s.added.Load()); err != nil {
		return 0, err
	}
	done, err := plugin.LaunchAll(s.driver, steps)
	for i := range steps[:done] {
		if step := &steps[i]; !s.areProven(steps[i : i+1]) {
			s.proven[step.Kernel] = step.LocalBytes
		}
	}
	return done, err
}

func (s *Stream) areProven(steps []plugin.Step) bool {
	for i := range steps {
		step, before := &steps[i], &steps[max(i-1, 0)]
		if i > 0 && step.Kernel == before.Kernel && step.LocalBytes == before.LocalBytes {
			continue
		}
		if most, ok := s.proven[step.Kernel]; !ok || step.LocalBytes > most {
			return false
		}
	}
	return true
}

// Record lets a burst go on past an event, unless those come so often that someone must be waiting for them.
func (s *Stream) Record(timed bool) (plugin.Event, error) {
	if !timed && s.inARow >= burst {
		if e := (&event{courier: &s.courier, job: s.added.Load() + 1}); s.add(nil, e) {
			s.inARow = 0
			return e, nil
		}
	}
	driver, err := s.caughtUp()
	if err != nil {
		return nil, err
	}
	return driver.Record(timed)
}

func (s *Stream) do(command func(plugin.Stream) error) error {
	driver, err := s.caughtUp()
	if err != nil {
		return err
	}
	return command(driver)
}

func (s *Stream) After(e plugin.Event) error {
	if carried, ok := e.(*event); ok {
		if err := carried.await(); err != nil {
			return err
		}
		e = carried.driver
	}
	return s.do(func(d plugin.Stream) error { return d.After(e) })
}

func (s *Stream) ToDevice(dst uint64, src unsafe.Pointer, bytes int64) error {
	return s.do(func(d plugin.Stream) error { return d.ToDevice(dst, src, bytes) })
}

func (s *Stream) ToHost(dst unsafe.Pointer, src uint64, bytes int64) error {
	return s.do(func(d plugin.Stream) error { return d.ToHost(dst, src, bytes) })
}

func (s *Stream) Copy(dst, src uint64, bytes int64) error {
	return s.do(func(d plugin.Stream) error { return d.Copy(dst, src, bytes) })
}

func (s *Stream) CopyFromPeer(dst uint64, peer plugin.Device, src uint64, bytes int64) error {
	return s.do(func(d plugin.Stream) error { return plugin.CopyFromPeer(d, dst, peer, src, bytes) })
}

func (s *Stream) Fill(dst uint64, pattern []byte, bytes int64) error {
	return s.do(func(d plugin.Stream) error { return d.Fill(dst, pattern, bytes) })
}

// LaunchForeign and Lend implement [plugin.InteropStream], if the driver's stream does.
func (s *Stream) LaunchForeign(k plugin.ForeignKernel, l *plugin.ForeignLaunch) error {
	return s.do(func(d plugin.Stream) error { return d.(plugin.InteropStream).LaunchForeign(k, l) })
}

func (s *Stream) Lend(f func(plugin.Handles) error) error {
	return s.do(func(d plugin.Stream) error { return d.(plugin.InteropStream).Lend(f) })
}

func (s *Stream) Close() error {
	driver, _ := s.caughtUp() // even a lost device's is released
	return driver.Close()
}

// event is one that the courier records.
type event struct {
	courier *courier
	job     uint64
	driver  plugin.Event // set by its job, unless the courier has failed
}

func (e *event) await() error { return e.courier.catchUp(e.job) }

func (e *event) Done() (bool, error) {
	if e.courier.delivered.Load() < e.job {
		return false, nil
	}
	if err := e.await(); err != nil {
		return false, err
	}
	return e.driver.Done()
}

func (e *event) Wait() error {
	if err := e.await(); err != nil {
		return err
	}
	return e.driver.Wait()
}

func (e *event) Since(plugin.Event) (time.Duration, error) { panic("courier: the event has no time") }

func (e *event) Release() {
	_ = e.await()
	if e.driver != nil {
		e.driver.Release()
	}
}
