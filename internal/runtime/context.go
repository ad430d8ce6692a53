package runtime

import (
	"context"
	"sync"
)

// In this package a context that cannot end is nil, so that a call without one pays nothing. endless names that nil.
var endless context.Context

// endable returns c, or nil if it cannot end.
func endable(c context.Context) context.Context {
	if c == nil || c.Done() == nil {
		return nil
	}
	return c
}

// ended is the error of a context that has ended.
func ended(ctx context.Context) error {
	if ctx == nil {
		return nil
	}
	return ctx.Err()
}

// waitUntil waits on changed for a condition, unless ctx ends. mu is held.
func waitUntil(ctx context.Context, condition func() bool) error {
	if condition() {
		return nil
	}
	if ctx != nil {
		defer context.AfterFunc(ctx, func() {
			mu.Lock()
			defer mu.Unlock()
			changed.Broadcast()
		})()
	}
	for {
		changed.Wait()
		if err := ended(ctx); err != nil || condition() {
			return err
		}
	}
}

// lockUnless takes a lock, unless ctx ends first.
func lockUnless(ctx context.Context, m *sync.Mutex) error {
	if ctx == nil {
		m.Lock()
		return nil
	}
	if m.TryLock() {
		return nil
	}
	locked := make(chan struct{})
	go func() {
		m.Lock()
		select {
		case locked <- struct{}{}:
		case <-ctx.Done():
			m.Unlock()
		}
	}()
	select {
	case <-locked:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// runUnless returns f's error, or that of ctx if it ends first. f then goes on alone.
func runUnless(ctx context.Context, f func() error) error {
	if ctx == nil {
		return f()
	}
	result := make(chan error, 1)
	go func() { result <- f() }()
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}
