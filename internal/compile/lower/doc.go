// Package lower rewrites what no target has into what all do. Checks and prints
// become code that writes records, pointers into local and private memory
// become offsets, and variants that can be stopped learn to poll.
package lower
