// Package emu is a device that interprets lowered IR. It describes itself as
// an NVIDIA GPU does, so that it runs the variants that a GPU would, but it has
// memory of its own on the host, and reports as a [plugin.Fault] what a GPU
// would get wrong in silence.
//
// The interpreter runs a sub-group at a time, each instruction over all the
// items that have reached it, which spreads the cost of dispatch.
package emu

import (
	"errors"
	"fmt"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/pages"
	"github.com/sickle/sickle/internal/target"
)

// Backend has two devices. While its checks are on, the first runs one item a
// thread, since a race between the items of one thread cannot be seen. The
// second always runs the variants that a GPU would.
var Backend = plugin.Backend{Name: "emu", Open: func() ([]plugin.Device, error) {
	if check := os.Getenv("SICKLE_CHECK"); check != "" && check != "on" && check != "off" {
		return nil, fmt.Errorf("%w: SICKLE_CHECK is %q, and must be on or off", plugin.ErrSetting, check)
	}
	first := New()
	if first.info.Checks {
		first.info.Target = new(*Target)
		first.info.Target.ResidentItems, first.info.Target.OneItemPerThread = 0, true
	}
	return []plugin.Device{first, New()}, nil
}}

// Target is the target of a [New] device. Its code is the IR's binary form.
var Target = &target.Target{
	Name:         "emu",
	Ext:          ".irb",
	Generate:     func(kernel *ir.Func, _ *pipeline.Trace) ([]byte, error) { return kernel.Encode(), nil },
	MaxGroupSize: 1024,
	MaxGroupDims: [3]int{1024, 1024, 64},
	MaxGroups:    [3]int{math.MaxInt32, 65535, 65535},
	LocalBytes:   227 << 10,
	// Few, so that small tests reach the variants that are meant for large launches.
	ResidentItems: 2048,
	SubGroupSize:  width,
	ApproxMath:    true,
	Float64:       true,
	Atomic64:      true,
	VectorAccess:  true,
	MatrixFloat64: true,
	OptionalOps: []ir.Op{
		ir.OpUndefined, ir.OpDot4S, ir.OpDot4U, ir.OpDot4US, ir.OpFromHalf, ir.OpToHalf, ir.OpToBFloat,
		ir.OpLoadMatrix, ir.OpMatrixMul, ir.OpPanelMul, ir.OpAwaitStores,
	},

	MaxFrameBytes: target.CUDAFrameBytes, MaxHeapFrameBytes: target.GPUHeapFrameBytes,
	Costs: target.GPUCosts, SplitAbortTails: true,
}

// Device is an emulated device. A test may change its Info before it is used.
type Device struct {
	info plugin.Info

	memory  space // by device address
	staging space // HostMemory again, by host address

	hook     atomic.Pointer[Hook]
	lost     chan struct{}
	loseOnce sync.Once

	mu   sync.Mutex
	live Live
}

// New returns a device that shares nothing with any other.
func New() *Device {
	return &Device{
		info: plugin.Info{
			Name: "Sickle emulator", Kind: plugin.Other, MemoryBytes: 4 << 30,
			Driver: fmt.Sprint("emu ", ir.Version), Target: Target,
			HostAlloc: true, SharedAlloc: true, GroupsProgress: true, FindsFaults: true,
			ComputeUnits: 1, Checks: checksWanted(),
		},
		lost: make(chan struct{}),
	}
}

func checksWanted() bool { return os.Getenv("SICKLE_CHECK") != "off" }

func (d *Device) Info() *plugin.Info { return &d.info }

// Device addresses are never host addresses and never used twice, by any
// device, so a stale or untranslated pointer always faults.
const (
	firstAddress = 1 << 56
	addressGap   = 1 << 20
)

var addressesUsed atomic.Uint64

func newAddress(bytes int64) uint64 {
	span := uint64(bytes)&^255 + addressGap
	return firstAddress + addressesUsed.Add(span) - span
}

