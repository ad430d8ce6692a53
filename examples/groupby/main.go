// Groupby sums up one column of a CSV file for each value of another, and prints that as CSV.
// The file's first row names the columns.
//
//	sickle run ./examples/groupby -by city -value amount sales.csv
package main

import (
	"bufio"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"strconv"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
)

// A group sums up the rows of one key. Empty cells count only as rows.
type group struct {
	rows, values  int
	sum, min, max float64
}

func (a group) plus(b group) group {
	return group{a.rows + b.rows, a.values + b.values, a.sum + b.sum, min(a.min, b.min), max(a.max, b.max)}
}

// groupBy returns the groups in the order of their keys' first rows, and those rows.
func groupBy(q *sickle.Queue, t *table) (first []int, groups []group, err error) {
	// Numbers stand for the keys from here on, so no string is compared again.
	n := len(t.keys)
	ids, rows := make([]int, n), make([]int, n)
	held, err := sickle.NewDeepBuffer(t, ids, rows)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, held.Discard()) }()
	if first, err = algo.Distinct(q, ids, t.keys); err != nil {
		return nil, nil, err
	}

	// A stable sort brings each group's rows together. Unlike atomic additions, that gives the same sums in every run.
	if err := q.For(n, func(i int) { rows[i] = i }); err != nil {
		return nil, nil, err
	}
	if err := algo.SortByKey(q, ids, rows); err != nil {
		return nil, nil, err
	}
	parts, err := sickle.Alloc[group](q, sickle.DeviceMemory, n)
	if err != nil {
		return nil, nil, err
	}
	defer func() { err = errors.Join(err, sickle.Free(q, parts)) }()
	err = q.For(n, func(i int) {
		if x := t.values[rows[i]]; math.IsNaN(x) {
			parts[i] = group{1, 0, 0, math.Inf(1), math.Inf(-1)}
		} else {
			parts[i] = group{1, 1, x, x, x}
		}
	})
	if err != nil {
		return nil, nil, err
	}
	if _, err := algo.ReduceByKey(q, ids, parts, ids, parts, group.plus); err != nil {
		return nil, nil, err
	}
	groups = make([]group, len(first))
	return first, groups, sickle.Copy(q, groups, parts[:len(groups)])
}

func report(out io.Writer, t *table, first []int, groups []group) error {
	w := csv.NewWriter(out)
	w.Write([]string{t.keyName, "rows", "sum", "mean", "min", "max"}) // Error has any error
	for i, g := range groups {
		record := []string{t.keys[first[i]], strconv.Itoa(g.rows), "", "", "", ""}
		for k, x := range []float64{g.sum, g.sum / float64(g.values), g.min, g.max} {
			if g.values > 0 {
				record[2+k] = strconv.FormatFloat(x, 'g', 15, 64)
			}
		}
		w.Write(record)
	}
	w.Flush()
	return w.Error()
}

func run(name string, columns columns) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	t, err := readTable(bufio.NewReader(file), columns)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	q, err := sickle.NewQueue()
	if err != nil {
		return err
	}
	first, groups, err := groupBy(q, t)
	if err := errors.Join(err, q.Close()); err != nil {
		return err
	}
	return report(os.Stdout, t, first, groups)
}

func main() {
	log.SetFlags(0)
	var columns columns
	flag.StringVar(&columns.key, "by", "", "the `name` of the column to group by (default the first)")
	flag.StringVar(&columns.value, "value", "", "the `name` of the column of numbers (default the last)")
	flag.Usage = func() {
		log.Print("usage: groupby [flags] file.csv")
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(flag.Arg(0), columns); err != nil {
		log.Fatal(err)
	}
}
