package mpi

import (
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/test/conformance"
)

func TestRanksGetNoDeviceThatMustBeNamed(t *testing.T) {
	t.Setenv("SICKLE_DEVICE", "")
	exact, flushing := emu.New(), emu.New()
	exact.Info().Kind, flushing.Info().Kind, flushing.Info().FlushesSubnormals = plugin.GPU, plugin.GPU, true
	defer func(linked []plugin.Backend) { plugin.Backends = linked }(plugin.Backends)
	plugin.Backends = []plugin.Backend{{
		Name: "pair", Open: func() ([]plugin.Device, error) { return []plugin.Device{exact, flushing}, nil },
	}}
	q, err := (&World{rankOnMachine: 1}).NewQueue()
	conformance.Must(t, err)
	defer q.Close()
	conformance.Equal(t, q.Device().Has(sickle.Subnormals), true)
}
