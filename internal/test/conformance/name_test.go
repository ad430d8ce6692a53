package conformance

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/testenv"
)

func hereAndDown(lines int) string {
	_, file, line, _ := runtime.Caller(1)
	return fmt.Sprintf("%s:%d", file, line+lines)
}

var innerLine, outerLine = hereAndDown(2), hereAndDown(4)

func innerCall(s []int32, i int) { s[i]++ }

func outerCall(s []int32, i int) { innerCall(s, i+1) }

func TestKernelErrorNamesTheLaunchAndItsCalls(t *testing.T) {
	kernelLine := hereAndDown(2)
	launch := func(q *sickle.Queue, s []int32, opts ...sickle.LaunchOption) error {
		return q.For(len(s), func(i int) { outerCall(s, i) }, opts...)
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		s := make([]int32, 4)
		Hold(t, s)
		unnamed := Panicked(t, q, launch(q, s))
		if !strings.HasPrefix(unnamed.Kernel, "conformance."+strings.Split(t.Name(), "/")[0]) {
			t.Errorf("the kernel is %q", unnamed.Kernel)
		}
		Equal(t, unnamed.Stack, fmt.Sprintf("conformance.innerCall\n\t%s\nconformance.outerCall\n\t%s\n%s\n\t%s\n",
			innerLine, outerLine, unnamed.Kernel, kernelLine))

		// The error may come after a later launch of the same kernel, by another name.
		other := make([]int32, 4)
		Hold(t, other)
		err := launch(q, other, sickle.Name("replaced"), sickle.Name("first step"))
		_ = launch(q, other, sickle.Name("second step"))
		named := Panicked(t, q, err)
		Equal(t, named.Kernel, "first step")
		for _, words := range []string{"first step", innerLine, outerLine, kernelLine} {
			testenv.ErrorSays(t, named, words)
		}
	})
}

type counters []int32

var methodLine = hereAndDown(3)

func (c counters) add(i int) {
	c[i+1]++
}

func TestStackHasAMethodValueOnce(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		failure := Panicked(t, q, q.For(4, make(counters, 4).add))
		Equal(t, failure.Stack, fmt.Sprintf("conformance.counters.add\n\t%s\n", methodLine))
	})
}
