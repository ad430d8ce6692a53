package trace

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestFileIsAlwaysWholeAndSumsUp(t *testing.T) {
	name := filepath.Join(t.TempDir(), "trace.json")
	f, err := create(name)
	if err != nil {
		t.Fatal(err)
	}
	defer f.out.Close()
	read := func() []byte {
		data, err := os.ReadFile(name)
		if err != nil || !json.Valid(data) {
			t.Fatalf("%v in %s", err, data)
		}
		return data
	}
	read()
	track := f.newTrack("emu")
	add := func(s Span) {
		s.Start = time.Now()
		track.Add(s)
		read()
	}
	const kernel, source = `main."step"`, "/src/main.go:7"
	add(Span{Kind: Compile, Kernel: kernel, Source: source, Length: 20 * time.Millisecond})
	add(Span{Kind: ToDevice, Bytes: 4096, Address: 16, Length: time.Microsecond})
	for range 4 {
		add(Span{Kind: ToDevice, Kernel: kernel, Source: source, Bytes: 1 << 20, Address: 8, Ordinary: true, Length: time.Millisecond})
		add(Span{Kind: ToHost, Kernel: kernel, Source: source, Bytes: 1 << 20, Address: 1 << 30, Ordinary: true, Length: time.Millisecond})
		add(Span{Kind: Kernel, Kernel: kernel, Source: source, Length: 250 * time.Microsecond})
	}

	var got strings.Builder
	if err := Summarise(&got, bytes.NewReader(read())); err != nil {
		t.Fatal(err)
	}
	want := `launches total each compile copy to device to host kernel
		4 1ms 250µs 20ms 8ms 4 MiB 4 MiB main."step" (main.go:7)
		0 - - - 1µs 4 KiB - (buffers, Copy and Fill)
		These slices were copied again and again. A sickle.Buffer would keep them on the device:
		2 slices of 1 MiB used at main.go:7: 4 times to the device and 4 back, in 8ms`
	if diff := cmp.Diff(strings.Fields(want), strings.Fields(got.String())); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestRowsGoByNameOrCallSite(t *testing.T) {
	name := filepath.Join(t.TempDir(), "trace.json")
	f, err := create(name)
	if err != nil {
		t.Fatal(err)
	}
	defer f.out.Close()
	track := f.newTrack("emu")
	for i, site := range []Site{
		{Call: "/a.go:1"}, {Call: "/a.go:2"}, {Call: "/a.go:3", Name: "step"}, {Call: "/a.go:4", Name: "step"},
		{Call: "/a.go:5", Algorithm: "algo.Sum"},
	} {
		track.Add(Span{Kind: Kernel, Kernel: "f", Site: &site, Length: time.Duration(9-i) * time.Second})
	}
	for range 3 {
		track.Add(Span{Kind: ToDevice, Kernel: "f", Site: &Site{Call: "/a.go:1"}, Bytes: 2048, Ordinary: true, Structure: true})
	}
	data, err := os.ReadFile(name)
	var got strings.Builder
	if err := errors.Join(err, Summarise(&got, bytes.NewReader(data))); err != nil {
		t.Fatal(err)
	}
	want := `launches total each compile copy to device to host kernel
		2 13s 6.5s - - - - step
		1 9s 9s - - 6 KiB - f (a.go:1)
		1 8s 8s - - - - f (a.go:2)
		1 5s 5s - - - - algo.Sum (a.go:5)
		These structures were sent again and again. sickle.NewDeepBuffer would keep them on the device:
		2 KiB used at a.go:1: 3 times to the device and 0 back, in -`
	if diff := cmp.Diff(strings.Fields(want), strings.Fields(got.String())); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestEachRankHasItsOwnFile(t *testing.T) {
	for _, name := range rankVariables {
		t.Setenv(name, "")
	}
	for _, c := range []struct{ variable, rank, want string }{
		{"SLURM_PROCID", "", "run.1/trace.json"},
		{"SLURM_PROCID", "3", "run.1/trace.3.json"},
		{"PMI_RANK", "0", "run.1/trace.json"},
		{"OMPI_COMM_WORLD_RANK", "12", "run.1/trace.12.json"},
	} {
		t.Setenv(c.variable, c.rank)
		if got := OwnFile("run.1/trace.json"); got != c.want {
			t.Errorf("with %s=%s: got %s, want %s", c.variable, c.rank, got, c.want)
		}
	}
}
