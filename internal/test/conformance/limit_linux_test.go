package conformance

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/testenv"
)

// A limit is the whole process's, so the test runs in one of its own.
func TestAllocPastTheAddressLimit(t *testing.T) {
	if os.Getenv("LIMIT_ADDRESSES") == "" {
		testenv.Run(t, testenv.Again(t, "LIMIT_ADDRESSES=1", "SICKLE_DEVICE=cpu,host"))
		return
	}
	q, err := sickle.NewQueue()
	Must(t, err)
	const room = 512 << 20
	statm := testenv.Read(t, "/proc/self/statm")
	var pages uint64
	_, err = fmt.Sscan(string(statm), &pages)
	Must(t, err)
	limit := pages*uint64(os.Getpagesize()) + room
	Must(t, syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit}))

	_, err = sickle.Alloc[byte](q, sickle.DeviceMemory, room+64<<20)
	testenv.ErrorIs(t, err, sickle.ErrOutOfMemory)
	for range 3 { // what is freed can be had again
		var all [][]int32
		for err = nil; err == nil; {
			var s []int32
			s, err = sickle.Alloc[int32](q, sickle.HostMemory, 8<<20)
			all = append(all, s)
		}
		testenv.ErrorIs(t, err, sickle.ErrOutOfMemory)
		Must(t, increment(q, all[0][:4]))
		Equal(t, all[0][:4], slices.Repeat([]int32{1}, 4))
		for _, s := range all {
			Must(t, sickle.Free(q, s))
		}
	}
}
