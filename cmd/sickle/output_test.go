package main

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/abi/image"
	"github.com/sickle/sickle/internal/test/conformance"
	"github.com/sickle/sickle/internal/test/drivertest"
	"github.com/sickle/sickle/internal/test/testenv"
	"github.com/sickle/sickle/native"
)

// version1 holds what the first release emitted. Its containers must never be written again.
const version1 = "testdata/emit-v1"

// containers returns version 1's container for a target, and today's of the same source.
func containers(t *testing.T, target string) (then, now []byte) {
	dir := t.TempDir()
	out, err := exec.Command("sickle", "emit", "-container", "-target="+target, "-o", dir, "./"+version1).CombinedOutput()
	if err != nil || len(out) > 0 {
		t.Fatalf("%v\n%s", err, out)
	}
	return testenv.Read(t, filepath.Join(version1, target+".bin")), testenv.Read(t, filepath.Join(dir, containerName))
}

func readImages(t *testing.T, container []byte) []image.Image {
	images, err := image.Read(string(container))
	conformance.Must(t, err)
	conformance.Equal(t, len(images), 2)
	return images
}

// A host that was written for version 1 must know every key and parameter that it is given.
func TestEmitKeepsToVersion1(t *testing.T) {
	for target, stamp := range map[string]string{"ptx": "// sickle.emit-version: \"1\"\n", "spirv": "\x01\x00\x00\x00"} {
		thenData, nowData := containers(t, target)
		for i, now := range readImages(t, nowData) {
			then := readImages(t, thenData)[i]
			for _, s := range then.Strings {
				got := now.Get(s.Key)
				if s.Key == image.KeyParams {
					for param := range strings.FieldsSeq(got) {
						if !slices.Contains(strings.Fields(s.Value), param) {
							t.Errorf("%s: %s has the new parameter %s", target, now.Symbols(), param)
						}
					}
				} else if got != s.Value && s.Key != image.KeyConstants && s.Key != image.KeyGroupSize {
					t.Errorf("%s: %s was %q, and is %q", target, s.Key, s.Value, got)
				}
			}
			if at := strings.Index(now.Data, stamp); at < 0 || at != strings.Index(then.Data, stamp) {
				t.Errorf("%s: the code has no version: %.40q", target, now.Data)
			}
		}
	}
}

// This host knows only what docs/interop.md says.
func TestAnotherHostLaunchesEmittedKernels(t *testing.T) {
	launchBoth := func(t *testing.T, backend, target string) {
		q, err := sickle.NewQueue(sickle.On(backend))
		conformance.Must(t, err)
		defer q.Close()
		then, now := containers(t, target)
		launchVersion1(t, q, then)
		launchVersion1(t, q, now)
	}
	t.Run("spirv", func(t *testing.T) {
		drivertest.Under(t, "pocl", func(t *testing.T) { launchBoth(t, "opencl", "spirv") })
	})
	t.Run("ptx", func(t *testing.T) {
		if !slices.ContainsFunc(sickle.Devices(), func(d *sickle.Device) bool { return d.ID() == "cuda:0" }) {
			t.Skip("no NVIDIA GPU")
		}
		launchBoth(t, "cuda", "ptx")
	})
}

