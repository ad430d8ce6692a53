// Package gosuite tests the compiler against the programs in GOROOT/test, which
// it reads when it runs. Each main function runs as a kernel of one item on cpu
// and emu. It must be refused with a diagnostic, or print and end as it does on host.
//
// A seeded sample runs by default. This runs them all:
//
//	go test ./internal/test/gosuite -all -v
//
// The folder fixedbugs is left out on purpose, as an independent measure.
package gosuite
