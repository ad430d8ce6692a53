//go:build race || sickle_cover

package offload

import "github.com/sickle/sickle/internal/abi"

func init() { abi.Instrumented = true }
