// Package proflabel adds a kernel's name to a goroutine's profiler labels. A CPU profile has no
// symbols for code that was made at run time, but it does record the labels of each sample.
//
// Package pprof can only replace labels with those of a context, which a launch need not
// have. So this one reads and restores them as the runtime holds them, without looking inside.
package proflabel

import (
	"context"
	"reflect"
	"runtime/pprof"
	"sync/atomic"
	"unsafe"
)

// Key is the label whose value is the kernel's name.
const Key = "kernel"

// Labels is a goroutine's labels, or nil. They never change.
type Labels unsafe.Pointer

// The runtime promises to keep these two: see go.dev/issue/67401.

// Get returns the calling goroutine's labels.
//
//go:linkname Get runtime/pprof.runtime_getProfLabel
func Get() Labels

// Set replaces the calling goroutine's labels.
//
//go:linkname Set runtime/pprof.runtime_setProfLabel
func Set(Labels)

// Cache remembers the labels of one kernel's last launch, so that the next need not allocate.
type Cache struct{ last atomic.Pointer[labelled] }

type labelled struct {
	name          string
	before, after Labels
}

// Enter adds the name to the calling goroutine's labels, and returns those that it had.
func (c *Cache) Enter(name string) (before Labels) {
	before = Get()
	if last := c.last.Load(); last != nil && last.name == name && last.before == before {
		Set(last.after)
		return before
	}
	ctx := context.Background()
	if before != nil {
		ctx = withLabels{pprof.WithLabels(ctx, pprof.Labels()), before}
	}
	pprof.SetGoroutineLabels(pprof.WithLabels(ctx, pprof.Labels(Key, name)))
	c.last.Store(&labelled{name, before, Get()})
	return before
}

// withLabels is a context whose one value, which is its labels, is replaced.
type withLabels struct {
	context.Context
	labels Labels
}

func (c withLabels) Value(key any) any {
	return reflect.NewAt(reflect.TypeOf(c.Context.Value(key)).Elem(), unsafe.Pointer(c.labels)).Interface()
}
