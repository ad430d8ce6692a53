package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sickle/sickle/bench/work"
)

//go:embed */*.cuh work/*.h kernels/*.cu workloads/*.cu cliffs/*.cu dynamic/*.cu algorithms/*.cu library/*.py kernels/c
var twinSources embed.FS

func isScript(p work.TwinProgram) bool { return filepath.Ext(p.Source) == ".py" }

func executable(p work.TwinProgram) string { return strings.TrimSuffix(p.Source, ".cu") }

// twinFolder is a temporary folder in which twin programs are built and run.
type twinFolder struct {
	dir    string
	device string // the programs' first argument
}

func newTwinFolder(device string) (*twinFolder, error) {
	dir, err := os.MkdirTemp("", "sickle-bench")
	if err != nil {
		return nil, err
	}
	t := &twinFolder{dir, device}
	if err := os.CopyFS(dir, twinSources); err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *twinFolder) close() { os.RemoveAll(t.dir) }

// cudaTwins is the folder of the twins in CUDA C++.
type cudaTwins struct {
	*twinFolder
	programs []work.TwinProgram
	built    map[work.TwinProgram]func() error // waits for a build
}

// buildTwins starts building the programs that the rows need, all at once.
func buildTwins(ctx context.Context, ordinal string, rows []*row) (*cudaTwins, error) {
	if _, err := exec.LookPath("nvcc"); err != nil {
		return nil, fmt.Errorf("%w; -twins=false runs the Go kernels alone", err)
	}
	folder, err := newTwinFolder(ordinal)
	if err != nil {
		return nil, err
	}
	t := &cudaTwins{twinFolder: folder, built: map[work.TwinProgram]func() error{}}
	for _, r := range rows {
		p := r.Twin
		if slices.Contains(t.programs, p) {
			continue
		}
		t.programs = append(t.programs, p)
		t.built[p] = sync.OnceValue(func() error {
			if isScript(p) {
				return nil
			}
			args := []string{"-O3", "-arch=native", "-std=c++17", "-o", executable(p), p.Source}
			_, err := t.output(ctx, "nvcc", append(args, strings.Fields(p.Flag)...))
			return err
		})
		go t.built[p]()
	}
	return t, nil
}

func (t *cudaTwins) close() {
	for _, wait := range t.built {
		wait()
	}
	t.twinFolder.close()
}

func (t *twinFolder) output(ctx context.Context, program string, args []string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = t.dir
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return string(out), err
}

// run times each row's twin, one at a time, and compares the results.
func (t *cudaTwins) run(ctx context.Context, rows []*row) (peak limits, err error) {
	for _, p := range t.programs {
		own := slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return r.Twin != p || r.job.Params == nil })
		failure := t.built[p]()
		if failure == nil && isScript(p) {
			failure = t.runProgram(ctx, own, new(limits), "python3", p.Source)
		} else if failure == nil {
			failure = t.runProgram(ctx, own, &peak, filepath.Join(t.dir, executable(p)))
		}
		err = errors.Join(err, failure)
	}
	return peak, err
}

func (t *twinFolder) runProgram(ctx context.Context, rows []*row, peak *limits, program string, args ...string) error {
	args = append(args, t.device)
	for _, r := range rows {
		twin, _, _ := strings.Cut(r.Name, "/") // all spellings have one twin
		args = append(args, twin+" "+strings.Trim(fmt.Sprint(r.job.Params), "[]"))
		if r.job.Input != nil {
			if err := os.WriteFile(filepath.Join(t.dir, twin+".in"), r.job.Input, 0o666); err != nil {
				return err
			}
		}
	}
	out, err := t.output(ctx, program, args)
	if err != nil {
		return err
	}
	return readTwinOutput(out, rows, peak)
}

func readTwinOutput(out string, rows []*row, peak *limits) error {
	lines := slices.Collect(strings.Lines(out))
	if len(lines) != 1+len(rows) {
		return fmt.Errorf("%d twins printed %d lines", len(rows), len(lines))
	}
	if _, err := fmt.Sscan(lines[0], &peak.bytes, &peak.flops32, &peak.flops64); err != nil {
		return fmt.Errorf("reading the device's limits: %w", err)
	}
	for i, r := range rows {
		note, figures, _ := strings.Cut(lines[1+i], " ")
		var numbers []float64
		for field := range strings.FieldsSeq(figures) {
			x, err := strconv.ParseFloat(field, 64)
			if err != nil {
				return fmt.Errorf("twin of %s: %w", r.Name, err)
			}
			numbers = append(numbers, x)
		}
		if len(numbers) == 0 {
			return fmt.Errorf("twin of %s printed no time", r.Name)
		}
		r.peer = outcome{time: time.Duration(numbers[0] * float64(time.Millisecond)), samples: numbers[1:], note: note}
		if r.err == nil {
			r.err = r.agree(r.ours.samples, r.peer.samples)
		}
	}
	return nil
}
