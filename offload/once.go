package offload

// memo is what a kernel reads in place of the state of sync.OnceValue, which is in a closure of gc's layout.
type memo[A, B any] struct {
	done bool
	a    A
	b    B
}

// KeepOnceValues starts a closure that captures the results of f, and returns an f that records them.
func KeepOnceValues[A, B any](r *Receiver, f func() (A, B)) func() (A, B) {
	m := Keep(r, new(memo[A, B]))
	return func() (A, B) {
		m.a, m.b = f()
		m.done = true
		return m.a, m.b
	}
}

// KeepOnceValue is [KeepOnceValues] for one result.
func KeepOnceValue[A any](r *Receiver, f func() A) func() A {
	m := Keep(r, new(memo[A, struct{}]))
	return func() A {
		m.a = f()
		m.done = true
		return m.a
	}
}

// KeepOnceFunc is [KeepOnceValues] for none.
func KeepOnceFunc(r *Receiver, f func()) func() {
	m := Keep(r, new(memo[struct{}, struct{}]))
	return func() {
		f()
		m.done = true
	}
}
