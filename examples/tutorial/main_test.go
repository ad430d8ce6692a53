package main

import (
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

func TestEveryFormAgreesWithThePlainLoop(t *testing.T) {
	const n, steps = 35, 20
	want := newPlate(n)
	want.runPlain(steps)
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		launched, buffered, grouped := newPlate(n), newPlate(n), newPlate(n)
		conformance.Must(t, launched.run(q, steps))
		conformance.Must(t, buffered.runInBuffer(q, steps))
		for range steps / 2 {
			conformance.Must(t, grouped.twoSteps(q))
		}
		batched := newPlate(n)
		buffer, err := sickle.NewBuffer(batched)
		conformance.Must(t, err)
		conformance.Must(t, errors.Join(batched.runInBatch(q, steps), buffer.Close()))
		for _, p := range []*plate{launched, buffered, grouped, batched} {
			conformance.Equal(t, p.now, want.now)
		}
	})
}

// By symmetry, the middle settles at the mean of the four edges.
func TestSettle(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		p := newPlate(9)
		conformance.Must(t, p.settle(q, 1e-4))
		if middle := p.now[len(p.now)/2]; !(24.99 < middle && middle < 25.01) {
			t.Errorf("the middle is at %g degrees, want 25", middle)
		}
	})
}

func TestTutorialShowsThisCode(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		conformance.Must(t, err)
		return strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	source := read("steps.go") + read("main.go")
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read("../../docs/tutorial.md"), -1)
	if len(blocks) == 0 {
		t.Error("the tutorial has no code")
	}
	for _, block := range blocks {
		if !strings.Contains(source, block[1]) {
			t.Errorf("this is not in the program:\n%s", block[1])
		}
	}
}
