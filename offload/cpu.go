//go:build !sickle_no_cpu

package offload

import "github.com/sickle/sickle/internal/plugin/cpu"

func init() { register(cpu.Backend) }
