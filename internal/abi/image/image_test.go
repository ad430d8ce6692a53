package image

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/test/testenv"
)

var samples = []Image{
	{Format: PTX, Kind: CUDA, Data: ".version 7.0\n", Strings: []String{
		{KeyTriple, "nvptx64-nvidia-cuda"}, {KeyArch, "sm_70"}, {KeySymbols, "go_main_f"}, {KeyCompileOpts, "-O3"}}},
	{Format: SPIRV, Kind: SYCL, Data: "\x03\x02\x23\x07\x00\x00\x01\x00", Strings: []String{
		{KeyTriple, "spirv64-unknown-unknown"}, {KeyArch, "generic"}}},
}

func pack(t testing.TB, images ...Image) string {
	var out []byte
	for _, m := range images {
		var err error
		if out, err = Append(out, &m); err != nil {
			t.Fatal(err)
		}
	}
	return string(out)
}

func words(xs ...uint64) (s string) {
	for _, x := range xs {
		s += string(binary.LittleEndian.AppendUint64(nil, x))
	}
	return s
}

// version2 is laid out field by field as LLVM's writer of version 2 does. It has
// two entries, a value that holds NULs, and no padding between the images.
var version2 = Magic + "\x02\x00\x00\x00" + words(224, 32, 2) +
	"\x06\x00\x08\x00\x00\x00\x00\x00" + words(112, 1, 208, 5) + // at 32
	"\x01\x00\x03\x00\x00\x00\x00\x00" + words(136, 1, 213, 4) + // at 72
	words(160, 173, 27) + words(168, 200, 6) + // at 112
	"symbols\x00arch\x00" + // at 160
	"\x02\x00\x00\x00\x14\x00\x00\x00\x03\x00\x00\x00\x18\x00\x00\x00\x02\x00\x00\x00add\x00mu\x00" + // at 173
	"gfx90a\x00\x00" + "firstnext" + strings.Repeat("\x00", 7) // at 200

func TestReadsBothVersionsInARow(t *testing.T) {
	got, err := Read(pack(t, samples[0]) + version2 + pack(t, samples[1]))
	if err != nil {
		t.Fatal(err)
	}
	want := []Image{samples[0],
		{Format: SPIRV, Kind: SYCL, Data: "first", Strings: []String{{KeySymbols, version2[173:200]}}},
		{Format: Object, Kind: HIP, Data: "next", Strings: []String{{KeyArch, "gfx90a"}}},
		samples[1]}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
	if names := got[1].Symbols(); !slices.Equal(names, []string{"add", "mu"}) {
		t.Errorf("a table of symbols gives %q", names)
	}
	names := (&Image{Strings: []String{{KeySymbols, "a\x00kernel\x00"}}}).Symbols()
	if !slices.Equal(names, []string{"a", "kernel"}) {
		t.Errorf("a list of symbols gives %q", names)
	}
}

func TestBadInputNamesItsOffset(t *testing.T) {
	for _, good := range []string{pack(t, samples[0]), version2} {
		for n := range len(good) {
			if _, err := Read(good[:n]); err == nil || !strings.Contains(err.Error(), "offset") {
				t.Fatalf("the first %d bytes give %v", n, err)
			}
		}
	}
	first := pack(t, samples[0])
	for at, want := range map[int]string{
		0: "0: no magic", 4: "4: version", 8: "8: its size", 16: "16: it has no room", 24: "16: it has no room",
		40: "40: it has no room", 48: "40: it has no room", 56: "56: it has no room", 64: "56: it has no room",
		112: "112: the string", 120: "120: it has no room", 128: "120: it has no room",
	} {
		bad := version2[:at] + words(1<<64-8) + version2[at+8:]
		if _, err := Read(bad); err == nil || !strings.Contains(err.Error(), "at offset "+want) {
			t.Errorf("a bad word at %d gives %v, want offset %s", at, err, want)
		}
	}
	if _, err := Read(first + "junk"); err == nil || !strings.Contains(err.Error(), "offset "+strconv.Itoa(len(first))+":") {
		t.Errorf("junk after %d bytes gives %v", len(first), err)
	}
}

