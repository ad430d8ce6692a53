package main

import (
	"bufio"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/internal/test/conformance"
)

func TestGroupsAreThoseOfAMap(t *testing.T) {
	conformance.Each(t, func(t *testing.T, q *sickle.Queue) {
		conformance.Need(t, q, sickle.Float64)
		for _, n := range []int{0, 1500} {
			r, columns := rand.New(rand.NewPCG(1, 2)), new(table)
			ids, wantFirst, want := map[string]int{}, []int(nil), []group{}
			for row := range n {
				key, x := fmt.Sprint("city ", r.IntN(70)), float64(r.IntN(1000)-500)/4
				if _, ok := ids[key]; !ok {
					ids[key], wantFirst = len(want), append(wantFirst, row)
					want = append(want, group{min: math.Inf(1), max: math.Inf(-1)})
				}
				g := &want[ids[key]]
				if g.rows++; row%9 == 0 {
					x = math.NaN()
				} else {
					g.values, g.sum, g.min, g.max = g.values+1, g.sum+x, min(g.min, x), max(g.max, x)
				}
				columns.keys, columns.values = append(columns.keys, key), append(columns.values, x)
			}
			first, groups, err := groupBy(q, columns)
			conformance.Must(t, err)
			conformance.Equal(t, first, wantFirst)
			conformance.Equal(t, groups, want)
		}
	})
}

func TestFilesAsSpreadsheetsSaveThem(t *testing.T) {
	q, err := sickle.NewQueue(sickle.On("host"))
	conformance.Must(t, err)
	defer q.Close()
	const good = "city,rows,sum,mean,min,max\n\"Köln, Rhein\",2,4,2,1.5,2.5\nOslo,1,,,,\n"
	for file, want := range map[string]string{
		"city,sum\n\"Köln, Rhein\",1.5\nOslo,\n\"Köln, Rhein\",2.5":                    good,
		"\ufeff\"city\";sum\r\nKöln, Rhein;1,5\r\nOslo;\r\n;\r\nKöln, Rhein; 2,5\r\n":  good,
		"city\t\"a,b,c\"\tsum\nKöln, Rhein\t\t1.5\nOslo\tx\t\nKöln, Rhein\t\t2.5\n":    good,
		"sep=|\r\ncity|sum\r\nKöln, Rhein|1.5\r\nOslo|\r\n\r\nKöln, Rhein|2.5E+00\r\n": good,

		"":                              "is empty",
		"\xff\xfec\x00":                 "UTF-16",
		"PK\x03\x04":                    "workbook",
		"city,sum\rOslo,1\r":            "carriage return",
		"city,sum\nK\xf6ln,1\n":         "line 2: the text is not UTF-8",
		"town,sum\n":                    `no column is named "city"`,
		"city,city,sum\n":               "two columns",
		"city,sum\nOslo\n":              "line 2: wrong number of fields",
		"city,sum\nOslo,\"1,234\"\n":    `line 2: "1,234" is no plain number`,
		"city;sum\nOslo;1.234\nA;0,5\n": "line 3: with \"0,5\", the numbers have both",
	} {
		var got strings.Builder
		if columns, err := readTable(bufio.NewReader(strings.NewReader(file)), columns{key: "city"}); err != nil {
			got.WriteString(err.Error())
		} else {
			first, groups, err := groupBy(q, columns)
			conformance.Must(t, err)
			conformance.Must(t, report(&got, columns, first, groups))
		}
		if !strings.Contains(got.String(), want) {
			t.Errorf("%q gives %q, want %q", file, &got, want)
		}
	}
}
