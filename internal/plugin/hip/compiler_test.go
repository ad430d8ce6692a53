package hip

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestWindowsTakesTheSDKsCompiler(t *testing.T) {
	sdk := filepath.Join(t.TempDir(), "ROCm [6]")
	in := func(name string) string { return filepath.Join(sdk, "bin", name) }
	if err := os.MkdirAll(in(""), 0o777); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"hiprtc0507.dll", "hiprtc0601.dll", "hiprtc0604.dll", "hiprtc-builtins0601.dll"} {
		if err := os.WriteFile(in(name), nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HIP_PATH", sdk)
	want := []string{"hiprtc0602.dll", in("hiprtc0601.dll"), in("hiprtc0507.dll"), in("hiprtc0604.dll")}
	if got := compilerNames(60_241_512, "windows"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
