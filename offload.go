//go:build sickle

package sickle

// The sickle command sets this tag. Without it a program links no plugin and
// stays static, while go mod tidy and go mod vendor still see what they need.
import _ "github.com/sickle/sickle/offload"
