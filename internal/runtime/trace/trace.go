// Package trace writes the file that SICKLE_TRACE names, in the JSON trace event
// format that Perfetto opens, and sums such a file up as a profile.
package trace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sickle/sickle/internal/plugin/sys/clock"
)

// Kind is a class of span, and its category in the file.
type Kind string

const (
	Kernel   Kind = "kernel"
	Compile  Kind = "compile"
	Batch    Kind = "batch" // a call of Queue.Batch, in the host's time
	ToDevice Kind = "copy to device"
	ToHost   Kind = "copy to host"
)

// Span is something that took time.
type Span struct {
	Kind   Kind          `json:"-"`
	Start  time.Time     `json:"-"`
	Length time.Duration `json:"-"`

	Kernel string `json:"kernel,omitempty"` // that it ran, compiled, or was copied for
	Source string `json:"source,omitempty"` // the kernel's file and line
	*Site
	// Batched counts the launches of a batch, or those of a batch that a kernel stands for.
	Batched int `json:"batched,omitempty"`

	// These describe a copy.
	Bytes    int64  `json:"bytes,omitempty"`
	Address  uint64 `json:"address,omitempty"`  // on the host
	Ordinary bool   `json:"ordinary,omitempty"` // not a buffer's memory
	// Structure means that it holds pointers, which the kernel follows.
	Structure bool `json:"structure,omitempty"`
}

// Site is the user's call that a launch comes from.
type Site struct {
	Call      string `json:"call,omitempty"`      // file and line
	Algorithm string `json:"algorithm,omitempty"` // the function of package algo that it calls
	Name      string `json:"name,omitempty"`      // its option
}

// title is what a profile lists a span under: a name alone, or else what is called and where.
func (s *Span) title() (what, where string) {
	switch {
	case s.Site == nil:
		return s.Kernel, s.Source
	case s.Name != "":
		return s.Name, ""
	}
	return cmp.Or(s.Algorithm, s.Kernel), s.Call
}

// event is an element of the file. Its times are in microseconds.
type event[Args any] struct {
	Name     string  `json:"name"`
	Category Kind    `json:"cat,omitempty"`
	Phase    string  `json:"ph"`
	Time     float64 `json:"ts"`
	Duration float64 `json:"dur"`
	Process  int     `json:"pid"`
	Thread   int     `json:"tid"`
	Args     Args    `json:"args"`
}

const (
	phaseComplete = "X"
	phaseMetadata = "M"
)

// file is a trace being written. A Go program has no hook at its exit, so the
// file is whole after every event: each one overwrites the closing brackets.
type file struct {
	mu      sync.Mutex
	out     *os.File
	end     int64 // of the last event
	start   time.Time
	threads int
	failed  bool
}

const opening, closing = `{"traceEvents":[`, "\n]}\n"

var path = os.Getenv("SICKLE_TRACE")

var shared = sync.OnceValues(func() (*file, error) { return create(OwnFile(path)) })

// rankVariables are where launchers give a process's rank. Slurm's is last, since mpirun may run inside its job.
var rankVariables = []string{"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}

// OwnFile is the file that this process writes for a value of SICKLE_TRACE, which all
// ranks of a job share. For trace.json, that of rank 0 is trace.json, and of rank 2 trace.2.json.
func OwnFile(path string) string {
	for _, name := range rankVariables {
		if rank, err := strconv.Atoi(os.Getenv(name)); rank > 0 {
			ext := filepath.Ext(path)
			return fmt.Sprintf("%s.%d%s", strings.TrimSuffix(path, ext), rank, ext)
		} else if err == nil {
			break
		}
	}
	return path
}

func create(path string) (*file, error) {
	out, err := os.Create(path)
	if err == nil {
		_, err = out.WriteString(opening + closing)
	}
	if err != nil {
		return nil, fmt.Errorf("sickle: SICKLE_TRACE: %w", err)
	}
	return &file{out: out, end: int64(len(opening)), start: clock.Now()}, nil
}

// Enabled reports whether the program is traced.
func Enabled() bool { return path != "" }

// Track is a queue's rows in the trace: one each for kernels, copies, compiles and batches.
type Track struct {
	file  *file
	first int // thread
}

var rows = []string{"kernels", "copies", "compiles", "batches"}

// NewTrack starts the rows of a queue. It returns nil if the program is not traced.
func NewTrack(device string) (*Track, error) {
	if !Enabled() {
		return nil, nil
	}
	f, err := shared()
	if err != nil {
		return nil, err
	}
	return f.newTrack(device), nil
}

func (f *file) newTrack(device string) *Track {
	f.mu.Lock()
	t := &Track{f, f.threads + 1}
	f.threads += len(rows)
	f.mu.Unlock()
	for i, row := range rows {
		name := fmt.Sprintf("queue %d on %s: %s", t.first/len(rows)+1, device, row)
		write(f, event[map[string]string]{Name: "thread_name", Phase: phaseMetadata,
			Thread: t.first + i, Args: map[string]string{"name": name}})
	}
	return t
}

// Add writes a span.
func (t *Track) Add(s Span) {
	e := event[Span]{
		Name: s.Kernel, Category: s.Kind, Phase: phaseComplete, Thread: t.first, Args: s,
		Time: microseconds(s.Start.Sub(t.file.start)), Duration: microseconds(s.Length),
	}
	switch s.Kind {
	case ToDevice, ToHost:
		e.Name, e.Thread = string(s.Kind), t.first+1
	case Compile:
		e.Name, e.Thread = "compile "+s.Kernel, t.first+2
	case Batch:
		e.Name, e.Thread = fmt.Sprintf("batch of %d launches", s.Batched), t.first+3
	}
	write(t.file, e)
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }

func write[Args any](f *file, e event[Args]) {
	e.Process = os.Getpid()
	data, err := json.Marshal(e)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failed {
		return
	}
	text := "\n" + string(data)
	if f.end > int64(len(opening)) {
		text = "," + text
	}
	if err == nil {
		_, err = f.out.WriteAt([]byte(text+closing), f.end)
	}
	f.end += int64(len(text))
	if f.failed = err != nil; f.failed {
		fmt.Fprintln(os.Stderr, "sickle: SICKLE_TRACE: the trace ends here:", err)
	}
}
