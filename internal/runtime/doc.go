// Package runtime decides where data is and when it moves. It is written once,
// above the plugins, and package sickle is a thin cover on it.
//
// Every launch, copy and fill is an [operation], which goes through the same steps:
//
//  1. It takes its turn on the host addresses that it uses. Turns are the only
//     exclusion between calls, and last no longer than the call.
//  2. It finds the blocks, of buffers and of Alloc, that hold those addresses.
//     The rest is ordinary memory, which gets a temporary place on the device.
//  3. It orders itself after the conflicting commands of other queues: in the
//     stream if they are on its device, and else by waiting.
//  4. It fetches what its device lacks, on streams of its own. A launch then
//     picks its kernel, and is prepared: it needs nothing more of its caller.
//  5. It submits its work, and enters a command in its queue's log.
//
// The files follow that order: operation and launch, turn, registry and block,
// fetch and ordinary, then submit and log. On cpu and host, which work in place,
// inplace stands for the last step.
//
// A command is retired once an event behind it is known to be done, and after
// the commands that it was ordered after. Only then is its panic record read,
// its failure passed on to what it wrote, and its memory released.
//
// Some words have one meaning here:
//
//   - A claim word is the one that a panicking item swaps its launch's ticket into,
//     and that the host writes to stop a kernel (stop.go).
//   - Pinned memory is page-locked host memory. Staging memory is the pinned
//     memory that a copy passes through.
//   - An image is a deep buffer's objects, laid out at addresses that no host memory has (deep.go).
//   - A mark says that memory holds no result, since a kernel failed (mark.go).
//   - A buffer's host bytes are sealed while a device has a copy, and poisoned
//     while only a device has their value (guard.go).
package runtime

import "sync"

// mu guards the turns, the state of every block, and the queues' logs. It is
// never held across a driver call or a copy.
var mu sync.Mutex

// changed wakes those who wait for a turn, or for a locked block.
var changed = sync.NewCond(&mu)
