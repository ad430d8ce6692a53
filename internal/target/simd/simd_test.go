//go:build unix

package simd_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/cpu"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/target/simd"
	"github.com/sickle/sickle/internal/test/irtest"
	"github.com/sickle/sickle/internal/test/testenv"
)

var (
	kernels   = flag.Int("kernels", 24, "how many random kernels to run")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first random kernel")
)

var must = testenv.Must

// form is one way to compile a kernel.
type form struct {
	isa                 *simd.ISA
	device              plugin.Device
	registers, maskLane int
}

func (f form) String() string {
	return fmt.Sprintf("%s with %d registers a value and masks for %d bytes", f.isa.Name, f.registers, f.maskLane)
}

// forms lists all that this processor can run.
func forms(t *testing.T) (all []form) {
	for _, isa := range cpu.ISAs {
		if d, err := cpu.New(isa); !errors.Is(err, errors.ErrUnsupported) {
			must(t, err)
			all = append(all, form{isa, d, 0, 0}, form{isa, d, 1, 4}, form{isa, d, 1, 8}, form{isa, d, 2, 8},
				form{isa, d, 4, 4})
		}
	}
	if all == nil {
		t.Skip("the processor has no vectors that cpu uses")
	}
	return all
}

// load returns a function that launches the kernel.
func (f form) load(t *testing.T, kernel *ir.Func) func(*plugin.Launch) error {
	sig := plugin.Signature{GroupSize: kernel.Kernel.GroupSize}
	k, err := f.device.Load(simd.EmitForm(kernel, f.isa, f.registers, f.maskLane), sig)
	must(t, err)
	stream, err := f.device.NewStream()
	must(t, err)
	t.Cleanup(func() { must(t, k.Close()) })
	return func(l *plugin.Launch) error { return stream.Launch(k, l) }
}

// guarded returns whole pages of at least that size, between two that fault.
func guarded(t *testing.T, size int) []byte {
	page := os.Getpagesize()
	size = (size + page - 1) / page * page
	all, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	must(t, err)
	t.Cleanup(func() { must(t, unix.Munmap(all)) })
	must(t, unix.Mprotect(all[page:][:size], unix.PROT_READ|unix.PROT_WRITE))
	return all[page:][:size:size]
}

func addressOf(b []byte) uint64 { return uint64(uintptr(unsafe.Pointer(unsafe.SliceData(b)))) }

func row(size, items int, args ...uint64) *plugin.Launch {
	return &plugin.Launch{Groups: [3]int{(items + size - 1) / size, 1, 1}, Items: [3]int{items, 1, 1}, Args: args}
}

func TestRandomKernelsAgainstEmu(t *testing.T) {
	for i := range uint64(*kernels) {
		t.Run(fmt.Sprint(*firstSeed+i), func(t *testing.T) { testRandomKernel(t, rand.New(rand.NewPCG(*firstSeed+i, 0))) })
	}
}

func testRandomKernel(t *testing.T, r *rand.Rand) {
	sizes := [][3]int{{128, 1, 1}, {128, 1, 1}, {100, 1, 1}, {64, 2, 1}, {5, 3, 2}, {20, 3, 1}, {7, 1, 1}}
	size, groups := sizes[r.IntN(len(sizes))], 3
	kernel := generate(r, size, r.IntN(3) == 0)
	must(t, kernel.Verify())
	groupItems := size[0] * size[1] * size[2]
	input, n := guarded(t, 8*inputCells), uint64(r.IntN(1<<r.IntN(10)))
	for i := range input {
		input[i] = byte(r.Uint32())
	}
	results := guarded(t, outputBytes*groups*groupItems+8*counters)
	results = results[len(results)-outputBytes*groups*groupItems-8*counters:]
	var memory emu.Memory
	l := &plugin.Launch{Groups: [3]int{groups, 1, 1}, Items: [3]int{groups * size[0], size[1], size[2]},
		LocalBytes: 4 * groupItems,
		Args:       []uint64{emu.Map(&memory, input), emu.Map(&memory, results) + 8*counters, addressOf(results), n}}
	must(t, memory.Run(kernel.Clone(), l))
	want := slices.Clone(results)
	for _, f := range forms(t) {
		clear(results)
		must(t, f.load(t, kernel)(l))
		for at := range want {
			if results[at] != want[at] {
				t.Fatalf("%v: byte %d of item %d differs from emu's, with n = %d:\n%v", f, at%outputBytes,
					(at-8*counters)/outputBytes, n, kernel)
			}
		}
	}
}

