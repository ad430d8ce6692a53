package devcode

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/sickle/sickle/internal/plugin"
)

var le = binary.LittleEndian

// parseSM splits an architecture such as sm_90a into its number and its suffix.
func parseSM(arch string) (sm int, suffix string) {
	arch = strings.TrimPrefix(arch, "sm_")
	digits := strings.TrimRight(arch, "af")
	sm, _ = strconv.Atoi(digits)
	return sm, arch[len(digits):]
}

// runsOnNVIDIA holds that PTX runs on later GPUs, a cubin or family-specific
// PTX on later ones of its generation, and code with the suffix a on just one.
func runsOnNVIDIA(format plugin.Format, code, device string) bool {
	want, suffix := parseSM(code)
	have, _ := parseSM(device)
	switch {
	case suffix == "a":
		return want == have
	case suffix == "f" || format == plugin.Cubin:
		return want <= have && want/10 == have/10
	}
	return want <= have
}

// NVIDIA documents neither cubins nor fatbins. These facts are from the files
// that its tools write, against which the tests check them.
const (
	flagsOffset = 48   // of e_flags in the ELF header
	entryFlag   = 0x10 // in a kernel symbol's st_other

	// An attribute in .nv.info.KERNEL is a format, a kind and two bytes, which
	// in the sized format count the bytes that follow.
	sizedFormat        = 4
	attributeGroupSize = 0x10 // EIATTR_REQNTID
	attributeParam     = 0x17 // EIATTR_KPARAM_INFO
	attributeWideParam = 0x45 // EIATTR_KPARAM_INFO_V2, when parameters pass 4 KiB

	fatbinMagic       = "\x50\xed\x55\xba"
	fatbinHeaderBytes = 16
	fatbinEntryBytes  = 16 // as far as its sizes
)

func (o object) cubin() (Image, error) {
	sm := o.data[flagsOffset]
	if o.ABIVersion >= 8 {
		sm = o.data[flagsOffset+1]
	}
	m := Image{Format: plugin.Cubin, Code: o.data, Arch: fmt.Sprint("sm_", sm), Kernels: []plugin.KernelInfo{}}
	symbols, err := o.Symbols()
	if err != nil {
		return Image{}, fmt.Errorf("cubin: %w", err)
	}
	for _, symbol := range symbols {
		section := o.Section(".nv.info." + symbol.Name)
		if symbol.Other&entryFlag == 0 || section == nil {
			continue
		}
		k := plugin.KernelInfo{Name: symbol.Name, Params: []plugin.Param{}}
		attributes, err := o.contents(section)
		if err == nil {
			err = readAttributes(&k, attributes)
		}
		if err != nil {
			return Image{}, fmt.Errorf("cubin: kernel %s: %w", k.Name, err)
		}
		m.Kernels = append(m.Kernels, k)
	}
	return m, nil
}

func readAttributes(k *plugin.KernelInfo, data []byte) error {
	sizes := map[int]int{}
	for at := uint64(0); at+4 <= uint64(len(data)); at += 4 {
		if data[at] != sizedFormat {
			continue
		}
		value, err := part(data, "an attribute", at+4, uint64(le.Uint16(data[at+2:])))
		if err != nil {
			return err
		}
		switch kind := data[at+1]; {
		case len(value) < 12:
		case kind == attributeGroupSize:
			k.GroupSize = [3]int{int(le.Uint32(value)), int(le.Uint32(value[4:])), int(le.Uint32(value[8:]))}
		case kind == attributeParam:
			sizes[int(le.Uint16(value[4:]))] = int(le.Uint32(value[8:]) >> 18)
		case kind == attributeWideParam:
			sizes[int(le.Uint16(value[4:]))] = int(le.Uint16(value[8:]))
		}
		at += uint64(len(value))
	}
	for i := range len(sizes) {
		k.Params = append(k.Params, plugin.Param{Bytes: sizes[i]})
	}
	return nil
}

// readFatbin leaves the choice among a fatbin's images to the driver. It takes
// the kernels from the first that is not compressed.
func readFatbin(data []byte) (Image, error) {
	header, err := part(data, "the fatbin's header", 0, fatbinHeaderBytes)
	if err != nil {
		return Image{}, err
	}
	at := uint64(le.Uint16(header[6:]))
	body, err := part(data, "the fatbin", at, le.Uint64(header[8:]))
	if err != nil {
		return Image{}, err
	}
	m := Image{Format: plugin.Fatbin, Code: data}
	for end := at + uint64(len(body)); at < end; {
		entry, err := part(data[:end], "a fatbin entry", at, fatbinEntryBytes)
		if err != nil {
			return Image{}, err
		}
		at += max(uint64(le.Uint32(entry[4:])), fatbinEntryBytes)
		code, err := part(data[:end], "a fatbin image", at, le.Uint64(entry[8:]))
		if err != nil {
			return Image{}, err
		}
		at += uint64(len(code))
		if m.Kernels == nil && !bytes.HasPrefix(code, []byte(fatbinMagic)) {
			if inner, err := ReadImage(code); err == nil {
				m.Kernels = inner.Kernels
			}
		}
	}
	return m, nil
}
