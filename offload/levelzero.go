//go:build !sickle_no_level_zero

package offload

import "github.com/sickle/sickle/internal/plugin/levelzero"

func init() { register(levelzero.Backend) }
