// Package cpu is the plugin that runs kernels as vector machine code on the
// host's own cores, in the process's own memory. It calls no library, so a
// program that links no other plugin stays static.
package cpu

import (
	"fmt"
	"os"
	"unsafe"

	features "golang.org/x/sys/cpu"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/limits"
	"github.com/sickle/sickle/internal/plugin/sys/pages"
	"github.com/sickle/sickle/internal/target/simd/amd64"
)

// Backend has one device, with the widest vectors that the processor has or that SICKLE_CPU names.
var Backend = plugin.Backend{Name: "cpu", Open: func() ([]plugin.Device, error) {
	isa := amd64.AVX2
	switch name := os.Getenv("SICKLE_CPU"); {
	case name == amd64.AVX512.String(), name == "" && supports(amd64.AVX512):
		isa = amd64.AVX512
	case name != "" && name != amd64.AVX2.String():
		return nil, fmt.Errorf("%w: SICKLE_CPU is %q, and must be %s or %s",
			plugin.ErrSetting, name, amd64.AVX2, amd64.AVX512)
	}
	d, err := New(isa)
	if err != nil {
		return nil, err
	}
	return []plugin.Device{d}, nil
}}

func supports(isa amd64.ISA) bool {
	x := &features.X86
	hasAVX2 := x.HasAVX2 && x.HasFMA && x.HasBMI1 && x.HasBMI2 && x.HasPOPCNT
	hasAVX512 := x.HasAVX512F && x.HasAVX512CD && x.HasAVX512BW && x.HasAVX512DQ && x.HasAVX512VL
	return canCall && hasAVX2 && (isa == amd64.AVX2 || hasAVX512)
}

type device struct{ info plugin.Info }

// New returns the device for an instruction set.
func New(isa amd64.ISA) (plugin.Device, error) {
	if !supports(isa) {
		return nil, fmt.Errorf("it needs an x86-64 processor with %s", isa)
	}
	probe, err := pages.Executable([]byte{0})
	if err != nil {
		return nil, fmt.Errorf("the system denies executable memory: %w", err)
	}
	return &device{plugin.Info{
		Name:           fmt.Sprintf("%s (%s)", brand(), isa),
		Kind:           plugin.CPU,
		MemoryBytes:    limits.MemoryBytes(),
		Target:         amd64.Target(isa),
		HostAlloc:      true,
		SharedAlloc:    true,
		InPlace:        true,
		GroupsProgress: true,
	}}, pages.Free(probe, 1)
}

func (d *device) Info() *plugin.Info { return &d.info }

func (d *device) Alloc(kind plugin.MemoryKind, bytes int64) (plugin.Memory, error) {
	p, err := pages.Alloc(max(bytes, 1))
	if err != nil {
		return plugin.Memory{}, fmt.Errorf("%w: %w", plugin.ErrOutOfMemory, err)
	}
	return plugin.Memory{Kind: kind, Bytes: max(bytes, 1), Addr: uint64(uintptr(p)), Host: p}, nil
}

func (d *device) Free(m plugin.Memory) error          { return pages.Free(m.Host, m.Bytes) }
func (d *device) NewStream() (plugin.Stream, error)   { return &stream{UnifiedCopy: copyBytes}, nil }
func (d *device) Build(module []byte) ([]byte, error) { return module, nil }

type kernel struct {
	amd64.Header
	code      unsafe.Pointer
	codeBytes int64
	plugin.Signature
	paces   [amd64.MaxEntries]pace
	contest contest
}

func (d *device) Load(binary []byte, sig plugin.Signature) (plugin.Kernel, error) {
	m, err := amd64.Decode(binary)
	if err != nil {
		return nil, err
	}
	code, err := pages.Executable(m.Code)
	if err != nil {
		return nil, fmt.Errorf("mapping %d bytes of code: %w", len(m.Code), err)
	}
	return &kernel{Header: m.Header, code: code, codeBytes: int64(len(m.Code)), Signature: sig}, nil
}

func (k *kernel) Close() error { return pages.Free(k.code, k.codeBytes) }
