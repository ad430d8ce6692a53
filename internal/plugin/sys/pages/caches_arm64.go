//go:build unix

package pages

import "runtime"

// syncCaches makes new code visible to the instruction fetch of every core. start is on a page.
func syncCaches(start, end uintptr) {
	if runtime.GOOS == "darwin" {
		// macOS does not let a program read the cache type. This is all that its sys_icache_invalidate does.
		invalidateInstructions(start, end, 64)
		return
	}
	const dataIsCoherent, instructionsAreCoherent = 1 << 28, 1 << 29
	cache := cacheType()
	if cache&dataIsCoherent == 0 {
		cleanData(start, end, 4<<(cache>>16&15))
	}
	if cache&instructionsAreCoherent != 0 {
		end = start // only the barriers are needed
	}
	invalidateInstructions(start, end, 4<<(cache&15))
}

// cacheType reads CTR_EL0.
func cacheType() uint64

func cleanData(start, end, line uintptr)
func invalidateInstructions(start, end, line uintptr)
