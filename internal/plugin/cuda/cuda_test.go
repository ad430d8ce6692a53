package cuda

import (
	"strings"
	"sync"
	"testing"

	"github.com/sickle/sickle/internal/plugin"
	"github.com/sickle/sickle/internal/test/plugintest"
)

var (
	_ plugin.Interop       = (*device)(nil)
	_ plugin.InteropStream = (*stream)(nil)
)

var devices = sync.OnceValues(open)

func firstGPU(t testing.TB) plugin.Device {
	all, err := devices()
	if err != nil && (loadDriver() != nil || call(cu.init, 0) != nil) {
		t.Skip("no NVIDIA GPU:", err)
	} else if err != nil {
		t.Fatal(err)
	}
	return all[0]
}

func TestPlugin(t *testing.T) { plugintest.Run(t, firstGPU(t)) }

const emptyKernel = ".version 6.0\n.target sm_70\n.address_size 64\n.visible .entry empty() { ret; }\n"

func TestLoadErrorHoldsTheLog(t *testing.T) {
	_, err := firstGPU(t).Load([]byte(strings.Replace(emptyKernel, "ret", "nonsense", 1)), plugin.Signature{Name: "empty"})
	if err == nil || !strings.Contains(err.Error(), "line 4") {
		t.Errorf("got %v, want the line of the mistake", err)
	}
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

func BenchmarkLaunch(b *testing.B) {
	d, one := firstGPU(b), [3]int{1, 1, 1}
	k := must(d.Load(must(d.Build([]byte(emptyKernel))), plugin.Signature{Name: "empty", GroupSize: one}))
	s, l := must(d.NewStream()), &plugin.Launch{Groups: one}
	for name, waits := range map[string]bool{"queued": false, "awaited": true} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				err := s.Launch(k, l)
				if err == nil && waits {
					e := must(s.Record(false))
					err = e.Wait()
					e.Release()
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
