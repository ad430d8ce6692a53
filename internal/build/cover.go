package build

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/build/gocmd"
	"github.com/sickle/sickle/internal/build/rewrite"
)

// ToolVerb is the hidden verb with which the go command calls [Tool].
const ToolVerb = "internal-tool"

// coverJob is what [Tool] needs to know.
type coverJob struct {
	Edits    rewrite.Edits
	Toolexec []string // the user's own
}

// toolexecFlags returns the -toolexec flag, if there is one.
//
// The cover tool reads the user's files and not the overlay. That gives the same
// profile as plain go, but then the edits must be made again in its output.
func (o *overlay) toolexecFlags() ([]string, error) {
	users, given := o.Flag("toolexec")
	if !o.Covers() {
		if given {
			return []string{"-toolexec=" + users}, nil
		}
		return nil, nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	job := filepath.Join(o.dir, "cover.json")
	command, err := gocmd.Join(self, ToolVerb, job)
	return []string{"-toolexec=" + command}, errors.Join(err, writeJSON(job, coverJob{o.edits, gocmd.Fields(users)}))
}

// Tool runs one of the go command's tools. args are a job's file, and then the tool's command line.
func Tool(args []string) error {
	if len(args) < 2 {
		return errors.New("only the go command calls sickle " + ToolVerb)
	}
	var job coverJob
	data, err := os.ReadFile(args[0])
	if err == nil {
		err = json.Unmarshal(data, &job)
	}
	if err != nil {
		return err
	}
	line := slices.Concat(job.Toolexec, args[1:])
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil || strings.TrimSuffix(filepath.Base(args[1]), ".exe") != "cover" {
		return err
	}
	return job.editOutput(args[2:])
}

func (job *coverJob) editOutput(args []string) error {
	list, counters := slices.Index(args, "-outfilelist"), slices.Index(args, "-var")
	if list < 0 || counters < 0 {
		return nil // it was asked for its version
	}
	names, err := os.ReadFile(args[list+1])
	if err != nil {
		return err
	}
	outputs := strings.Split(strings.TrimSpace(string(names)), "\n")[1:] // after the counters' own file
	for i, input := range args[len(args)-len(outputs):] {
		if job.Edits[input] == nil {
			continue
		}
		original, err1 := os.ReadFile(input)
		covered, err2 := os.ReadFile(outputs[i])
		if err := errors.Join(err1, err2); err != nil {
			return err
		}
		edited, err := rewrite.Covered(original, covered, args[counters+1], job.Edits[input])
		if err != nil {
			return fmt.Errorf("%s: %w", input, err)
		}
		if err := os.WriteFile(outputs[i], edited, 0o666); err != nil {
			return err
		}
	}
	return nil
}
