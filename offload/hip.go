//go:build !sickle_no_hip

package offload

import "github.com/sickle/sickle/internal/plugin/hip"

func init() { register(hip.Backend) }
