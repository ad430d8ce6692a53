package main

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/mod/zip"

	"github.com/sickle/sickle/internal/build"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"sickle": main}) }

// TestScripts runs testdata/*.txtar. Those that recompile the library or the
// standard library run only when CI is set.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			proxy := "file://" + filepath.Join(env.WorkDir, "proxy")
			env.Vars = append(env.Vars, "SICKLE_DEVICE=emu", "SICKLE_CACHE=off", "CHECKOUT="+goSays("list", "-m", "-f={{.Dir}}"),
				"GOCACHE="+goSays("env", "GOCACHE"), "GOMODCACHE="+filepath.Join(env.WorkDir, ".modules"),
				"GOPROXY="+proxy+",file://"+filepath.Join(goSays("env", "GOMODCACHE"), "cache", "download"),
				"GOFLAGS=-modcacherw -buildvcs=false", "GOSUMDB=off", "GOTOOLCHAIN=local", "GOENV=off",
				"GOGC=400") // the builds then spend less on collecting garbage
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "ci" {
				return false, fmt.Errorf("unknown condition %s", name)
			}
			return os.Getenv("CI") != "", nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"use-checkout": useCheckout, "publish": publish, "windows-text": windowsText, "snapshot": snapshot, "await": await,
		},
	})
}

var answers sync.Map

// goSays returns what the go command prints in the checkout.
func goSays(args ...string) string {
	answer, _ := answers.LoadOrStore(strings.Join(args, " "), sync.OnceValue(func() string {
		out, err := exec.Command("go", args...).Output()
		if err != nil {
			panic(fmt.Sprintf("go %s: %v", args, err))
		}
		return strings.TrimSpace(string(out))
	}))
	return answer.(func() string)()
}

// checkoutGoMod is a go.mod that takes Sickle and its dependencies from where
// they already lie, so that the build cache has them.
func checkoutGoMod(name string) string {
	return fmt.Sprintf("module %s\n\ngo 1.26.0\n\n%s\n", name, goSays("list", "-m",
		`-f=require {{.Path}} {{or .Version "v0.0.0"}}{{"\n"}}replace {{.Path}} => {{printf "%q" .Dir}}`,
		build.Module, "github.com/ebitengine/purego", "github.com/google/go-cmp", "github.com/rogpeppe/go-internal",
		"golang.org/x/mod", "golang.org/x/sync", "golang.org/x/sys", "golang.org/x/tools"))
}

// use-checkout NAME writes go.mod.
func useCheckout(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs("go.mod"), []byte(checkoutGoMod(args[0])), 0o666))
}

// publish DIR PATH VERSION puts a module in the script's file proxy.
func publish(ts *testscript.TestScript, _ bool, args []string) {
	source, m := ts.MkAbs(args[0]), module.Version{Path: args[1], Version: args[2]}
	dir := filepath.Join(ts.Getenv("WORK"), "proxy", m.Path, "@v")
	ts.Check(os.MkdirAll(dir, 0o777))
	var archive strings.Builder
	ts.Check(zip.CreateFromDir(&archive, m, source))
	for name, text := range map[string]string{"list": m.Version, m.Version + ".zip": archive.String(),
		m.Version + ".info": fmt.Sprintf(`{"Version":%q}`, m.Version), m.Version + ".mod": ts.ReadFile(filepath.Join(source, "go.mod"))} {
		ts.Check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666))
	}
}

// windows-text FILE gives a file a byte-order mark and Windows line ends.
func windowsText(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte("\ufeff"+strings.ReplaceAll(ts.ReadFile(args[0]), "\n", "\r\n")), 0o666))
}

// snapshot DIR prints the names in a folder, and a hash of its files.
func snapshot(ts *testscript.TestScript, _ bool, args []string) {
	names, err1 := fs.Glob(os.DirFS(ts.MkAbs(args[0])), "*")
	hash, err2 := dirhash.HashDir(ts.MkAbs(args[0]), "", dirhash.Hash1)
	ts.Check(cmp.Or(err1, err2))
	fmt.Fprintln(ts.Stdout(), names, hash)
}

// await PATTERN waits until a file matches.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if names, _ := filepath.Glob(ts.MkAbs(args[0])); names != nil {
			return
		}
	}
	ts.Fatalf("no file matches %s", args[0])
}
