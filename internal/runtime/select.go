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
	slices.SortStableFunc(all, func(a, b *Device) int { return cmp.Compare(a.info.Kind, b.info.Kind) })
	return all
}

// Select returns the device that a selector names. An empty one stands for
// SICKLE_DEVICE, and then for the best device. It opens no more back ends than it must.
func Select(selector string) (*Device, error) {
	origin := "selector"
	if selector == "" {
		selector, origin = strings.TrimSpace(os.Getenv("SICKLE_DEVICE")), "SICKLE_DEVICE"
	}
	if selector == "" && abi.Instrumented {
		return hostDevice(), nil // where the race detector and coverage see kernels
	}
	for term := range strings.SplitSeq(cmp.Or(selector, "gpu,cpu,host"), ",") {
		if d, err := match(strings.ToLower(strings.TrimSpace(term))); d != nil || err != nil {
			return d, err
		}
	}
	return nil, noDevice(origin, selector)
}

// match returns the first device that one term of a selector names, if there is one.
func match(term string) (*Device, error) {
	name, _, _ := strings.Cut(term, ":")
	if term == "host" || term == "host:0" {
		return hostDevice(), nil
	}
	for _, b := range plugin.Backends {
		if b.Name != name && !(term == "gpu" && mayHaveGPU(b)) {
			continue
		}
		found := open(b)
		if errors.Is(found.Err, plugin.ErrSetting) {
			return nil, fmt.Errorf("sickle: %w", found.Err)
		}
		for i, d := range found.Devices {
			isNamed := term == b.Name || term == fmt.Sprint(name, ":", i)
			if isNamed || term == "gpu" && d.info.Kind == plugin.GPU {
				return d, nil
			}
		}
	}
	return nil, nil
}

func mayHaveGPU(b plugin.Backend) bool {
	return !slices.Contains(builtIn, b.Name) && (b.Present == nil || b.Present())
}

func noDevice(origin, selector string) error {
	var present, reasons []string
	for _, b := range Backends() {
		for _, d := range b.Devices {
			present = append(present, d.id)
		}
		if b.Err != nil && (strings.Contains(selector, b.Name) || strings.Contains(selector, "gpu")) {
			reasons = append(reasons, fmt.Sprintf("\n\t%s: %v", b.Name, b.Err))
		}
	}
	if len(plugin.Backends) == 0 {
		reasons = []string{"; for any other, build the program with sickle (sickle build, run or test) instead of go"}
	}
	return fmt.Errorf("sickle: no device matches %s %q; present: %s%s",
		origin, selector, strings.Join(present, ", "), strings.Join(reasons, ""))
}
