//go:build !amd64

package host

import "runtime"

// hashCallers hashes the return addresses on the stack.
func hashCallers() (hash uintptr) {
	var pcs [32]uintptr
	for _, pc := range pcs[:runtime.Callers(2, pcs[:])] {
		hash = hash*31 + pc
	}
	return hash
}
