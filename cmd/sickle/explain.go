package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/build"
	"github.com/sickle/sickle/internal/build/gocmd"
	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/runtime/variant"
)

const explainDetails = `
It takes run's arguments, runs the program, and then describes each kernel that
was compiled, line by line: the memory that it reads and writes, which checks
were proved and why others remain, and what was tiled, unrolled or vectorised,
or why not.
`

func explain(ctx context.Context, args []string) error {
	return withGoCommand(ctx, "run", args, func(b *build.Build) error {
		dir := filepath.Join(b.Temp, "dump")
		b.Command.Setenv("SICKLE_DUMP", dir)
		ran := runGo(ctx, b)
		explanations, err := readExplanations(dir)
		if ran == nil && err == nil && explanations == nil {
			fmt.Fprintln(os.Stderr, "sickle: the program compiled no kernel; the host device compiles none")
		}
		p := explanationPrinter{os.Stdout, b.UsersFiles(), map[string]*source{}}
		for _, e := range explanations {
			p.print(e)
		}
		return errors.Join(ran, err)
	})
}

func readExplanations(dir string) (all []variant.Explanation, err error) {
	entries, _ := os.ReadDir(dir) // it is made for the first kernel
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), variant.ExplanationExt) {
			var e variant.Explanation
			data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err = cmp.Or(err, json.Unmarshal(data, &e)); err != nil {
				return nil, err
			}
			all = append(all, e)
		}
	}
	slices.SortFunc(all, func(a, b variant.Explanation) int { return cmp.Compare(a.Number, b.Number) })
	return all, nil
}

type explanationPrinter struct {
	io.Writer
	users   map[string]string // the user's files, by the names that positions have
	sources map[string]*source
}

// line is a line of source.
type line struct {
	file   string
	number int
}

func (p explanationPrinter) print(e variant.Explanation) {
	fmt.Fprintf(p, "\n%s: %s, for %s\n  %s\n", p.where(p.lineOf(e.Pos)), e.Name, e.Target, strings.Join(e.Summary, ", "))
	said := map[line][]string{}
	for _, f := range e.Facts {
		pos, inside := p.shown(cmp.Or(f.Pos, e.Pos))
		at := p.lineOf(pos)
		subject := cmp.Or(inside, p.source(at.file).expression(pos.Line, pos.Col))
		if e.Pos != nil && *pos == *e.Pos {
			subject = "the kernel"
		}
		text := fmt.Sprintf("%-14s %s", f.Kind, subject)
		if f.Detail != "" {
			text += ": " + f.Detail
		}
		said[at] = append(said[at], text)
	}
	inOrder := func(a, b line) int { return cmp.Or(cmp.Compare(a.file, b.file), a.number-b.number) }
	for _, at := range slices.SortedFunc(maps.Keys(said), inOrder) {
		fmt.Fprintf(p, "  %s: %s\n", p.where(at), p.source(at.file).line(at.number))
		slices.Sort(said[at])
		for _, text := range slices.Compact(said[at]) {
			fmt.Fprintf(p, "      %s\n", text)
		}
	}
}

// shown picks the innermost frame in the user's code, or else the outermost,
// and names the library function that it calls, if any.
func (p explanationPrinter) shown(pos *ir.Pos) (_ *ir.Pos, inside string) {
	for ; pos != nil && p.users[pos.File] == "" && pos.Caller != nil; pos = pos.Caller {
		inside = "in " + pos.Func
	}
	return cmp.Or(pos, &ir.Pos{}), inside
}

func (p explanationPrinter) lineOf(pos *ir.Pos) line {
	if pos == nil {
		return line{}
	}
	return line{cmp.Or(p.users[pos.File], pos.File), pos.Line}
}

func (explanationPrinter) where(l line) string {
	return fmt.Sprintf("%s:%d", gocmd.ShortPath(l.file), l.number)
}

func (p explanationPrinter) source(name string) *source {
	if p.sources[name] == nil {
		p.sources[name] = readSource(name)
	}
	return p.sources[name]
}
