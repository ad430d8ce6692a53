// Sickle-mgpu is a C library that stands in for MLIR's SYCL runtime wrappers, on Level
// Zero or OpenCL, and that takes the images which SYCL's offload wrapper registers. It needs cgo:
//
//	go build -buildmode=c-shared -o libsickle_mgpu.so ./cmd/sickle-mgpu
//
// SICKLE_DEVICE picks the device. The interface has no error returns, so a
// failure prints its cause and aborts.
package main

func main() {}
