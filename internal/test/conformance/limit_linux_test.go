package conformance

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"github.com/sickle/sickle"
)

// A limit is the whole process's, so the test runs in one of its own.
func TestAllocPastTheAddressLimit(t *testing.T) {
	if os.Getenv("LIMIT_ADDRESSES") == "" {
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), "LIMIT_ADDRESSES=1", "SICKLE_DEVICE=cpu,host")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	q, err := sickle.NewQueue()
	Must(t, err)
	const room = 512 << 20
	statm, err := os.ReadFile("/proc/self/statm")
	Must(t, err)
	var pages uint64
	_, err = fmt.Sscan(string(statm), &pages)
	Must(t, err)
	limit := pages*uint64(os.Getpagesize()) + room
	Must(t, syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit}))

	_, err = sickle.Alloc[byte](q, sickle.DeviceMemory, room+64<<20)
	matches(t, err, sickle.ErrOutOfMemory)
	for range 3 { // what is freed can be had again
		var all [][]int32
		for err = nil; err == nil; {
			var s []int32
			s, err = sickle.Alloc[int32](q, sickle.HostMemory, 8<<20)
			all = append(all, s)
		}
		matches(t, err, sickle.ErrOutOfMemory)
		Must(t, increment(q, all[0][:4]))
		Equal(t, all[0][:4], slices.Repeat([]int32{1}, 4))
		for _, s := range all {
			Must(t, sickle.Free(q, s))
		}
	}
}
