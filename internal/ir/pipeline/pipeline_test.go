package pipeline_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle/internal/ir"
	"github.com/sickle/sickle/internal/ir/pipeline"
)

// state logs what runs on it.
type state struct {
	f     *ir.Func
	trace *pipeline.Trace
	log   []string
}

type pass = pipeline.Pass[*state]

func logging(name string, optional, raw bool) pass {
	return pass{Name: name, Optional: optional, Raw: raw, Run: func(s *state) error {
		s.log = append(s.log, name)
		s.trace.Remark(nil, pipeline.Unrolled, "twice")
		s.trace.Remark(nil, pipeline.Unrolled, "twice")
		return nil
	}}
}

func run(order []pipeline.Before, passes ...pass) (*state, error) {
	s := &state{f: ir.NewFunc("f")}
	s.f.Entry().Return()
	s.trace = &pipeline.Trace{Dump: func(pass string, _ *ir.Func) { s.log = append(s.log, "dump "+pass) }}
	p := pipeline.Pipeline[*state]{Passes: passes, Order: order, Func: func(s *state) *ir.Func { return s.f }}
	p.Cleanup = func(*ir.Func) { s.log = append(s.log, "cleanup") }
	return s, p.Run(s, s.trace)
}

func TestOptionalPassesCanBeSwitchedOff(t *testing.T) {
	for setting, want := range map[string]string{
		"":     "a, cleanup, dump a, b, dump b, c, dump c",
		"none": "a, cleanup, dump a, b, dump b, c, dump c",
		"a,b":  "a, cleanup, dump a, c, dump c",
		"all":  "a, cleanup, dump a",
	} {
		t.Setenv(pipeline.NoOpt, setting)
		s, err := run(nil, logging("a", false, false), logging("b", true, true), logging("c", true, true))
		if got := strings.Join(s.log, ", "); got != want || err != nil {
			t.Errorf("with %q: got %s and %v, want %s", setting, got, err, want)
		}
	}
}

func TestRemarksNameTheirPassAndAreNotRepeated(t *testing.T) {
	s, _ := run(nil, logging("a", false, false), logging("b", false, false))
	want := []pipeline.Remark{
		{Pass: "a", Kind: pipeline.Unrolled, Detail: "twice"}, {Pass: "b", Kind: pipeline.Unrolled, Detail: "twice"},
	}
	if !slices.Equal(s.trace.Remarks, want) {
		t.Errorf("got %v, want %v", s.trace.Remarks, want)
	}
}

func TestErrorsStopThePipeline(t *testing.T) {
	t.Setenv(pipeline.NoOpt, "none")
	last, rule := logging("last", false, true), pipeline.Before{First: "last", Second: "a", Why: "it says so"}
	for want, first := range map[string]pass{
		"no room": {Name: "fails", Run: func(*state) error { return errors.New("no room") }},
		"after the pass breaks": {Name: "breaks", Run: func(s *state) error {
			s.f.Entry().Exit = ir.ExitJump
			return nil
		}},
		"last must come before a: it says so": logging("a", false, true),
	} {
		s, err := run([]pipeline.Before{rule}, first, last)
		if err == nil || !strings.Contains(err.Error(), want) || slices.Contains(s.log, "last") {
			t.Errorf("got %v after %v, want an error with %q", err, s.log, want)
		}
	}
}
