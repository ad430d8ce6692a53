package devcode

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/plugin"
)

// runsOnAMD compares target IDs such as gfx90a:sramecc+:xnack-. Code that does
// not name a feature runs with either setting. Which processors a generic
// target covers is left to the driver.
func runsOnAMD(code, device string) bool {
	want, have := strings.Split(code, ":"), strings.Split(device, ":")
	if family, _, generic := strings.Cut(want[0], "-"); generic && strings.HasPrefix(have[0], family) {
		want[0] = have[0]
	}
	return !slices.ContainsFunc(want, func(s string) bool { return !slices.Contains(have, s) })
}

const (
	noteHeaderBytes = 12
	metadataNote    = 32 // NT_AMDGPU_METADATA
)

func (o object) codeObject() (Image, error) {
	m := Image{Format: plugin.CodeObject, Code: o.data}
	for _, s := range o.Sections {
		if s.Type != elf.SHT_NOTE {
			continue
		}
		for at := s.Offset; at < s.Offset+s.FileSize; {
			header, err := part(o.data, "a note", at, noteHeaderBytes)
			if err != nil {
				return Image{}, err
			}
			at += noteHeaderBytes + (uint64(le.Uint32(header))+3)&^3
			note, err := part(o.data, "a note", at, uint64(le.Uint32(header[4:])))
			if err != nil {
				return Image{}, err
			}
			if le.Uint32(header[8:]) == metadataNote {
				root, _, ok := readNode(note, 0)
				if !ok {
					return Image{}, fmt.Errorf("corrupt metadata at offset %d of the code object", at)
				}
				m.addMetadata(root)
			}
			at += (uint64(len(note)) + 3) &^ 3
		}
	}
	return m, nil
}

// addMetadata reads the keys of LLVM's AMDGPU guide, for code objects from version 3 on.
func (m *Image) addMetadata(root node) {
	_, m.Arch, _ = strings.Cut(root.get("amdhsa.target").text, "--")
	for _, kernel := range root.get("amdhsa.kernels").items {
		k := plugin.KernelInfo{Name: kernel.get(".name").text, Params: []plugin.Param{},
			LocalBytes: kernel.get(".group_segment_fixed_size").number}
		if size := kernel.get(".reqd_workgroup_size").items; len(size) == 3 {
			k.GroupSize = [3]int{size[0].number, size[1].number, size[2].number}
		}
		for _, arg := range kernel.get(".args").items {
			if !strings.HasPrefix(arg.get(".value_kind").text, "hidden_") {
				k.Params = append(k.Params, plugin.Param{Bytes: arg.get(".size").number})
			}
		}
		m.Kernels = append(m.Kernels, k)
	}
}

// bundleMagic starts what hipcc --genco writes: a count, and then for each
// image its offset, its size, and its target's name with the length first.
const bundleMagic = "__CLANG_OFFLOAD_BUNDLE__"

func readBundle(data []byte) ([]Image, error) {
	at := uint64(len(bundleMagic))
	count, err := part(data, "the bundle's count", at, 8)
	if err != nil {
		return nil, err
	}
	at += 8
	var all []packed
	for range le.Uint64(count) {
		entry, err := part(data, "a bundle entry", at, 24)
		if err != nil {
			return nil, err
		}
		name, err := part(data, "a target's name", at+24, le.Uint64(entry[16:]))
		if err != nil {
			return nil, err
		}
		code, err := part(data, "the image for "+string(name), le.Uint64(entry), le.Uint64(entry[8:]))
		if err != nil {
			return nil, err
		}
		all, at = append(all, packed{code: code}), at+24+uint64(len(name))
	}
	return unpack(all)
}
