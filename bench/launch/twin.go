package main

import (
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

//go:embed twin.cu
var twinSource []byte

// runTwin builds and runs the CUDA C++ twin, and returns its seconds by name.
func runTwin(ordinal string, s sizes) (map[string]float64, error) {
	dir, err := os.MkdirTemp("", "sickle-launch")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	source, program := filepath.Join(dir, "twin.cu"), filepath.Join(dir, "twin")
	if err := os.WriteFile(source, twinSource, 0o666); err != nil {
		return nil, err
	}
	if out, err := exec.Command("nvcc", "-O3", "-arch=native", "-o", program, source).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("nvcc: %w\n%s", err, out)
	}
	out, err := exec.Command(program, ordinal, fmt.Sprint(runs), fmt.Sprint(s.launches), fmt.Sprint(items), fmt.Sprint(s.bytes)).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("the twin: %w\n%s", err, out)
	}
	seconds := map[string]float64{}
	for line := range strings.Lines(string(out)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if seconds[name], err = strconv.ParseFloat(value, 64); err != nil {
			return nil, fmt.Errorf("the twin: %w", err)
		}
	}
	return seconds, nil
}
