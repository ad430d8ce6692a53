package emu_test

import (
	"math"
	"testing"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/test/irtest"
)

const saxpy = `func "saxpy" (vx:ptr, vy:ptr, va:f32) () kernel 256 1 1 {
b0:
	vl:i32 = localid
	vg:i32 = groupid
	v0:i32 = mul vg i32(256)
	vi:i32 = add v0 vl
	vp:ptr = index vx vi imm=4
	vq:ptr = index vy vi imm=4
	v1:f32 = load vp cell=f32 space=global
	v2:f32 = load vq cell=f32 space=global
	v3:f32 = fma v1 va v2
	store vq v3 cell=f32 space=global
	return
}`

func TestRunOnGoMemory(t *testing.T) {
	all := make([]float32, 1024)
	for i := range all {
		all[i] = float32(i)
	}
	var m emu.Memory
	emu.Map(&m, all[100:600])
	args := []uint64{emu.Map(&m, all[:512]), emu.Map(&m, all[512:]), uint64(math.Float32bits(3))}
	if err := m.Run(irtest.Parse(t, saxpy), &plugin.Launch{Groups: [3]int{2, 1, 1}, Args: args}); err != nil {
		t.Fatal(err)
	}
	for i, got := range all[512:] {
		if want := float32(3*i + 512 + i); got != want {
			t.Fatalf("y[%d] = %v, want %v", i, got, want)
		}
	}
}

func BenchmarkSaxpy(b *testing.B) {
	const n = 1 << 18
	x := make([]float32, n)
	for i := range x {
		x[i] = 1 / float32(i+3)
	}
	for _, check := range []string{"on", "off"} {
		b.Run("check="+check, func(b *testing.B) {
			b.Setenv("SICKLE_CHECK", check)
			var m emu.Memory
			f, args := irtest.Parse(b, saxpy), []uint64{emu.Map(&m, x), emu.Map(&m, make([]float32, n)),
				uint64(math.Float32bits(0.3))}
			for b.Loop() {
				if err := m.Run(f, &plugin.Launch{Groups: [3]int{n / 256, 1, 1}, Args: args}); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/item")
		})
	}
}
