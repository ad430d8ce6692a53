// Package sickle runs ordinary Go closures on GPUs and on the CPU's vector units.
//
//	q, err := sickle.NewQueue() // the best device present
//	if err != nil {
//		return err
//	}
//	defer q.Close()
//
//	return q.For(len(y), func(i int) { y[i] += a * x[i] })
//
// Built by the go command, this runs on goroutines. Built by the sickle command,
// the same source runs on a GPU, or else on the CPU's vector units:
//
//	go install github.com/sickle/sickle/cmd/sickle@latest
//	sickle run .
//
// # Kernels
//
// A kernel is Go, and gives Go's results on every device. Captured and package
// variables are read at the launch. A kernel may write any pointer-free data
// that it reaches, recurse, allocate up to [HeapBytes], and call any function
// that uses no channels, goroutines or I/O. Items run concurrently, in any order.
// Except on "host", using a captured slice beyond its length is a [KernelError].
//
// # Memory
//
// Kernels see plain slices. Ordinary Go memory is copied at each launch, a
// [Buffer] keeps slices on devices between launches, and [Alloc] returns memory
// that is used in place.
//
// # Order and errors
//
// A [Queue] behaves as if in order. A call that writes ordinary memory returns
// when the results are back; any other may return before its work is done. If
// one call returns before another begins, the second sees its effects on
// buffers, on any queue or device. Every method is safe from any goroutine.
//
// A panic in a kernel is a [*KernelError], and the queue goes on working. A
// kernel runs on the queue's device, or its launch fails and says why.
//
// # Other packages
//
// Package [github.com/sickle/sickle/algo] sums, scans, filters and sorts.
// Within a kernel, [github.com/sickle/sickle/group] does the same across
// a group, and [github.com/sickle/sickle/math32] has float32 functions.
// [github.com/sickle/sickle/half] has 16-bit floats.
// [github.com/sickle/sickle/native] runs code that Sickle did not compile, and
// [github.com/sickle/sickle/mpi] moves slices between machines.
package sickle
