package emu_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/emu"
	"github.com/sickle/sickle/internal/test/irtest"
)

// step is code that the items numbered from to to run. All run it if to is 0.
type step struct {
	code     string
	from, to int
}

func by(item int, code string) step { return step{code, item, item + 1} }
func everyone(code string) step     { return step{code: code} }

// Accesses of the first word of global and of local memory, and of a flag.
const (
	write        = "store vp vi cell=i32 space=global"
	read         = "v#:i32 = load vp cell=i32 space=global"
	add          = "v#:i32 = atomicadd vp vi cell=i32 space=global"
	localWrite   = "store i32(0) vi cell=i32 space=local"
	localRead    = "v#:i32 = load i32(0) cell=i32 space=local"
	localAdd     = "v#:i32 = atomicadd i32(0) vi cell=i32 space=local"
	release      = "atomicstore vflag vi cell=i32 space=global ordered"
	acquire      = "v#:i32 = atomicload vflag cell=i32 space=global ordered"
	releaseOther = "atomicstore vother vi cell=i32 space=global ordered"
	acquireOther = "v#:i32 = atomicload vother cell=i32 space=global ordered"
	relaxedFlag  = "v#:i32 = atomicadd vflag vi cell=i32 space=global"
)

var barrier, subBarrier = everyone("barrier"), everyone("subbarrier")

// runSteps runs two groups of 64 items, one after the other. Step n is on line n, from 1.
func runSteps(t *testing.T, steps []step) error {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	var text strings.Builder
	text.WriteString(`func "k" (vp:ptr) () kernel 64 1 1 frame=8 {
	b:
		vl:i32 = localid
		vg:i32 = groupid
		vfirst:i32 = mul vg i32(64)
		vi:i32 = add vfirst vl
		vflag:ptr = offset vp imm=16
		vother:ptr = offset vp imm=20
		vsecond:ptr = offset vp imm=1
		vend:ptr = offset vp imm=24
	`)
	for i, s := range steps {
		code := fmt.Sprintf("%s @ \"k.go\" %d 1 \"k\"\n", s.code, i+1)
		if s.to != 0 {
			code = fmt.Sprintf("vd#:i32 = sub vi i32(%d)\nvc#:bool = ltu vd# i32(%d)\nbranch vc# by# bn#\nby#:\n%sjump bn#\nbn#:\n", s.from, s.to-s.from, code)
		}
		text.WriteString(strings.ReplaceAll(code, "#", fmt.Sprint(i)))
	}
	var m emu.Memory
	args := []uint64{emu.Map(&m, make([]int64, 3))}
	return m.Run(irtest.Parse(t, text.String()+"return\n}"), &plugin.Launch{Groups: [3]int{2, 1, 1}, LocalBytes: 16, Args: args})
}

func describe(f *plugin.Fault) string {
	text := fmt.Sprintf("line %d item %d", f.Pos.Line, 64*f.Group[0]+f.Local[0])
	if f.Other != nil {
		text += ", " + describe(f.Other)
	}
	return text
}

