// Package hip is the plugin for AMD's GPUs, through the module API and hiprtc of ROCm 5 or later.
package hip

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
)

// Backend is the plugin.
var Backend = plugin.Backend{Name: "hip", Open: open, Present: present}

var present = plugin.DeviceFiles("/dev/kfd")

// version is HIP_VERSION.
type version int32

func (v version) major() int { return int(v / 10_000_000) }
func (v version) minor() int { return int(v / 100_000 % 100) }

func open() ([]plugin.Device, error) {
	// Two copies of clang on one shared LLVM abort the process. Some builds of
	// ROCm hold one copy and some OpenCL drivers load the other, so the first stays alone.
	switch {
	case !present() && !strings.Contains(os.Getenv("SICKLE_DEVICE"), "hip"):
		return nil, errors.New("there is no /dev/kfd, the file of AMD's kernel driver")
	case dynlib.Loaded("libclang-cpp"):
		return nil, errors.New("an OpenCL driver has loaded clang, which may clash with ROCm's; open hip first")
	}
	defer dynlib.GuardSignals()()
	if err := loadLibrary(); err != nil {
		return nil, err
	}
	var count int32
	err := call(api.getDeviceCount, uintptr(unsafe.Pointer(&count)))
	if errors.Is(err, status(errorNoDevice)) || err == nil && count == 0 {
		return nil, errors.New("the HIP runtime found no GPU")
	}
	var v version
	if err == nil {
		err = errors.Join(call(api.init, 0), call(api.runtimeGetVersion, uintptr(unsafe.Pointer(&v))))
	}
	if err != nil {
		return nil, err
	}
	if v.major() < 5 {
		return nil, fmt.Errorf("the HIP runtime is version %d.%d, and 5.0 is the oldest that works", v.major(), v.minor())
	}
	rtc, err := loadCompiler(v)
	if err != nil {
		return nil, err
	}
	var devices []plugin.Device
	for ordinal := range uintptr(count) {
		d := &device{ordinal: ordinal, compiler: rtc}
		if err = d.describe(v); err == nil {
			devices = append(devices, d)
		}
	}
	if devices == nil {
		return nil, err
	}
	rtc.settle(devices[0].(*device).arch)
	return devices, nil
}