func parse(t *testing.T, format string, args ...any) *ir.Func {
	return irtest.Parse(t, fmt.Sprintf(format, args...))
}

// Every cell and stride is copied between arrays that touch a guard page, first at one end and then at the other.
func TestAccessesStayInBounds(t *testing.T) {
	src, dst := guarded(t, 1<<14), guarded(t, 1<<14)
	for i := range src {
		src[i] = byte(i*7 + i>>8 + 1)
	}
	for _, cell := range []ir.Cell{ir.CellU8, ir.CellS16, ir.CellF32, ir.CellI64} {
		size := int(cell.Size())
		for _, step := range []int{1, 2, 3, 4, 5, 11, -1, -3} {
			kernel := parse(t, `func "copy" (vdst:ptr, vsrc:ptr) () kernel 256 1 1 {
			b0:
				vi:i32 = localid
				vfrom:ptr = index vsrc vi imm=%d
				vto:ptr = index vdst vi imm=%[1]d
				vx:%s = load vfrom cell=%s space=global
				store vto vx cell=%[3]s space=global
				return
			}`, step*size, cell.Type(), cell)
			for _, f := range forms(t) {
				launch := f.load(t, kernel)
				for _, items := range []int{1, 7, 16, 64, 65, 128} {
					reach := (items - 1) * max(step, -step) * size
					for _, lowest := range []int{0, len(src) - reach - size} {
						first, want := lowest+max(0, -step)*size*(items-1), make([]byte, len(dst))
						for i := range items {
							copy(want[first+i*step*size:][:size], src[first+i*step*size:])
						}
						clear(dst)
						must(t, launch(row(256, items, addressOf(dst[first:]), addressOf(src[first:]))))
						if !bytes.Equal(dst, want) {
							t.Fatalf("%v: wrong copy of %d %s cells, %d apart, from byte %d", f, items, cell, step, first)
						}
					}
				}
			}
		}
	}
}

// Items from a given one on copy the first bytes of their elements. The bytes before and after those are in guard pages.
func TestMaskedFieldsStayInBounds(t *testing.T) {
	const items = 128
	src, dst := guarded(t, 1<<13), guarded(t, 1<<13)
	for i := range src {
		src[i] = byte(i*7 + i>>8 + 1)
	}
	for _, shape := range []struct {
		cell           ir.Cell
		stride, fields int // in cells
	}{
		{ir.CellU8, 1, 1}, {ir.CellU8, 2, 1}, {ir.CellU8, 4, 1}, {ir.CellU8, 4, 3}, {ir.CellU8, 4, 4}, {ir.CellU8, -12, 2},
		{ir.CellF32, 3, 3}, {ir.CellF32, 7, 7}, {ir.CellI64, 6, 2},
	} {
		size := int(shape.cell.Size())
		stride, fields := shape.stride*size, shape.fields*size
		var moves string
		for at := 0; at < fields; at += size {
			moves += fmt.Sprintf(`vfrom%d:ptr = offset vfrom imm=%[1]d
				vto%[1]d:ptr = offset vto imm=%[1]d
				vx%[1]d:%[2]s = load vfrom%[1]d cell=%[3]s space=global readonly
				store vto%[1]d vx%[1]d cell=%[3]s space=global
				`, at, shape.cell.Type(), shape.cell)
		}
		for _, index := range []string{"add vi i32(0)", "maxs vi vfirst",
			"xor vi vzero"} { // linear, likely to be, and unknown
			kernel := parse(t, `func "fields" (vdst:ptr, vsrc:ptr, vfirst:i32, vcount:i32, vzero:i32) () kernel 256 1 1 {
			b0:
				vi:i32 = localid
				vnth:i32 = sub vi vfirst
				vin:bool = ltu vnth vcount
				branch vin bcopy bdone
			bcopy:
				vj:i32 = %s
				vfrom:ptr = index vsrc vj imm=%d
				vto:ptr = index vdst vj imm=%[2]d
				%sreturn
			bdone:
				return
			}`, index, stride, moves)
			for _, f := range forms(t) {
				launch := f.load(t, kernel)
				for _, active := range [][2]int{{0, items}, {3, 1}, {5, 100}, {70, 0}} {
					first, count := active[0], active[1]
					reach := max(count-1, 0) * max(stride, -stride)
					for _, lowest := range []int{0, size, len(src) - reach - fields - size, len(src) - reach - fields} {
						start, want := lowest, make([]byte, len(dst))
						if stride < 0 {
							start += reach
						}
						for i := range count {
							copy(want[start+i*stride:][:fields], src[start+i*stride:])
						}
						clear(dst)
						zeroth := uint64(start - first*stride)
						must(t, launch(row(256, items, addressOf(dst)+zeroth, addressOf(src)+zeroth, uint64(first),
							uint64(count), 0)))
						if !bytes.Equal(dst, want) {
							t.Fatalf("%v: wrong copy of %d bytes, %d apart at %q, in items %v from byte %d", f, fields,
								stride, index, active, start)
						}
					}
				}
			}
		}
	}
}

