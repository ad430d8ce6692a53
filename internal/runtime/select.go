package runtime

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/sickle/sickle/internal/abi"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
)

// Backend is what a back end found.
type Backend struct {
	Name    string
	Devices []*Device
	Err     error // why there are none
}

var opened struct {
	sync.Mutex
	backends map[string]Backend
}

// These back ends need no driver. They hold no GPU, and their first device has no number.
var builtIn = []string{"cpu", "host", "emu"}

// open loads a back end's driver, once.
func open(b plugin.Backend) Backend {
	opened.Lock()
	defer opened.Unlock()
	if found, ok := opened.backends[b.Name]; ok {
		return found
	}
	devices, err := b.Open()
	found := Backend{Name: b.Name}
	for i, d := range devices {
		id := fmt.Sprintf("%s:%d", b.Name, i)
		if i == 0 && slices.Contains(builtIn, b.Name) {
			id = b.Name
		}
		found.Devices = append(found.Devices, NewDevice(id, d, abi.Embedded()))
	}
	if len(devices) == 0 {
		found.Err = cmp.Or(err, errors.New("no devices"))
	}
	if opened.backends == nil {
		opened.backends = map[string]Backend{}
	}
	opened.backends[b.Name] = found
	return found
}

// Backends opens every back end that the program links, and lists them with host.
func Backends() []Backend {
	var all []Backend
	for _, b := range plugin.Backends {
		all = append(all, open(b))
	}
	return append(all, Backend{Name: "host", Devices: []*Device{hostDevice()}})
}

// Devices lists all devices, best first.
func Devices() []*Device {
	var all []*Device
	for _, b := range Backends() {
		all = append(all, b.Devices...)
	}
	slices.SortStableFunc(all, byRank)
	return all
}

// Select returns the device that a selector names. An empty one stands for
// SICKLE_DEVICE, and then for the default. It opens no more back ends than it must.
func Select(selector string) (*Device, error) {
	d, _, err := Choose(selector, abi.Needs())
	return d, err
}

// Choose is [Select] for a program whose kernels need those features. It also says why.
func Choose(selector string, needs ir.Features) (d *Device, why string, err error) {
	origin := "selector"
	if selector == "" {
		selector, origin = strings.TrimSpace(os.Getenv("SICKLE_DEVICE")), "SICKLE_DEVICE"
	}
	switch {
	case selector == "" && abi.Instrumented:
		return hostDevice(), "the race detector and coverage see kernels only there", nil
	case selector == "":
		return best(having(needs))
	}
	for term := range strings.SplitSeq(selector, ",") {
		if d, err := match(strings.ToLower(strings.TrimSpace(term)), needs); d != nil || err != nil {
			return d, origin + " names it", err
		}
	}
	return nil, "", noDevice(origin, selector)
}

// match returns the best device that one term of a selector names, if there is one.
// It takes one that lacks a feature if it must, since the program may never launch that kernel.
func match(term string, needs ir.Features) (*Device, error) {
	name, _, _ := strings.Cut(term, ":")
	switch term {
	case "host", "host:0":
		return hostDevice(), nil
	case "gpu":
		if d, err := bestGPU(having(needs)); d != nil || err != nil {
			return d, err
		}
		return bestGPU(having(0))
	}
	i := slices.IndexFunc(plugin.Backends, func(b plugin.Backend) bool { return b.Name == name })
	if i < 0 {
		return nil, nil
	}
	devices, err := rankedDevices(plugin.Backends[i])
	if term != name {
		isNamed := func(d *Device) bool { return d.id == term || d.id+":0" == term }
		return first(devices, isNamed), err
	}
	if len(devices) == 0 {
		return nil, err
	}
	isFit := func(d *Device) bool {
		return d.info.Kind == devices[0].info.Kind && having(needs)(d) && d.opens() == nil
	}
	return cmp.Or(first(devices, isFit), devices[0]), nil
}

func noDevice(origin, selector string) error {
	var present, reasons []string
	asksGPU := strings.Contains(selector, "gpu")
	for _, b := range Backends() {
		for _, d := range b.Devices {
			present = append(present, d.id)
			if asksGPU && d.info.Kind == plugin.GPU {
				reasons = append(reasons, fmt.Sprintf("\n\t%s: %s", d.id, d.Unfit()))
			}
		}
		if b.Err != nil && (asksGPU || strings.Contains(selector, b.Name)) {
			reasons = append(reasons, fmt.Sprintf("\n\t%s: %s", b.Name, strings.TrimPrefix(b.Err.Error(), b.Name+": ")))
		}
	}
	if len(plugin.Backends) == 0 {
		reasons = []string{"; for any other, build the program with sickle (sickle build, run or test) instead of go"}
	}
	return fmt.Errorf("sickle: no device matches %s %q; present: %s%s",
		origin, selector, strings.Join(present, ", "), strings.Join(reasons, ""))
}
