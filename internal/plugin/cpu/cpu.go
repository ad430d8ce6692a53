// Package cpu is the plugin that runs kernels as vector machine code on the
// host's own cores, in the process's own memory. It calls no library, so a
// program that links no other plugin stays static.
package cpu

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/limits"
	"github.com/sickle/sickle/internal/plugin/sys/pages"
	"github.com/sickle/sickle/internal/plugin/sys/proflabel"
	"github.com/sickle/sickle/internal/target/simd"
)

// Backend has one device, with the widest vectors that the processor has or that SICKLE_CPU names.
var Backend = plugin.Backend{Name: "cpu", Open: func() ([]plugin.Device, error) {
	isa, err := chooseISA(os.Getenv("SICKLE_CPU"))
	if err != nil {
		return nil, err
	}
	d, err := New(isa)
	if err != nil {
		return nil, err
	}
	return []plugin.Device{d}, nil
}}

// chooseISA returns the instruction set of that name, or with no name the best that the processor has.
func chooseISA(name string) (*simd.ISA, error) {
	if len(ISAs) == 0 {
		return nil, fmt.Errorf("it has no code generator for %s", runtime.GOARCH)
	}
	best, names := ISAs[0], []string{}
	for _, isa := range ISAs {
		if isa.Name == name {
			return isa, nil
		}
		if supports(isa) {
			best = isa
		}
		names = append(names, isa.Name)
	}
	if name != "" {
		return nil, fmt.Errorf("%w: SICKLE_CPU is %q, and must be %s", plugin.ErrSetting, name, strings.Join(names, " or "))
	}
	return best, nil
}

type device struct{ info plugin.Info }

// New returns the device for an instruction set, if a small kernel then gives the right results.
func New(isa *simd.ISA) (plugin.Device, error) {
	if !supports(isa) {
		return nil, fmt.Errorf("it needs a processor with %s: %w", isa.Name, errors.ErrUnsupported)
	}
	d := &device{plugin.Info{
		Name:           fmt.Sprintf("%s (%s)", brand(), isa.Name),
		Kind:           plugin.CPU,
		MemoryBytes:    limits.MemoryBytes(),
		Target:         simd.Target(isa),
		HostAlloc:      true,
		ComputeUnits:   runtime.GOMAXPROCS(0),
		SharedAlloc:    true,
		InPlace:        true,
		GroupsProgress: true,
	}}
	d.info.Target.Cores = runtime.GOMAXPROCS(0)
	if err := d.selfTest(); err != nil {
		return nil, fmt.Errorf("its self-test failed: %w", err)
	}
	return d, nil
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
	labels proflabel.Cache
	simd.Header
	code      unsafe.Pointer
	codeBytes int64
	plugin.Signature
	paces   [simd.MaxEntries]pace
	contest contest
}

func (d *device) Load(binary []byte, sig plugin.Signature) (plugin.Kernel, error) {
	m, err := simd.Decode(binary)
	if err != nil {
		return nil, err
	}
	code, err := pages.Executable(m.Code)
	if err != nil {
		return nil, fmt.Errorf("the system denies %d bytes of executable memory: %w", len(m.Code), err)
	}
	return &kernel{Header: m.Header, code: code, codeBytes: int64(len(m.Code)), Signature: sig}, nil
}

func (k *kernel) Close() error { return pages.Free(k.code, k.codeBytes) }
