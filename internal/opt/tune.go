package opt

import (
	"os"
	"strconv"
)

// tuned lets an experiment override one of the model's choices.
func tuned[T int | int64](name string, choice T) T {
	if n, err := strconv.Atoi(os.Getenv("SICKLE_TUNE_" + name)); err == nil {
		return T(n)
	}
	return choice
}

func (l *lowering) tune() {
	if l.Shape.Crowd == 0 {
		return
	}
	for d, name := range []string{"X", "Y", "Z"}[:l.Dims] {
		l.PerThread[d], l.f.Kernel.GroupSize[d] = tuned("K"+name, l.PerThread[d]), tuned("G"+name, l.f.Kernel.GroupSize[d])
	}
	l.spread = tuned("S", int(l.f.Bool(l.spread).Imm)) == 1
}
