package runtime

import (
	"bytes"
	"cmp"
	"fmt"
	goruntime "runtime"
)

// A device that checks, as emu does, finds host writes to a buffer outside
// Update. Such a block has a shadow: a copy of the host's bytes as the runtime
// last left them. It is compared whenever the block is used.

// checkingQueues counts the open queues of devices that check. mu guards it.
var checkingQueues int

func (b *block) hostBytes(e extent) []byte { return bytesAt(b.span(e).Ptr, e.bytes()) }

// startShadow gives the block a shadow. mu is not held.
func (b *block) startShadow() {
	shadow := make([]byte, b.bytes())
	memmove(spanOf(shadow).Ptr, b.ptr, uintptr(len(shadow))) // others may be updating their parts
	mu.Lock()
	defer mu.Unlock()
	b.shadow = shadow
	awayFromHost[b] = struct{}{}
}

// shadowOf returns the shadow of an access, or nil.
func shadowOf(a access) []byte {
	mu.Lock()
	defer mu.Unlock()
	if a.block.shadow == nil {
		return nil
	}
	return a.block.shadow[a.lo-a.block.lo : a.hi-a.block.lo]
}

// checkShadows marks what the host has changed as failed, and returns one such
// error. If start is set, blocks that have no shadow get one.
func checkShadows(accesses []access, start bool) (stray error) {
	for _, a := range accesses {
		b, shadow := a.block, shadowOf(a)
		if shadow == nil && start {
			b.startShadow()
		}
		now := b.hostBytes(a.extent)
		if shadow == nil || bytes.Equal(shadow, now) {
			continue
		}
		first := 0
		for first < len(now)-1 && shadow[first] == now[first] {
			first++
		}
		copy(shadow, now)
		made, _ := goruntime.CallersFrames([]uintptr{b.origin}).Next()
		err := fmt.Errorf("sickle: the host wrote a buffer outside Update, at byte %d of a slice of %d bytes that NewBuffer took at %s:%d",
			int(a.lo-b.lo)+first, b.bytes(), made.File, made.Line)
		stray = cmp.Or(stray, err)
		mu.Lock()
		b.fail(a.extent, err)
		mu.Unlock()
	}
	return stray
}

// refreshShadows accepts the host's bytes after they were written by the rules.
func refreshShadows(accesses []access) {
	for _, a := range accesses {
		copy(shadowOf(a), a.block.hostBytes(a.extent))
	}
}
