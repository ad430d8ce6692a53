package main

import (
	"bufio"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

//go:embed twin.cu
var twinSource []byte

// twin is the CUDA C++ program. It takes turns with Sickle, so that both meet the same machine.
type twin struct {
	cmd      *exec.Cmd
	requests io.WriteCloser
	answers  *bufio.Reader
}

func startTwin(ordinal string, bytes int) (*twin, error) {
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
	cmd := exec.Command(program, ordinal, fmt.Sprint(items), fmt.Sprint(bytes), fmt.Sprint(chain))
	cmd.Stderr = os.Stderr
	requests, inErr := cmd.StdinPipe()
	answers, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	t := &twin{cmd, requests, bufio.NewReader(answers)}
	_, err = t.time("launch", 1) // it is running before its file goes
	return t, err
}

func (t *twin) time(name string, calls int) (elapsed time.Duration, err error) {
	if _, err = fmt.Fprintln(t.requests, name, calls); err == nil {
		_, err = fmt.Fscanln(t.answers, &elapsed)
	}
	if err != nil {
		return 0, fmt.Errorf("the twin: %w", err)
	}
	return elapsed, nil
}

func (t *twin) stop() error { return errors.Join(t.requests.Close(), t.cmd.Wait()) }
