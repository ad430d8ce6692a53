//go:build !amd64 && !arm64

package abi

const trampolineAddress = 0
