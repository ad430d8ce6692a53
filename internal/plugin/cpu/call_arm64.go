package cpu

import (
	features "golang.org/x/sys/cpu"

	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/arm64"
)

// ISAs lists the instruction sets of this architecture, the best last.
var ISAs = []*simd.ISA{arm64.NEON, arm64.NEONDot}

// supports need not ask for NEON, which Go itself requires.
func supports(isa *simd.ISA) bool {
	return isa == arm64.NEON || features.ARM64.HasATOMICS && features.ARM64.HasASIMDDP
}

// brand is the processor's name. Arm's have only numbers.
func brand() string { return "64-bit Arm" }
