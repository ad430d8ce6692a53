package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/sickle/sickle/bench/library"
)

// addTime is the least time between two additions that depend on each other: 4 cycles at 1.98 GHz.
const addTime = 4 / 1.98e9

// chainBound reports whether adding one item's terms in order must take longer than the library does.
func (r *row) chainBound() bool { return float64(r.job.Chain)*addTime > r.peer.time.Seconds() }

// reportLibrary prints a line for each task and shape, with the library's time over that of each spelling.
func reportLibrary(out io.Writer, rows []*row) {
	if i := slices.IndexFunc(rows, func(r *row) bool { return r.suite != rows[0].suite }); i >= 0 {
		defer reportLibrary(out, rows[i:])
		rows = rows[:i]
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\tGo ms\tlibrary ms\tfirst ms\tlibrary's time over Go's\n", rows[0].suite.Name)
	var exact, regrouped []float64
	name := rows[0].suite.Name
	for len(rows) > 0 {
		label := rows[0].Name[:strings.LastIndex(rows[0].Name, "/")+1]
		same := slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return !strings.HasPrefix(r.Name, label) })
		rows = rows[len(same):]
		first, slowestStart := same[0], time.Duration(0)
		var figures []string
		var inOrder, anyOrder []float64
		for _, r := range same {
			spelt, result := strings.TrimPrefix(r.Name, label), figure("%.2f", r.speedUp())
			switch {
			case r.err != nil:
				result = "FAILED"
			case r.peer.time == 0:
				result = milliseconds(r.ours.time) + " ms"
			case spelt == library.Reassociated:
				anyOrder = append(anyOrder, r.speedUp())
			default:
				inOrder = append(inOrder, r.speedUp())
			}
			figures, slowestStart = append(figures, spelt+" "+result), max(slowestStart, r.first)
		}
		if anyOrder == nil {
			anyOrder = inOrder
		}
		if anyOrder != nil {
			regrouped = append(regrouped, geometricMean(anyOrder))
		}
		if first.peer.time > 0 && first.chainBound() {
			figures = append(figures, "(one chain of additions takes longer than the library)")
		} else if inOrder != nil {
			exact = append(exact, geometricMean(inOrder))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\n", strings.TrimSuffix(label, "/"), milliseconds(first.ours.time),
			milliseconds(first.peer.time), slowestStart.Milliseconds(), strings.Join(figures, ", "))
	}
	table.Flush()
	if len(exact) > 1 && name != library.LearningName {
		fmt.Fprintf(out, "geometric mean: %.2f over %d jobs in Go's order, and %.2f over %d with Reassociate\n",
			geometricMean(exact), len(exact), geometricMean(regrouped), len(regrouped))
	}
}

// ofLibrary separates the rows of the library suites from the others.
func ofLibrary(rows []*row) (tasks, others []*row) {
	for _, r := range rows {
		if slices.Contains([]string{library.Name, library.LearningName, library.UnseenName}, r.suite.Name) {
			tasks = append(tasks, r)
		} else {
			others = append(others, r)
		}
	}
	return tasks, others
}
