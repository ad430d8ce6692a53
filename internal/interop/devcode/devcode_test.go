package devcode

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/plugin/sys/dynlib"
	"github.com/sickle/sickle/internal/test/testenv"
)

// made runs a tool, in whose arguments OUT stands for a file, and returns that file.
func made(t *testing.T, tool string, args ...string) string {
	path := filepath.Join(t.TempDir(), "out")
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], "OUT", path)
	}
	testenv.Run(t, testenv.Command(t, tool, args...))
	return path
}

func cubin(t *testing.T, arch string) string {
	return made(t, "ptxas", "-arch="+arch, "-o", "OUT", "testdata/kernels.ptx")
}

func codeObject(t *testing.T) string {
	return made(t, "llc-22", "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-mattr=-xnack", "-filetype=obj", "-o", "OUT", "testdata/kernels.ll")
}

func bundle(code []byte) []byte {
	const host, device = "host-x86_64-unknown-linux-gnu", "hipv4-amdgcn-amd-amdhsa--gfx90a"
	b := le.AppendUint64([]byte(bundleMagic), 2)
	for name, size := range map[string]int{host: 0, device: len(code)} {
		b = append(le.AppendUint64(le.AppendUint64(le.AppendUint64(b, 4096), uint64(size)), uint64(len(name))), name...)
	}
	return slices.Concat(b, make([]byte, 4096-len(b)), code)
}

func TestFilesOfRealTools(t *testing.T) {
	for name, file := range map[string]func(*testing.T) []byte{
		"PTX for sm_70":    func(t *testing.T) []byte { return testenv.Read(t, "testdata/kernels.ptx") },
		"cubin for sm_75":  func(t *testing.T) []byte { return testenv.Read(t, cubin(t, "sm_75")) },
		"cubin for sm_120": func(t *testing.T) []byte { return testenv.Read(t, cubin(t, "sm_120")) },
		"fatbin": func(t *testing.T) []byte {
			return testenv.Read(t, made(t, "fatbinary", "-64", "--create=OUT", "--image3=kind=ptx,sm=70,file=testdata/kernels.ptx", "--image3=kind=elf,sm=90,file="+cubin(t, "sm_90")))
		},
		"AMD code object for gfx90a:xnack-":          func(t *testing.T) []byte { return testenv.Read(t, codeObject(t)) },
		"AMD code object for gfx90a:xnack-, bundled": func(t *testing.T) []byte { return bundle(testenv.Read(t, codeObject(t))) },
	} {
		t.Run(name, func(t *testing.T) {
			data := file(t)
			images, err := Read(data)
			if err != nil || len(images) != 1 || images[0].String() != strings.TrimSuffix(name, ", bundled") {
				t.Fatalf("got %v, %v", images, err)
			}
			kernels := images[0].Kernels
			slices.SortFunc(kernels, func(a, b plugin.KernelInfo) int { return strings.Compare(a.Name, b.Name) })
			const want = "[{mixed [{0 1} {0 32} {0 8}] [8 4 1] 0} {none [] [0 0 0] 0} {wide [{0 5000} {0 4}] [0 0 0] 0}]"
			if got := fmt.Sprint(kernels); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
			if images[0].Format == plugin.PTX {
				return
			}
			for n := 32; n < len(data); n += 61 {
				if _, err := Read(data[:n:n]); err == nil {
					t.Fatalf("the first %d of %d bytes pass for the whole", n, len(data))
				}
			}
			for i := 32; i < len(data); i += 23 {
				data[i] ^= 0xff
				Read(data) // it must not panic
				data[i] ^= 0xff
			}
		})
	}
}

func TestBadFiles(t *testing.T) {
	for code, words := range map[string]string{
		"": "empty", "\xff\xfek\x00": "UTF-16", "BC\xc0\xde\x00x": "no format", "\x7fELF": "ELF", ".version 7.0\n": ".target",
		".version 7.0 .target sm_80 .entry k() {": "offset 39", fatbinMagic: "offset 0", bundleMagic + "\xff\xff\xff\xff\xff\xff\xff\xff": "offset 32",
	} {
		if _, err := Read([]byte(code)); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%q: got %v, want %q", code, err, words)
		}
	}
}

func TestUsable(t *testing.T) {
	var images []Image
	for format, archs := range [...]string{
		plugin.PTX: "sm_70 sm_90 sm_90a sm_100f", plugin.Cubin: "sm_75 sm_80 sm_86 sm_89", plugin.SPIRV: "",
		plugin.CodeObject: "gfx90a gfx90a:xnack+ gfx90a:xnack- gfx1100 gfx11-generic",
	} {
		for arch := range strings.FieldsSeq(archs) {
			images = append(images, Image{Format: plugin.Format(format), Arch: arch})
		}
	}
	for device, want := range map[string]string{
		"sm_86": "sm_86 sm_80 sm_70", "sm_90": "sm_90a sm_90 sm_70", "sm_103": "sm_100f sm_90 sm_70", "sm_120": "sm_90 sm_70",
		"gfx90a:sramecc+:xnack-": "gfx90a:xnack- gfx90a", "gfx1100": "gfx1100 gfx11-generic", "gfx942": "",
	} {
		formats := []plugin.Format{plugin.Cubin, plugin.PTX}
		if strings.HasPrefix(device, "gfx") {
			formats = []plugin.Format{plugin.CodeObject}
		}
		var got []string
		for _, m := range Usable(images, formats, device) {
			got = append(got, m.Arch)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", device, got, want)
		}
	}
}

// TestSYCLDescriptor reads a descriptor that C laid out.
func TestSYCLDescriptor(t *testing.T) {
	lib, err := dynlib.Open(made(t, "gcc", "-shared", "-fPIC", "-o", "OUT", "testdata/descriptor.c"))
	if err != nil {
		t.Fatal(err)
	}
	descriptor := dynlib.Pointer(lib.Proc("descriptor").Addr)
	images, err := ReadSYCL(descriptor)
	if err != nil || len(images) != 2 {
		t.Fatalf("got %v, %v", images, err)
	}
	const want = "fatbin [-O2 -g -link] [{first [] [0 0 0] 0} {second [] [0 0 0] 0}] PTX for sm_80 []"
	if got := fmt.Sprint(images[0], images[0].Options, images[0].Kernels, images[1], images[1].Options); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	other := *(*syclDescriptor)(descriptor)
	other.version = 2
	_, err = ReadSYCL(unsafe.Pointer(&other))
	testenv.ErrorSays(t, err, "version 2")
}

func FuzzRead(f *testing.F) {
	f.Add(testenv.Read(f, "testdata/kernels.ptx"))
	f.Add(bundle([]byte(fatbinMagic + "\x01\x00\x10\x00\x00\x00\x00\x00\x00\x00\x00\x00")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if images, err := Read(data); (err == nil) == (len(images) == 0) {
			t.Errorf("got %v, %v", images, err)
		}
	})
}
