// Package devcode reads device code that Sickle did not compile. It tells the
// format, checks the framing, which drivers take on trust, lists the kernels as
// far as the format describes them, and picks the images that suit a device.
package devcode

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/abi/image"
	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/target/spirv"
)

// Image is code that a driver can load.
type Image struct {
	Format  plugin.Format
	Code    []byte
	Arch    string // empty if it runs on any, or the driver picks
	Options []string
	Kernels []plugin.KernelInfo // nil if only the driver can tell
	// Err says why an image of a container cannot be loaded. Only Kernels is then of use.
	Err error
	Properties
}

func (m Image) String() string {
	if m.Err != nil {
		return "a broken image"
	}
	if m.Arch == "" {
		return m.Format.String()
	}
	return fmt.Sprintf("%v for %s", m.Format, m.Arch)
}

const zstdMagic, bitcodeMagic = "\x28\xb5\x2f\xfd", "BC\xc0\xde"

var errUnknownFormat = errors.New("the code is in no format that Sickle knows")

// Read returns the images in a file. They share its memory.
func Read(data []byte) ([]Image, error) {
	switch {
	case bytes.HasPrefix(data, []byte(image.Magic)):
		return readContainer(data)
	case bytes.HasPrefix(data, []byte(bundleMagic)):
		return readBundle(data)
	}
	m, err := ReadImage(data)
	if err != nil {
		return nil, err
	}
	return []Image{m}, nil
}

// ReadImage is Read for a file that is a single image.
func ReadImage(data []byte) (Image, error) {
	switch {
	case spirv.IsModule(data):
		return readSPIRV(data)
	case bytes.HasPrefix(data, []byte(elf.ELFMAG)):
		return readELF(data)
	case bytes.HasPrefix(data, []byte(zstdMagic)):
		return Image{}, errors.New("the code is compressed: build it without --offload-compress")
	case bytes.HasPrefix(data, []byte(fatbinMagic)):
		return readFatbin(data)
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		return Image{}, errors.New("the code is UTF-16 text: save it as UTF-8")
	case len(data) == 0:
		return Image{}, errors.New("the code is empty")
	}
	text := bytes.TrimRight(bytes.TrimPrefix(data, []byte("\uFEFF")), "\x00")
	if len(text) == 0 || bytes.IndexByte(text, 0) >= 0 {
		return Image{}, errUnknownFormat
	}
	if m, isPTX, err := readPTX(text); isPTX {
		return m, err
	}
	return Image{Format: plugin.Source, Code: text}, nil
}

func readSPIRV(data []byte) (Image, error) {
	entries, err := spirv.Read(data)
	m := Image{Format: plugin.SPIRV, Code: data, Kernels: []plugin.KernelInfo{}}
	for _, e := range entries {
		k := plugin.KernelInfo{Name: e.Name, Params: []plugin.Param{}, GroupSize: e.GroupSize}
		for _, p := range e.Params {
			k.Params = append(k.Params, plugin.Param{Kind: spirvKinds[p.Kind], Bytes: p.Bytes})
		}
		m.Kernels = append(m.Kernels, k)
	}
	return m, err
}

var spirvKinds = [...]plugin.ArgKind{spirv.Value: plugin.ValueArg, spirv.GlobalPointer: plugin.AddressArg,
	spirv.LocalPointer: plugin.LocalArg}

// packed is an image as a container or a descriptor lists it.
type packed struct {
	code                        []byte
	triple                      string
	names                       []string
	compileOptions, linkOptions string
	properties                  Properties
	err                         error // in how it is listed
}

// aheadOfTime are the triples of Intel's machine code, which may be in one of several wrappings.
var aheadOfTime = map[string]plugin.Format{"spir64_gen": plugin.IntelGPUBinary, "spir64_x86_64": plugin.IntelCPUBinary}

