package main

import (
	"errors"
	"fmt"
	"go/format"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/test/kernelgen/gen"
)

const (
	sickleModule = "github.com/sickle/sickle"
	// This path lets the generated module import Sickle's internal packages.
	batchModule = sickleModule + "/internal/test/kernelgen/generated"
)

// errDisagrees is a program of kernels that ran and found a fault.
var errDisagrees = errors.New("kernelgen: some kernels failed")

// A workspace joins a module of generated source with the checkout.
type workspace struct {
	dir       string
	temporary bool
	flags     []string // of its programs
	arm64     bool     // they are for linux/arm64, and run under qemu
}

// newWorkspace uses a temporary directory if dir is empty.
func newWorkspace(dir string) (*workspace, error) {
	module, err := exec.Command("go", "list", "-m", "-f", "{{.GoVersion}} {{.Dir}}", sickleModule).Output()
	if err != nil {
		return nil, fmt.Errorf("finding the checkout of Sickle around this directory: %w", err)
	}
	version, checkout, _ := strings.Cut(strings.TrimSpace(string(module)), " ")
	w := &workspace{temporary: dir == ""}
	if w.temporary {
		w.dir, err = os.MkdirTemp("", "kernelgen")
	} else {
		w.dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, err
	}
	return w, errors.Join(
		w.write("go.mod", fmt.Sprintf("module %s\n\ngo %s\n", batchModule, version)),
		w.write("go.work", fmt.Sprintf("go %s\n\nuse .\nuse %q\n", version, checkout)))
}

func (w *workspace) close() error {
	if w.temporary {
		return os.RemoveAll(w.dir)
	}
	return nil
}

func (w *workspace) write(name, text string) error {
	path := filepath.Join(w.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o666)
}

// source returns a package of kernels.
func source(pkg string, kernels []named) (string, error) {
	var funcs, entries strings.Builder
	for _, k := range kernels {
		kernel := gen.Generate(k.name, k.Spec)
		fmt.Fprintln(&funcs, kernel.Func)
		fmt.Fprintf(&entries, "%s,\n", kernel.Entry)
	}
	text, err := format.Source(fmt.Appendf(nil, "package %s\n%s\n%svar Kernels = []batch.Kernel{\n%s}\n",
		pkg, gen.Imports, &funcs, &entries))
	return string(text), err
}

// build writes a stripped program that checks the kernels.
func (w *workspace) build(kernels []named, output string) error {
	const perPackage = 50 // packages compile side by side, and in little memory
	imports, lists := []string{fmt.Sprintf("%q", sickleModule+"/internal/test/kernelgen/batch")}, []string{}
	for part := range slices.Chunk(kernels, perPackage) {
		pkg := part[0].name
		text, err := source(pkg, part)
		if err == nil {
			err = w.write(filepath.Join(pkg, "kernels.go"), text)
		}
		if err != nil {
			return fmt.Errorf("package %s: %w", pkg, err)
		}
		imports, lists = append(imports, fmt.Sprintf("%q", batchModule+"/"+pkg)), append(lists, pkg+".Kernels")
	}
	err := w.write("main.go", fmt.Sprintf("package main\n\nimport (%s)\n\nfunc main() { batch.Main(%s) }\n",
		strings.Join(imports, "; "), strings.Join(lists, ", ")))
	if err != nil {
		return err
	}
	if output, err = filepath.Abs(output); err != nil {
		return err
	}
	run, flags := []string{"run"}, []string{"-ldflags=-s", "-gcflags=" + batchModule + "/...=-dwarf=false", "-o", output}
	if w.arm64 {
		run = append(run, "-exec=env GOOS=linux GOARCH=arm64 CGO_ENABLED=0")
		flags = append(flags, "-backends=cpu,emu") // a static program needs no libraries of arm64's
	}
	cmd := exec.Command("go", slices.Concat(run, []string{sickleModule + "/cmd/sickle", "build"}, flags, []string{"."})...)
	// Collecting garbage less often saves a quarter of the compilers' time.
	cmd.Dir, cmd.Env = w.dir, append(os.Environ(), "GOWORK="+filepath.Join(w.dir, "go.work"), "GOGC=400")
	if log, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building kernels: %w\n%s", err, log)
	}
	return nil
}

// run builds a program of the kernels and runs it.
func (w *workspace) run(kernels []named, out io.Writer, args ...string) error {
	program := filepath.Join(w.dir, "batch.exe")
	if err := w.build(kernels, program); err != nil {
		return err
	}
	cmd := exec.Command(program, slices.Concat(args, w.flags)...)
	if w.arm64 {
		cmd = exec.Command("qemu-aarch64", cmd.Args...)
	}
	cmd.Stdout, cmd.Stderr = out, out
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%w: %w", errDisagrees, err)
	}
	return nil
}