func launchVersion1(t *testing.T, q *sickle.Queue, container []byte) {
	module, err := native.Load(q.Device(), container)
	conformance.Must(t, err)
	defer module.Close()
	images := readImages(t, container)
	find := func(name string) image.Image {
		return images[slices.IndexFunc(images, func(m image.Image) bool { return strings.Contains(m.Symbols()[0], name) })]
	}

	const width, height, divisor, bias = 40, 9, 7, 1000
	const multiplier = 1<<64*(8-divisor)/divisor + 1 // 8 is the next power of two
	cells := shared[int32](t, q, width*height)
	fill := func(rows int) []byte {
		return launchEmitted(t, q, module, find("Fill"), [2]int{width, rows}, map[string]native.Arg{
			"count.x": native.Value(width), "count.y": native.Value(rows),
			"body+24.pointerptr":               address(cells), // any but nil
			"body+24.pointerptr.i64":           native.Value(width),
			"body+24.pointerptr+8.elementsptr": address(cells),
			"body+24.pointerptr+16.leni64":     native.Value(len(cells)),
			"body+32.i64":                      native.Value(divisor),
			"body+32.i64/m":                    native.Value(uint64(multiplier)),
			"body+32.i64/sh1":                  native.Value(int32(1)),
			"body+32.i64/sh2":                  native.Value(int32(2)),
			"&github.com/sickle/sickle/cmd/sickle/testdata/emit-v1.Bias.i32": native.Value(int32(bias)),
		})
	}
	conformance.Equal(t, fill(height), make([]byte, recordBytes))
	conformance.Equal(t, cells, conformance.Table(len(cells), func(i int) int32 {
		x, y := i%width, i/width
		return int32((x+y)/divisor) + int32("sickle"[x%6]) + bias
	}))
	record := fill(height + 1)
	if row := binary.LittleEndian.Uint64(record[16:]); !bytes.HasPrefix(record, []byte{ticket}) || row != height {
		t.Errorf("a row too many leaves the record %x", record[:32])
	}

	s := shared[float32](t, q, 16)
	for i := range s {
		s[i] = float32(i)
	}
	launchEmitted(t, q, module, find("Reverse"), [2]int{len(s), 1}, map[string]native.Arg{
		"local:body+24.opaqueptr": native.Value(0), "body+32.i64": native.Value(8),
		"body+40.f32":         native.Value(float32(2)),
		"body+48.elementsptr": address(s), "body+56.leni64": native.Value(len(s)),
	})
	conformance.Equal(t, s, conformance.Table(16, func(i int) float32 { return float32(2 * (i ^ 7)) }))
}

func shared[T any](t *testing.T, q *sickle.Queue, n int) []T {
	s, err := sickle.Alloc[T](q, sickle.SharedMemory, n)
	conformance.Must(t, cmp.Or(err, q.Wait()))
	return s
}

func address[T any](s []T) native.Arg { return native.Value(uintptr(unsafe.Pointer(&s[0]))) }

const ticket, recordBytes = 5, 512

// launchEmitted launches enough groups for the items, and returns the record of a panic.
func launchEmitted(t *testing.T, q *sickle.Queue, module *native.Module, m image.Image, items [2]int, values map[string]native.Arg) (record []byte) {
	record = shared[byte](t, q, recordBytes)
	constants := shared[byte](t, q, 1+len(m.Get(image.KeyConstants)))
	_, err := hex.Decode(constants, []byte(m.Get(image.KeyConstants)))
	conformance.Must(t, err)
	values["constants"], values["ticket"] = address(constants), native.Value(int32(ticket))
	values["claim"], values["record"] = address(shared[int32](t, q, 1)), address(record)
	var args []native.Arg
	for param := range strings.FieldsSeq(m.Get(image.KeyParams)) {
		name := param[:strings.LastIndex(param, ":")]
		arg, known := values[name]
		if strings.HasPrefix(name, "offset.") || strings.HasPrefix(name, "firstgroup.") {
			arg = native.Value(0)
		} else if !known {
			t.Fatal("unknown parameter", name)
		}
		args = append(args, arg)
	}
	if strings.Contains(m.Get(image.KeyParams), "local:") {
		if m.Format == image.PTX {
			args = append(args, native.DynamicShared[float32](8))
		} else {
			args = append(args, native.Local[float32](8))
		}
	}
	var x, y, z int
	_, err = fmt.Sscanf(m.Get(image.KeyGroupSize), "%d,%d,%d", &x, &y, &z)
	conformance.Must(t, err)
	k, err := module.Kernel(m.Symbols()[0])
	conformance.Must(t, err)
	conformance.Must(t, k.Launch(q, sickle.Size((items[0]+x-1)/x, (items[1]+y-1)/y), sickle.Size(x, y, z), args))
	conformance.Must(t, q.Wait())
	return record
}