// read goes by the image's own bytes, since writers disagree on the numbers for formats.
// It gives errUnknownFormat for what no driver takes, such as bitcode.
func (p *packed) read() (Image, error) {
	if p.err != nil {
		return Image{}, p.err
	}
	if len(p.code) == 0 {
		return Image{}, errUnknownFormat
	}
	m, err := ReadImage(p.code)
	if !errors.Is(err, errUnknownFormat) && (err != nil || m.Format != plugin.Source) {
		return m, err
	}
	architecture, _, _ := strings.Cut(p.triple, "-")
	if format, ok := aheadOfTime[architecture]; ok {
		return Image{Format: format, Code: p.code}, nil
	}
	return Image{}, errUnknownFormat
}

// unpack keeps the images that are broken, so that each fails only its own kernels. It fails if all are.
func unpack(all []packed) (images []Image, err error) {
	var sound int
	var failure error
	for i, p := range all {
		m, err := p.read()
		if errors.Is(err, errUnknownFormat) && (p.names == nil || bytes.HasPrefix(p.code, []byte(bitcodeMagic))) {
			continue
		}
		if err != nil {
			m = Image{Err: fmt.Errorf("image %d: %w", i, err)}
			failure = cmp.Or(failure, m.Err)
		} else {
			sound++
		}
		// DPC++'s own runtime takes those for tuning, and drivers refuse them.
		isTuning := func(option string) bool { return strings.HasPrefix(option, "-ftarget-") }
		m.Options = slices.DeleteFunc(strings.Fields(p.compileOptions+" "+p.linkOptions), isTuning)
		m.Properties = p.properties
		if m.Kernels == nil {
			for _, name := range p.names {
				m.Kernels = append(m.Kernels, plugin.KernelInfo{Name: name})
			}
		}
		images = append(images, m)
	}
	if sound == 0 {
		return nil, cmp.Or(failure, fmt.Errorf("none of the %d images is in a format that a driver takes", len(all)))
	}
	return images, nil
}

func readContainer(data []byte) ([]Image, error) {
	images, err := image.Read(string(data))
	if err != nil {
		return nil, err
	}
	var all []packed
	for _, m := range images {
		all = append(all, packed{code: []byte(m.Data), triple: m.Get(image.KeyTriple), names: m.Symbols(),
			compileOptions: m.Get(image.KeyCompileOpts), linkOptions: m.Get(image.KeyLinkOpts)})
	}
	return unpack(all)
}

// Usable returns the images that a device can run, best first: by the order of
// its formats, and then the newest architecture. Broken ones, which might be for any device, come last.
func Usable(images []Image, formats []plugin.Format, arch string) []Image {
	broken := slices.DeleteFunc(slices.Clone(images), func(m Image) bool { return m.Err == nil })
	images = slices.DeleteFunc(slices.Clone(images), func(m Image) bool {
		return m.Err != nil || !slices.Contains(formats, m.Format) || !m.runsOn(arch)
	})
	slices.SortStableFunc(images, func(a, b Image) int {
		smA, _ := parseSM(a.Arch)
		smB, _ := parseSM(b.Arch)
		return cmp.Or(slices.Index(formats, a.Format)-slices.Index(formats, b.Format),
			smB-smA, b.specificity()-a.specificity())
	})
	return append(images, broken...)
}

// specificity is larger for code that was built for fewer devices.
func (m Image) specificity() int {
	if strings.HasSuffix(m.Arch, "-generic") {
		return 0
	}
	return len(m.Arch) // a suffix or a feature narrows it
}

func (m Image) runsOn(arch string) bool {
	switch {
	case m.Arch == "":
		return true
	case m.Format == plugin.CodeObject:
		return runsOnAMD(m.Arch, arch)
	}
	return runsOnNVIDIA(m.Format, m.Arch, arch)
}

// part returns n bytes at an offset, or an error that names them.
func part(data []byte, what string, offset, n uint64) ([]byte, error) {
	if size := uint64(len(data)); offset > size || n > size-offset {
		return nil, fmt.Errorf("truncated or corrupt: %s takes %d bytes at offset %d of %d", what, n, offset, size)
	}
	return data[offset : offset+n], nil
}
