package runtime_test

import (
	"strconv"
	"testing"

	"github.com/sickle/sickle/internal/test/conformance"
)

// Under -race, with which CI runs this package, arithmetic from one heap object to the next is fatal.
func TestSeparateObjectsTravelWithoutPointerArithmetic(t *testing.T) {
	conformance.NeedKernels(t)
	words := conformance.Table(50_000, strconv.Itoa)
	last := make([]byte, len(words))
	must(t, newRig(t, likeGPU).queue(t).For(len(words), func(i int) { last[i] = words[i][len(words[i])-1] }))
	conformance.Equal(t, last, conformance.Table(len(words), func(i int) byte { return '0' + byte(i%10) }))
}