// The cold code must see the values of an item that failed, in the turn in which it did.
func TestPanicSeesItsOwnItem(t *testing.T) {
	kernel := parse(t, `func "check" (vrecord:ptr, vbad:i32) () kernel 256 1 1 {
	b0:
		vi:i32 = localid
		vsquare:i32 = mul vi vi
		jump bloop
	bloop: b0 bnext
		vturn:i32 = phi i32(0) vafter
		vsum:i32 = add vsquare vturn
		vok:bool = ne vsum vbad
		branch vok bmore bfail
	bmore:
		vafter:i32 = add vturn i32(1)
		vagain:bool = lts vafter vi
		branch vagain bnext bdone
	bnext:
		jump bloop
	bfail:
		vhigh:i32 = shl vturn i32(8)
		vboth:i32 = or vhigh vi
		store vrecord vboth cell=u16 space=global
		abort
	bdone:
		return
	}`)
	record := guarded(t, 2)[:2]
	for _, f := range forms(t) {
		launch := f.load(t, kernel)
		for _, item := range []int{3, 15, 16, 63, 70, 99} {
			must(t, launch(row(256, 100, addressOf(record), uint64(item*item+item/2))))
			if want := []byte{byte(item), byte(item / 2)}; !bytes.Equal(record, want) {
				t.Errorf("%v: got item and turn %v, want %v", f, record, want)
			}
		}
	}
}

func TestDivergentBarrierIsAFault(t *testing.T) {
	kernel := parse(t, `func "diverge" () () kernel 100 1 1 {
	b0:
		vi:i32 = localid
		vgroup:i32 = groupid
		vlimit:i32 = mul vgroup i32(100)
		vtwice:i32 = shl vi i32(1)
		vwaits:bool = les vlimit vtwice
		branch vwaits bwait bdone
	bwait:
		barrier
		return
	bdone:
		return
	}`)
	for _, f := range forms(t) {
		err := f.load(t, kernel)(row(100, 300))
		if fault, ok := err.(*plugin.Fault); !ok || fault.Group != [3]int{1, 0, 0} {
			t.Errorf("%v: got %#v, want a fault in group 1", f, err)
		}
	}
}

// Go leaves these results open, but a launch may run a part of its items in each form.
func TestFormsAgreeOutOfRange(t *testing.T) {
	floats := []float64{-1, -3e9, 3e9, 5e9, 0x1p63, -0x1p63, 0x1p64, 1e30, -1e30, math.Inf(1), math.Inf(-1), math.NaN()}
	data := guarded(t, 8*len(floats))
	for _, op := range []string{"ftos", "ftou"} {
		for _, types := range [][2]string{{"vsingle", "i32"}, {"vsingle", "i64"}, {"vdouble", "i32"}, {"vdouble", "i64"}} {
			kernel := parse(t, `func "convert" (vdata:ptr) () kernel 64 1 1 {
			b0:
				vi:i32 = localid
				vp:ptr = index vdata vi imm=8
				vdouble:f64 = load vp cell=f64 space=global
				vsingle:f32 = fconv vdouble
				vint:%[3]s = %[1]s %[2]s
				store vp vint cell=%[3]s space=global
				return
			}`, op, types[0], types[1])
			var first []byte
			for _, f := range forms(t) {
				_, err := binary.Encode(data, binary.LittleEndian, floats)
				must(t, err)
				must(t, f.load(t, kernel)(row(64, len(floats), addressOf(data))))
				if got := data[:8*len(floats)]; first == nil {
					first = slices.Clone(got)
				} else if !bytes.Equal(got, first) {
					t.Errorf("%v: %s %v gives\n% x, and scalar code\n% x", f, op, types, got, first)
				}
			}
		}
	}
}
