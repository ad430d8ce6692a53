//go:build !sickle_no_cuda

package offload

import "github.com/sickle/sickle/internal/plugin/cuda"

func init() { register(cuda.Backend) }
