package emu

import "github.com/sickle/sickle/internal/plugin"

// LaunchAll implements [plugin.Sequencer]. It adds idle groups wherever a small
// launch allows them, as a cached CUDA graph may, to show that they do no harm.
func (s *stream) LaunchAll(steps []plugin.Step) (int, error) {
	const small = 16
	for i, step := range steps {
		for d := range step.SlackDims {
			if step.Groups[d] < small {
				step.Groups[d]++
			}
		}
		if err := s.Launch(step.Kernel, &step.Launch); err != nil {
			return i, err
		}
	}
	return len(steps), nil
}
