//go:build !sickle_no_opencl

package offload

import "github.com/sickle/sickle/internal/plugin/opencl"

func init() { register(opencl.Backend) }
