package clike

import (
	"regexp"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/target"
	"github.com/sickle/sickle/internal/test/irtest"
	"github.com/sickle/sickle/internal/test/plugintest"
)

// The plugins' tests compile and run this package's output.

func targets() []*target.Target {
	return []*target.Target{HIP(1), HIP(64), OpenCL(OpenCLOptions{}), OpenCL(OpenCLOptions{Arena: true, SM: 70}),
		OpenCL(OpenCLOptions{SM: 90})}
}

func TestEveryTemplateIsFilledIn(t *testing.T) {
	for _, to := range targets() {
		for _, kernel := range plugintest.Kernels(to) {
			source, err := to.Emit(kernel)
			if bad := regexp.MustCompile(`.*(\$|%!|\(\) *\().*`).Find(source); err != nil || bad != nil {
				t.Errorf("%s: %s: %v %s", to.Name, kernel.Name, err, bad)
			}
		}
	}
}

func TestUsersNamesStayOut(t *testing.T) {
	for _, to := range targets() {
		kernel := irtest.Parse(t, `func "a(){} //\n#error é" (vp:ptr "secret */ int") () kernel 1 1 1 @ "secret.go" 1 1 "secret" {
		b0:
			store vp f32(1) cell=f32 space=global @ "secret.go" 2 1 "secret"
			return
		}`)
		source, err := to.Emit(kernel)
		if text := string(source); err != nil || strings.Contains(text, "secret") || !strings.Contains(text,
			"void go_a_________error___(u64 v0") {
			t.Errorf("%s: %v\n%s", to.Name, err, text)
		}
	}
}

func TestMissingOpIsAnError(t *testing.T) {
	kernel := irtest.Parse(t, `func "k" (vx:i32) () kernel 1 1 1 {
	b0:
		vy:i32 = shuffle vx vx @ "k.go" 7 2 "k"
		return
	}`)
	if _, err := OpenCL(OpenCLOptions{}).Emit(kernel); err == nil || err.Error() != "k.go:7:2: this target has no shuffle" {
		t.Errorf("got %v", err)
	}
}

// Any global address may be the host's memory, where an AMD GPU would drop these updates.
func TestHIPUpdatesGlobalMemoryAsTheBusCan(t *testing.T) {
	lost := regexp.MustCompile(`__hip_atomic_fetch_(and|or|min|max)\(\(GLOBAL.*|__hip_atomic_fetch_add\(\(GLOBAL f.*`)
	to, swaps := HIP(64), 0
	for _, kernel := range plugintest.Kernels(to) {
		source, err := to.Emit(kernel)
		if line := lost.Find(source); err != nil || line != nil {
			t.Errorf("%s: %v %s", kernel.Name, err, line)
		}
		swaps += strings.Count(string(source), "__hip_atomic_compare_exchange_strong((GLOBAL")
	}
	if swaps == 0 {
		t.Error("no kernel updates global memory")
	}
}