func TestFindSkipsWhatOnlyLooksLikeAContainer(t *testing.T) {
	got, err := Find("x" + Magic + "junk" + pack(t, samples[0]) + Magic + pack(t, samples[1]) + Magic)
	if err != nil || !reflect.DeepEqual(got, samples) {
		t.Errorf("got %+v and the error %v, want %+v", got, err, samples)
	}
	if _, err := Find("x" + Magic); err == nil {
		t.Error("a file with no container is no error")
	}
}

func TestAppendRefusesNUL(t *testing.T) {
	if _, err := Append(nil, &Image{Strings: []String{{"k", "a\x00b"}}}); err == nil {
		t.Error("no error")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(pack(f, samples...))
	f.Add(version2)
	f.Add("\x7fELF\x02\x01\x01" + version2)
	f.Fuzz(func(t *testing.T, data string) {
		Find(data)
		images, err := Read(data)
		records := len(images)
		for _, m := range images {
			records += len(m.Strings)
			m.Symbols()
			m.FormatName()
			if again, err := Append(nil, &m); err == nil {
				if back, err := Read(string(again)); err != nil || !reflect.DeepEqual(back, []Image{m}) {
					t.Errorf("%+v reads back as %+v, %v", m, back, err)
				}
			}
		}
		if records > len(data)/8 || err != nil && !strings.Contains(err.Error(), "offset") {
			t.Errorf("%d bytes give %d records and %v", len(data), records, err)
		}
	})
}

// llvm runs one of LLVM's tools in dir.
func llvm(t *testing.T, dir, tool string, args ...string) string {
	t.Helper()
	cmd := testenv.Command(t, tool+"-22", args...)
	cmd.Dir = dir
	return string(testenv.Run(t, cmd))
}

func folder(t *testing.T, files map[string]string) (dir string, read func(string) string) {
	dir = t.TempDir()
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(data), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir, func(name string) string {
		return string(testenv.Read(t, filepath.Join(dir, name)))
	}
}

func TestLLVMReadsOurs(t *testing.T) {
	dir, read := folder(t, map[string]string{"ours.bin": pack(t, samples...)})
	listing := llvm(t, dir, "llvm-objdump", "--offloading", "ours.bin")
	for _, m := range samples {
		if triple := m.Get(KeyTriple); !strings.Contains(listing, triple) {
			t.Errorf("no %s in:\n%s", triple, listing)
		}
		llvm(t, dir, "llvm-offload-binary", "ours.bin", "--image=file=out,arch="+m.Get(KeyArch))
		if got := read("out"); got != m.Data {
			t.Errorf("extracted %q, want %q", got, m.Data)
		}
	}
}

func TestWeReadLLVMs(t *testing.T) {
	dir, read := folder(t, map[string]string{"a.s": samples[0].Data, "b.spv": samples[1].Data,
		"object.s": ".section .llvm.offloading,\"e\",@llvm_offloading\n.balign 8\n.incbin \"theirs.bin\"\n"})
	llvm(t, dir, "llvm-offload-binary", "-o", "theirs.bin",
		"--image=file=a.s,kind=cuda,triple=nvptx64-nvidia-cuda,arch=sm_70,symbols=go_main_f,compile-opts=-O3",
		"--image=file=b.spv,kind=sycl,triple=spirv64-unknown-unknown,arch=generic")
	llvm(t, dir, "llvm-mc", "-triple=x86_64-linux", "-filetype=obj", "-o", "object.o", "object.s")
	for _, name := range []string{"theirs.bin", "object.o"} {
		got, err := Find(read(name))
		if err != nil || len(got) != len(samples) {
			t.Fatalf("%s has %d images: %v", name, len(got), err)
		}
		for i, want := range samples {
			if got[i].Data != want.Data || got[i].Kind != want.Kind {
				t.Errorf("%s: image %d is %+v", name, i, got[i])
			}
			for _, s := range want.Strings {
				if value := got[i].Get(s.Key); value != s.Value {
					t.Errorf("%s: image %d has %s=%q", name, i, s.Key, value)
				}
			}
		}
		if got[0].Format != PTX {
			t.Errorf("%s: PTX has format %d", name, got[0].Format)
		}
	}
}
