package runtime_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/runtime"
	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/testenv"
)

// shortOfRegisters limits every kernel to groups of 96 items.
type shortOfRegisters struct{ plugin.Device }

func (d shortOfRegisters) Load(binary []byte, sig plugin.Signature) (plugin.Kernel, error) {
	if size := sig.GroupSize; size[0]*size[1]*size[2] > 96 {
		return nil, plugin.GroupLimit(96)
	}
	return d.Device.Load(binary, sig)
}

func TestAKernelsOwnLimitOnGroups(t *testing.T) {
	conformance.NeedKernels(t)
	r := newRig(t, likeGPU, func(info *plugin.Info) { info.LimitsKernels = true })
	r.device = runtime.NewDevice("rig", shortOfRegisters{r.Device}, abi.Embedded())
	q, out := r.queue(t), make([]int, 100*100)
	b := conformance.Hold(t, out)
	must(t, q.For(len(out), func(i int) { out[i] = i }))
	must(t, q.Batch(func() error { return q.For2(100, 100, func(x, y int) { out[y*100+x] *= 2 }) }))
	must(t, b.Close())
	conformance.Equal(t, out, conformance.Table(len(out), func(i int) int { return 2 * i }))

	err := q.ForGroups(sickle.Size(1), sickle.Size(128), func(it sickle.Item) { out[it.Local().X] = 0 })
	if testenv.ErrorIs(t, err, errors.ErrUnsupported); !strings.Contains(fmt.Sprint(err), "groups of 96 items") {
		t.Errorf("got the error %v", err)
	}
}