func TestFaults(t *testing.T) {
	t.Setenv("SICKLE_CHECK", "")
	for _, test := range []struct {
		name       string
		steps      []step
		msg, where string // both empty for a sound kernel
	}{
		{"past an allocation", []step{by(3, "store vend vi cell=u8 space=global")}, "outside any live allocation",
			"line 1 item 3"},
		{"vector over its end", []step{by(3, "v#:void = loadvec vflag imm=4 cell=i32 space=global")}, "16 bytes",
			"line 1 item 3"},
		{"nil", []step{by(70, "v#:i32 = load ptr(0) cell=i32 space=global")}, "outside any live allocation",
			"line 1 item 70"},
		{"misaligned", []step{by(0, "store vsecond vi cell=u16 space=global")}, "misaligned write", "line 1 item 0"},
		{"past local memory", []step{by(0, "store i32(16) vi cell=i32 space=local")}, "outside the 16 bytes of local",
			"line 1 item 0"},
		{"before the frame", []step{by(9, "store i32(-4) vi cell=i32 space=private")}, "outside the 8 bytes of private",
			"line 1 item 9"},

		{"barrier in one sub-group", []step{{"barrier", 32, 64}}, "only 32 of the group's 64", "line 1 item 32"},
		{"two barriers", []step{{"barrier", 0, 5}, {"barrier", 5, 64}}, "only 5 of the group's 64", "line 1 item 0"},
		{"barrier in one group", []step{{"barrier", 64, 128}}, "", ""},
		{"shuffle in some lanes", []step{{"v#:i32 = shuffle vi vl", 1, 32}}, "only 31 of the sub-group's 32",
			"line 1 item 1"},

		{"writes in a sub-group", []step{{write, 4, 6}}, "global memory: this write and the write",
			"line 1 item 5, line 1 item 4"},
		{"write, read", []step{by(1, write), by(40, read)}, "this read and the write", "line 2 item 40, line 1 item 1"},
		{"reads, a reader's write", []step{{read, 0, 2}, by(0, write)}, "this write and the read",
			"line 2 item 0, line 1 item 1"},
		{"reads, the last reader's write", []step{{read, 0, 9}, by(8, write)}, "this write and the read",
			"line 2 item 8, line 1 item 0"},
		{"barriers do not order groups", []step{by(1, write), barrier, by(65, read)}, "data race",
			"line 3 item 65, line 1 item 1"},
		{"one item", []step{by(1, write), by(1, read), by(1, add), by(1, write)}, "", ""},
		{"barriers order a group", []step{by(1, write), barrier, {read, 0, 64}, barrier, by(63, write)}, "", ""},
		{"neighbouring bytes", []step{by(1, "store vp vi cell=u8 space=global"),
			by(2, "store vsecond vi cell=u8 space=global")}, "", ""},
		{"a byte of a word", []step{by(1, write), by(2, "store vsecond vi cell=u8 space=global")}, "data race",
			"line 2 item 2, line 1 item 1"},
		{"a sub-barrier orders its lanes", []step{by(1, write), subBarrier, by(2, read)}, "", ""},
		{"and no others", []step{by(1, write), subBarrier, by(33, read)}, "data race", "line 3 item 33, line 1 item 1"},

		{"atomics", []step{everyone(add), everyone(add)}, "", ""},
		{"atomic, read", []step{by(1, add), by(2, read)}, "this read and the atomic update",
			"line 2 item 2, line 1 item 1"},
		{"release, acquire", []step{by(1, write), by(1, release), by(70, acquire), by(70, read)}, "", ""},
		{"through barriers", []step{by(1, write), barrier, by(40, release), by(70, acquire), barrier, by(127, read)},
			"", ""},
		{"through sub-barriers", []step{by(1, write), subBarrier, by(2, release), by(70, acquire), subBarrier,
			by(71, read)}, "", ""},
		{"another variable", []step{by(1, write), by(1, release), by(70, acquireOther), by(70, read)}, "data race",
			"line 4 item 70, line 1 item 1"},
		{"released before, and elsewhere after",
			[]step{by(1, release), by(1, write), by(1, releaseOther), by(70, acquire), by(70, read)},
			"data race", "line 5 item 70, line 2 item 1"},
		{"released twice", []step{by(1, write), by(1, release), by(1, releaseOther), by(70, acquire), by(70, read)}, "",
			""},
		{"passed on", []step{by(1, write), by(1, release), by(40, acquire), by(40, releaseOther), by(70, acquireOther),
			by(70, read)}, "", ""},
		{"released too early", []step{by(1, release), by(1, write), by(70, acquire), by(70, read)}, "data race",
			"line 4 item 70, line 2 item 1"},
		{"another's acquire", []step{by(1, write), by(1, release), by(70, acquire), by(71, read)}, "data race",
			"line 4 item 71, line 1 item 1"},
		{"relaxed atomics order nothing", []step{by(1, write), everyone(relaxedFlag), by(70, read)}, "data race",
			"line 3 item 70, line 1 item 1"},

		{"missing barrier", []step{by(0, localWrite), {localRead, 0, 64}}, "local memory: this read and the write",
			"line 2 item 1, line 1 item 0"},
		{"missing second barrier", []step{by(0, localWrite), barrier, {localRead, 0, 64}, barrier, {localRead, 0, 32},
			by(33, localWrite)},
			"local memory: this write and the read", "line 6 item 33, line 5 item 0"},
		{"zeroing and adding", []step{by(0, localWrite), by(1, localAdd)}, "this atomic update and the write",
			"line 2 item 1, line 1 item 0"},
		{"groups have their own", []step{by(0, localWrite), by(64, localWrite), barrier, everyone(localAdd)}, "", ""},
		{"unwritten in this group", []step{by(0, localWrite), barrier, everyone(localRead)},
			"read of local memory that nothing has written", "line 3 item 64"},
		{"adding to junk", []step{by(5, localAdd)}, "nothing has written", "line 1 item 5"},
		{"padding", []step{by(0, localWrite), by(0, "v#:i64 = load i32(0) cell=i64 space=local")}, "", ""},
		{"half a vector", []step{by(0, localWrite), by(0, "v#:void = loadvec i32(0) imm=2 cell=i32 space=local")},
			"nothing has written", "line 2 item 0"},
	} {
		t.Run(test.name, func(t *testing.T) {
			err := runSteps(t, test.steps)
			fault, ok := errors.AsType[*plugin.Fault](err)
			switch {
			case !ok && (err != nil || test.msg != ""):
				t.Errorf("got %v, want %q", err, test.msg)
			case ok && (!strings.Contains(fault.Msg, test.msg) || describe(fault) != test.where):
				t.Errorf("got %q at %s, want %q at %s", fault.Msg, describe(fault), test.msg, test.where)
			}
		})
	}
}

func TestRaceAfterHistoriesAreFull(t *testing.T) {
	t.Setenv("SICKLE_CHECK", "")
	emu.LimitHistories(t, 100<<10)
	const items = 1 << 14
	kernel := irtest.Parse(t, `func "k" (vp:ptr, vlast:i32) () kernel 256 1 1 {
	b:
		vl:i32 = localid
		vg:i32 = groupid
		vfirst:i32 = mul vg i32(256)
		vi:i32 = add vfirst vl
		vj:i32 = mins vi vlast
		vq:ptr = index vp vj imm=4
		store vq vi cell=i32 space=global
		return
	}`)
	for last, races := range map[uint64]bool{items - 1: false, items - 2: true} {
		var m emu.Memory
		err := m.Run(kernel, &plugin.Launch{Groups: [3]int{items / 256, 1, 1},
			Args: []uint64{emu.Map(&m, make([]int32, items)), last}})
		if (err != nil) != races {
			t.Errorf("with indexes up to %d: got %v", last, err)
		}
	}
}

func TestChecksOff(t *testing.T) {
	t.Setenv("SICKLE_CHECK", "off")
	if err := runSteps(t, []step{everyone(localRead), everyone(write)}); err != nil {
		t.Error(err)
	}
	if runSteps(t, []step{by(0, "barrier")}) == nil {
		t.Error("a cheap check is off too")
	}
}
