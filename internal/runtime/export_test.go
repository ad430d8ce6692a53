package runtime

import "github.com/sickle/sickle/internal/plugin"

// Limits that tests need to pass.
const (
	InlineBytes = inlineBytes
	LogSlots    = logSlots
)

// Drop gives the driver all that the device keeps for later, so that whatever
// is still live has leaked.
func (d *Device) Drop() {
	for _, k := range d.kernels {
		if k.await() == nil {
			k.loaded.Close()
		}
		k.constants.free()
	}
	d.kernels = nil
	d.reclaim()
	for len(d.streams) > 0 {
		(<-d.streams).Close()
	}
}

// UseBackends has selectors see those back ends, until the returned func is called.
func UseBackends(backends ...plugin.Backend) (restore func()) {
	linked, known := plugin.Backends, opened.backends
	plugin.Backends, opened.backends = backends, nil
	return func() { plugin.Backends, opened.backends = linked, known }
}
