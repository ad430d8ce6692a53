package plugin

// Step is one launch of a sequence.
type Step struct {
	Kernel Kernel
	Launch
}

// Sequencer is a [Stream] that has a cheaper way to take many launches than one by one.
type Sequencer interface {
	// LaunchAll does as Launch does for each step in turn. It stops at the first
	// error, and tells how many steps it has submitted.
	LaunchAll(steps []Step) (int, error)
}

// LaunchAll is [Sequencer.LaunchAll] for any stream.
func LaunchAll(s Stream, steps []Step) (int, error) {
	if sequencer, ok := s.(Sequencer); ok {
		return sequencer.LaunchAll(steps)
	}
	return LaunchEach(s, steps)
}

// LaunchEach is [Sequencer.LaunchAll] by a call of Launch for each step.
func LaunchEach(s Stream, steps []Step) (int, error) {
	for i := range steps {
		if err := s.Launch(steps[i].Kernel, &steps[i].Launch); err != nil {
			return i, err
		}
	}
	return len(steps), nil
}
