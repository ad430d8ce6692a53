// Package image reads and writes LLVM's OffloadBinary container, which holds
// device code and a table of strings about it.
package image

import (
	"fmt"
	"strings"
)

// Magic starts every container.
const Magic = "\x10\xff\x10\xad"

// Sizes of the container's records, which are little-endian.
const (
	headerBytes   = 32
	entryBytes    = 40
	stringBytesV1 = 16
	stringBytesV2 = 24
	alignment     = 8
)

// Image is one piece of device code.
type Image struct {
	Format  Format
	Kind    Kind
	Flags   uint32
	Strings []String
	Data    string
}

// String is an entry of an image's table.
type String struct{ Key, Value string }

// The keys that LLVM's tools use, and then Sickle's own.
const (
	KeyTriple      = "triple"
	KeyArch        = "arch"
	KeySymbols     = "symbols"
	KeyCompileOpts = "compile-opts"
	KeyLinkOpts    = "link-opts"

	KeyFeatures    = "sickle.features"     // the optional features that the code needs, with commas between
	KeyID          = "sickle.id"           // a function's ID, in hexadecimal
	KeyIRVersion   = "sickle.ir-version"   // only an image of Sickle's IR has it
	KeyEmitVersion = "sickle.emit-version" // only an emitted kernel has it, and the keys below
	KeyParams      = "sickle.params"       // a kernel's parameters, each as name:type, with spaces between
	KeyCaptures    = "sickle.captures"     // a kernel's captured variables, each as name@offset, with spaces between
	KeyConstants   = "sickle.constants"    // the bytes of a kernel's tables and strings, in hexadecimal
	KeyGroupSize   = "sickle.group-size"   // the group size that a kernel requires, as x,y,z
)

// Get returns the value of a key, or "".
func (m *Image) Get(key string) string {
	for _, s := range m.Strings {
		if s.Key == key {
			return s.Value
		}
	}
	return ""
}

// Symbols lists the names of the image's kernels. LLVM has written them both
// with NULs between and after a table of their offsets.
func (m *Image) Symbols() []string {
	value := m.Get(KeySymbols)
	if len(value) >= 4 {
		table := 4 + 8*uint64(u32(value))
		if table <= uint64(len(value)) && (table == 4 || uint64(u32(value[4:])) == table) {
			value = value[table:]
		}
	}
	return strings.FieldsFunc(value, func(r rune) bool { return r == 0 })
}

// Format is what an image's bytes are. LLVM calls it the image kind.
type Format uint16

const (
	FormatNone Format = iota
	Object
	Bitcode
	Cubin
	Fatbinary
	PTX
	SPIRV
)

var formats = []struct{ name, ext string }{
	{"none", ".bin"}, {"object", ".o"}, {"bitcode", ".bc"}, {"cubin", ".cubin"},
	{"fatbinary", ".fatbin"}, {"ptx", ".ptx"}, {"spirv", ".spv"},
}

// FormatName returns the name of the image's format, and the extension of a file that holds it.
func (m *Image) FormatName() (name, ext string) {
	switch {
	case m.Get(KeyIRVersion) != "":
		return "sickle-ir", ".sir"
	case int(m.Format) < len(formats):
		return formats[m.Format].name, formats[m.Format].ext
	}
	return fmt.Sprintf("format(%d)", m.Format), ".bin"
}

// Kind is the programming model that made an image. LLVM calls it the offload kind.
type Kind uint16

const (
	KindNone Kind = 0
	OpenMP   Kind = 1
	CUDA     Kind = 2
	oldHIP   Kind = 3 // before the kinds became bits
	HIP      Kind = 4
	SYCL     Kind = 8
)

func (k Kind) String() string {
	if name, ok := map[Kind]string{KindNone: "none", OpenMP: "openmp", CUDA: "cuda", HIP: "hip", SYCL: "sycl"}[k]; ok {
		return name
	}
	return fmt.Sprintf("kind(%d)", uint16(k))
}
