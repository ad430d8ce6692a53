package host

// hashCallers hashes the return addresses on the stack. It follows frame
// pointers, since runtime.Callers would cost more than the rest of a barrier.
func hashCallers() uintptr
