package offload

import (
	"slices"

	"github.com/sickle/sickle/internal/plugin"
)

// preference lists every back end, best first.
var preference = []string{"cuda", "hip", "level_zero", "opencl", "cpu", "emu"}

// register links a back end in. Each has a file here that calls it from init,
// under the constraint !sickle_no_NAME, which the command's -backends flag sets.
func register(b plugin.Backend) {
	plugin.Backends = append(plugin.Backends, b)
	slices.SortFunc(plugin.Backends, func(a, b plugin.Backend) int {
		return slices.Index(preference, a.Name) - slices.Index(preference, b.Name)
	})
}
