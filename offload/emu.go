//go:build !sickle_no_emu

package offload

import "github.com/sickle/sickle/internal/plugin/emu"

func init() { register(emu.Backend) }