func (d *Device) Alloc(kind plugin.MemoryKind, bytes int64) (plugin.Memory, error) {
	if err := d.enter("Alloc"); err != nil {
		return plugin.Memory{}, err
	}
	if bytes <= 0 {
		return plugin.Memory{}, fmt.Errorf("emu: an allocation of %d bytes", bytes)
	}
	if err := d.charge(bytes); err != nil {
		return plugin.Memory{}, err
	}
	data, err := pages.Alloc(bytes)
	host := data
	if err == nil && kind == plugin.DeviceMemory {
		if host, err = pages.Reserve(bytes); err != nil {
			err = errors.Join(err, pages.Free(data, bytes))
		}
	}
	if err != nil {
		d.refund(bytes)
		return plugin.Memory{}, fmt.Errorf("%w: %v", plugin.ErrOutOfMemory, err)
	}
	m := plugin.Memory{Kind: kind, Bytes: bytes, Addr: newAddress(bytes), Host: host}
	b := &block{Memory: m, data: data}
	b.users.Store(1)
	fillJunk(b.bytes(m.Addr, bytes))
	d.memory.add(m.Addr, b)
	if kind == plugin.HostMemory {
		d.staging.add(uint64(uintptr(host)), b)
	}
	return m, nil
}

func (d *Device) charge(bytes int64) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if free := d.info.MemoryBytes - d.live.Bytes; bytes > free {
		return fmt.Errorf("%w: %d bytes wanted, %d free", plugin.ErrOutOfMemory, bytes, free)
	}
	d.live.Allocations++
	d.live.Bytes += bytes
	return nil
}

func (d *Device) refund(bytes int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.live.Allocations--
	d.live.Bytes -= bytes
}

func (d *Device) Free(m plugin.Memory) error {
	if err := d.callHook("Free"); err != nil {
		return err
	}
	b := d.memory.remove(m.Addr)
	if b == nil {
		return fmt.Errorf("emu: free of %#x, which is not a live allocation", m.Addr)
	}
	d.staging.remove(uint64(uintptr(b.Host)))
	d.refund(b.Bytes)
	if last := b.release(); !last && d.err() == nil {
		return fmt.Errorf("emu: free of %#x, which running work uses", m.Addr)
	}
	return nil
}

// stagingAddress is the device's address for a part of its HostMemory.
func (d *Device) stagingAddress(p unsafe.Pointer) (uint64, error) {
	b := d.staging.acquire(uint64(uintptr(p)))
	if b == nil {
		return 0, fmt.Errorf("emu: %p is not in this device's host memory", p)
	}
	defer b.release()
	return b.Addr + uint64(uintptr(p)-uintptr(b.Host)), nil
}

func (d *Device) Build(module []byte) ([]byte, error) {
	if err := d.enter("Build"); err != nil {
		return nil, err
	}
	if _, err := ir.Decode(module); err != nil {
		return nil, fmt.Errorf("emu: build: %w", err)
	}
	return module, nil
}

type kernel struct {
	*program
	device *Device
	closed atomic.Bool
}

func (d *Device) Load(binary []byte, sig plugin.Signature) (plugin.Kernel, error) {
	if err := d.enter("Load"); err != nil {
		return nil, err
	}
	f, err := ir.Decode(binary)
	if err != nil {
		return nil, fmt.Errorf("emu: load: %w", err)
	}
	p, err := compile(f)
	if err != nil {
		return nil, err
	}
	if sig.Name != target.Entry(f) || sig.GroupSize != p.GroupSize || len(sig.Params) != len(p.params) {
		return nil, fmt.Errorf("emu: load: the signature %v is not that of %s", sig, target.Entry(f))
	}
	d.count(&d.live.Kernels, 1)
	return &kernel{program: p, device: d}, nil
}

func (k *kernel) Close() error {
	if err := k.device.callHook("Kernel.Close"); err != nil {
		return err
	}
	if k.closed.Swap(true) {
		return errors.New("emu: the kernel is already closed")
	}
	k.device.count(&k.device.live.Kernels, -1)
	return nil
}
