package devcode

import (
	"bytes"
	"debug/elf"
	"fmt"

	"github.com/sickle/sickle/internal/plugin"
)

// These mark what Intel's ocloc makes: a zebin of either kind, or the older form that wraps one device binary.
const (
	machineIntelGT       = 205
	typeZebin            = 0xff12
	typeOpenCLExecutable = 0xff04
	intelDeviceBinary    = "Intel(R) OpenCL Device Binary"
)

// object is an ELF file.
type object struct {
	*elf.File
	data []byte
}

func readELF(data []byte) (Image, error) {
	// Cubins keep the toolkit's version in e_version, and Intel's CPU binaries have none, which package elf would refuse.
	const versionOffset = 20
	standard := bytes.Clone(data)
	if len(data) >= versionOffset+4 {
		le.PutUint32(standard[versionOffset:], uint32(elf.EV_CURRENT))
		standard[elf.EI_VERSION] = byte(elf.EV_CURRENT)
	}
	f, err := elf.NewFile(bytes.NewReader(standard))
	if err != nil {
		return Image{}, fmt.Errorf("truncated or corrupt ELF file of %d bytes: %w", len(data), err)
	}
	for _, s := range f.Sections {
		isInFile := s.Type != elf.SHT_NOBITS && s.Type < elf.SHT_LOPROC
		if _, err := part(data, "section "+s.Name, s.Offset, s.FileSize); err != nil && isInFile {
			return Image{}, err
		}
	}
	for _, p := range f.Progs {
		if _, err := part(data, "a segment", p.Off, p.Filesz); err != nil {
			return Image{}, err
		}
	}
	isOlderIntel := f.Type == typeOpenCLExecutable && f.Section(intelDeviceBinary) != nil
	switch o := (object{f, data}); {
	case f.Class != elf.ELFCLASS64:
	case f.Machine == elf.EM_CUDA:
		return o.cubin()
	case f.Machine == elf.EM_AMDGPU:
		return o.codeObject()
	case f.Machine == machineIntelGT || f.Type == typeZebin || isOlderIntel:
		return Image{Format: plugin.IntelGPUBinary, Code: data}, nil
	}
	return Image{}, fmt.Errorf("%w: an ELF file for %v", errUnknownFormat, f.Machine)
}

func (o object) contents(s *elf.Section) ([]byte, error) {
	return part(o.data, "section "+s.Name, s.Offset, s.FileSize)
}
