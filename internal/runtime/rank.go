package runtime

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target"
)

// rank orders the devices that no selector names.
type rank int

const (
	discreteGPU rank = iota
	integratedGPU
	processor
	inexactGPU // from here on, a device is used only when it is named
	other
)

func (d *Device) rank() rank {
	switch info := d.info; {
	case info.Kind == plugin.CPU:
		return processor
	case info.Kind != plugin.GPU:
		return other
	case info.Inexact() != "":
		return inexactGPU
	case info.Integrated:
		return integratedGPU
	}
	return discreteGPU
}

func byRank(a, b *Device) int { return cmp.Compare(a.rank(), b.rank()) }

// Unfit says why a GPU is used only when it is named, if that is so.
func (d *Device) Unfit() string {
	if d.rank() == inexactGPU {
		return d.info.Inexact()
	}
	if d.rank() <= integratedGPU && d.opens() != nil {
		return "it cannot be opened: " + strings.TrimPrefix(d.opens().Error(), "sickle: "+d.id+": ")
	}
	return ""
}

// tryToOpen has the driver make its context. The stream is kept for the first queue.
func (d *Device) tryToOpen() error {
	s, err := d.takeStream()
	if err == nil {
		d.putStream(s)
	}
	return err
}

func having(needs ir.Features) func(*Device) bool {
	return func(d *Device) bool { return d.info.Target.Lacks(needs) == 0 }
}

func first(devices []*Device, test func(*Device) bool) *Device {
	if i := slices.IndexFunc(devices, test); i >= 0 {
		return devices[i]
	}
	return nil
}

// rankedDevices opens a back end. Only a bad setting is an error.
func rankedDevices(b plugin.Backend) ([]*Device, error) {
	found := open(b)
	if errors.Is(found.Err, plugin.ErrSetting) {
		return nil, fmt.Errorf("sickle: %w", found.Err)
	}
	return slices.SortedStableFunc(slices.Values(found.Devices), byRank), nil
}

// best returns the first device that suits, of the GPUs, cpu and host, and says why. It may return nil.
func best(suits func(*Device) bool) (d *Device, why string, err error) {
	if d, err = bestGPU(suits); err != nil {
		return nil, "", err
	}
	if d != nil && d.info.Integrated {
		return d, "no discrete GPU will do", nil
	}
	if d != nil {
		return d, "it is the first discrete GPU that will do", nil
	}
	if d, err = match("cpu", 0); err != nil || d != nil && suits(d) {
		return d, "no GPU will do", err
	}
	if suits(hostDevice()) {
		return hostDevice(), "neither a GPU nor cpu will do", nil
	}
	return nil, "", nil
}

// bestGPU opens back ends until it finds a discrete one that suits and works.
func bestGPU(suits func(*Device) bool) (*Device, error) {
	isFit := func(r rank) func(*Device) bool {
		return func(d *Device) bool { return d.rank() == r && suits(d) && d.opens() == nil }
	}
	var all []*Device
	for _, b := range plugin.Backends {
		if slices.Contains(builtIn, b.Name) || b.Present != nil && !b.Present() {
			continue
		}
		devices, err := rankedDevices(b)
		if d := first(devices, isFit(discreteGPU)); d != nil || err != nil {
			return d, err
		}
		all = append(all, devices...)
	}
	return first(all, isFit(integratedGPU)), nil
}

// advise adds to a [*target.Shortfall] the name of a device that would do.
func (d *Device) advise(err error) error {
	if shortfall, ok := errors.AsType[*target.Shortfall](err); ok {
		return d.recommend(err, func(d *Device) bool { return shortfall.Suits(d.info.Target) })
	}
	return err
}

// recommend adds to an error the name of another device that suits, if there is one.
func (d *Device) recommend(err error, suits func(*Device) bool) error {
	better, _, _ := best(func(other *Device) bool { return other != d && suits(other) })
	if better == nil {
		return err
	}
	return fmt.Errorf("%w\n%s would do: name it in SICKLE_DEVICE or sickle.On", err, better.id)
}
