package cpu

import (
	"testing"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/plugintest"
	"github.com/sickle/sickle/internal/target/amd64"
)

// eachISA runs a subtest for each instruction set that the processor has.
func eachISA(t *testing.T, test func(t *testing.T, d plugin.Device)) {
	for _, isa := range []amd64.ISA{amd64.AVX2, amd64.AVX512} {
		t.Run(isa.String(), func(t *testing.T) {
			d, err := New(isa)
			if err != nil {
				t.Skip(err)
			}
			test(t, d)
		})
	}
}

func TestPlugin(t *testing.T) { eachISA(t, plugintest.Run) }
