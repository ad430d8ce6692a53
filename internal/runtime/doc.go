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
//  4. It fetches what its device lacks, on streams of its own.
//  5. It submits its work, and enters a command in its queue's log.
//
// The files follow that order: operation, turn, registry and block, fetch and
// staging, then submit and log. On cpu and host, which work in place, inplace
// stands for the last two steps.
//
// A command is retired once an event behind it is known to be done, and after
// the commands that it was ordered after. Only then is its panic record read,
// its failure passed on to what it wrote, and its memory released.
package runtime

import "sync"

// mu guards the turns, the state of every block, and the queues' logs. It is
// never held across a driver call or a copy.
var mu sync.Mutex

// changed wakes those who wait for a turn, or for a block to stop moving.
var changed = sync.NewCond(&mu)
