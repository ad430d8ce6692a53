package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sickle/sickle/internal/test/kernelgen/gen"
)

// reduce prints the smallest form of a kernel that it finds still to fail. A
// build is slow and a launch is quick, so each step tries all its candidates in one program.
func (w *workspace) reduce(spec gen.Spec, out io.Writer) error {
	var omitted []int
	for {
		statements := gen.Generate("k", omitting(spec, omitted)).Statements
		var singles [][]int
		for _, s := range statements {
			singles = append(singles, append(slices.Clone(omitted), s))
		}
		needless, err := w.failing(spec, singles)
		if err != nil {
			return err
		}
		if len(needless) == 0 {
			break
		}
		// Statements that are needless one by one may not be so together.
		var runs [][]int
		run := slices.Clone(omitted)
		for _, single := range needless {
			run = append(run, single[len(single)-1])
			runs = append(runs, slices.Clone(run))
		}
		if runs, err = w.failing(spec, runs); err != nil {
			return err
		}
		if len(runs) == 0 {
			return fmt.Errorf("kernel %d fails only some of the time", spec.Seed)
		}
		omitted = runs[len(runs)-1]
	}
	smallest := []named{{"reduced", omitting(spec, omitted)}}
	text, err := source("reduced", smallest)
	if err != nil {
		return err
	}
	fmt.Fprintln(out, text)
	return w.run(smallest, out)
}

func omitting(spec gen.Spec, statements []int) gen.Spec {
	spec.Omit = statements
	return spec
}

// failing returns those lists of omissions with which the kernel fails.
func (w *workspace) failing(spec gen.Spec, omissions [][]int) (failed [][]int, err error) {
	var kernels []named
	for i, omit := range omissions {
		kernels = append(kernels, named{fmt.Sprint("try", i), omitting(spec, omit)})
	}
	var report strings.Builder
	if err := w.run(kernels, &report); !errors.Is(err, errDisagrees) {
		return nil, err
	}
	for _, k := range kernels {
		if strings.Contains(report.String(), "FAIL "+k.name+" ") {
			failed = append(failed, k.Omit)
		}
	}
	return failed, nil
}
