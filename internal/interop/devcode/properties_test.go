package devcode

import (
	"testing"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target"
)

func TestKindsOfDevice(t *testing.T) {
	// The OpenCL plugin gives a CPU the kind Other, so that it is never the default.
	for kind, own := range map[plugin.Kind]uint32{plugin.GPU: aspectGPU, plugin.Other: aspectCPU} {
		for _, aspect := range []uint32{aspectCPU, aspectGPU} {
			m := Image{Format: plugin.SPIRV, Properties: Properties{aspects: []uint32{aspect}}}
			if err := m.Fits(&plugin.Info{Kind: kind, Target: new(target.Target)}); (err == nil) != (aspect == own) {
				t.Errorf("an image that needs aspect %d gave %v on a device of kind %d", aspect, err, kind)
			}
		}
	}
}
