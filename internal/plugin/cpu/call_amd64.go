package cpu

import (
	"encoding/binary"
	"strings"

	features "golang.org/x/sys/cpu"

	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/target/simd/amd64"
)

// ISAs lists the instruction sets of this architecture, the best last.
var ISAs = []*simd.ISA{amd64.AVX2, amd64.AVX2VNNI, amd64.AVX512, amd64.AVX512VNNI}

func supports(isa *simd.ISA) bool {
	const f16c = 1 << 29
	x := &features.X86
	_, _, flags, _ := cpuid(1)
	hasAVX2 := x.HasAVX2 && x.HasFMA && flags&f16c != 0 && x.HasBMI1 && x.HasBMI2 && x.HasPOPCNT
	hasAVX512 := x.HasAVX512F && x.HasAVX512CD && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL
	return hasAVX2 && map[*simd.ISA]bool{
		amd64.AVX2: true, amd64.AVX2VNNI: x.HasAVXVNNI,
		amd64.AVX512: hasAVX512, amd64.AVX512VNNI: hasAVX512 && x.HasAVX512VNNI,
	}[isa]
}

func cpuid(leaf uint32) (a, b, c, d uint32)

// brand is the processor's name.
func brand() string {
	var name []byte
	for leaf := uint32(0x80000002); leaf <= 0x80000004; leaf++ {
		a, b, c, d := cpuid(leaf)
		for _, word := range []uint32{a, b, c, d} {
			name = binary.LittleEndian.AppendUint32(name, word)
		}
	}
	return strings.Trim(string(name), " \x00")
}
