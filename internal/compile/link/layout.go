package link

import (
	"fmt"
	"slices"

	"github.com/sickle/sickle/internal/compile/launch"
	"github.com/sickle/sickle/internal/target"
)

// PlaceLocals lays out the local block for a launch and sets the slots of the
// offsets. shared calls its argument for each two arrays that are one.
func (k *Kernel) PlaceLocals(slots []Slot, limit int, shared func(a, b uint16)) (bytes int, err error) {
	for _, l := range k.locals {
		if n := slots[l.count].Word; n < 0 {
			return 0, fmt.Errorf("sickle: a local array has the negative length %d", n)
		} else if l.size > 0 && n > int64(limit)/l.size {
			size := l.size
			return 0, target.Shortfallf(func(t *target.Target) bool { return n <= int64(t.LocalBytes)/size },
				"sickle: a local array of %d elements of %d bytes passes the device's limit of %d (LocalBytes)", n, size, limit)
		}
	}
	// Wide accesses need 16, but an array that only just fits must still run.
	for _, align := range []int64{16, 8, 1} {
		if bytes = int(k.layOut(slots, align, shared)); bytes <= limit {
			return bytes, nil
		}
	}
	least := bytes
	return 0, target.Shortfallf(func(t *target.Target) bool { return least <= t.LocalBytes },
		"sickle: %d bytes of local memory pass the device's limit of %d (LocalBytes)", least, limit)
}

func (k *Kernel) layOut(slots []Slot, align int64, shared func(a, b uint16)) (end int64) {
	for i, l := range k.locals {
		same := func(m local) bool { return slots[m.identity].Ptr == slots[l.identity].Ptr }
		if first := slices.IndexFunc(k.locals, same); first < i {
			slots[l.offset].Word = slots[k.locals[first].offset].Word
			shared(l.class, k.locals[first].class)
			continue
		}
		bytes, unit := int64(0), align
		for _, m := range k.locals[i:] {
			if same(m) {
				bytes, unit = max(bytes, m.size*slots[m.count].Word), max(unit, min(8, m.size&-m.size))
			}
		}
		slots[l.offset].Word = (end + unit - 1) &^ (unit - 1)
		end = slots[l.offset].Word + bytes
	}
	return end
}

// LocalParams lists the parameters that hold the offsets and lengths of local arrays.
func (k *Kernel) LocalParams() (params []int) {
	if k.locals == nil {
		return nil
	}
	for param, slot := range k.paramSlots[launch.NumInputs:] {
		if slices.ContainsFunc(k.locals, func(l local) bool { return l.offset == slot || l.count == slot }) {
			params = append(params, launch.NumInputs+param)
		}
	}
	return params
}
