package ptx

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/ir"
)

// lineTable lets profilers and sanitizers point at Go source.
type lineTable struct {
	files []string
	last  [3]int // file, line, column
}

// locate gives the next instructions a position.
func (e *emitter) locate(pos *ir.Pos) {
	if pos == nil || pos.File == "" || pos.Line <= 0 {
		return
	}
	t := &e.lines
	if !slices.Contains(t.files, pos.File) {
		t.files = append(t.files, pos.File)
	}
	if at := [3]int{1 + slices.Index(t.files, pos.File), pos.Line, max(pos.Col, 0)}; at != t.last {
		t.last = at
		fmt.Fprintf(&e.out, "\t.loc %d %d %d\n", at[0], at[1], at[2])
	}
}

// declare lists the files. PTX is ASCII, so other bytes take octal escapes, as in nvcc's output.
func (t *lineTable) declare(m *bytes.Buffer) {
	for i, file := range t.files {
		fmt.Fprintf(m, ".file %d \"", i+1)
		for _, c := range []byte(strings.ReplaceAll(file, `\`, "/")) {
			if c < ' ' || c > '~' || c == '"' {
				fmt.Fprintf(m, `\%03o`, c)
			} else {
				m.WriteByte(c)
			}
		}
		m.WriteString("\"\n")
	}
}

// comment reduces a name to what cannot end a comment.
func comment(name string) string {
	return strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' || r == '/' {
			return '_'
		}
		return r
	}, name)
}
