package main

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// table is two columns of a file.
type table struct {
	keyName string
	keys    []string
	values  []float64 // NaN for an empty cell
}

// columns names those to read. They are the first and the last by default.
type columns struct{ key, value string }

// readTable takes what spreadsheets save: a byte order mark, either line ending, and commas, semicolons or tabs.
func readTable(in *bufio.Reader, names columns) (*table, error) {
	r, err := openCSV(in)
	if err != nil {
		return nil, err
	}
	header, err := r.Read()
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the file is empty")
	} else if err != nil {
		return nil, err
	}
	key, keyErr := find(header, names.key, 0)
	value, valueErr := find(header, names.value, len(header)-1)
	if err := errors.Join(keyErr, valueErr); err != nil {
		return nil, err
	}
	t, numbers := &table{keyName: header[key]}, numberReader{commaIsDecimal: r.Comma == ';'}
	for {
		record, err := r.Read()
		if errors.Is(err, io.EOF) {
			return t, nil
		} else if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(record, func(cell string) bool { return cell != "" }) {
			continue // a spreadsheet's blank row
		}
		x, err := numbers.read(record[value])
		if !utf8.ValidString(record[key]) {
			err = errors.New("the text is not UTF-8: save the file as CSV UTF-8")
		}
		if err != nil {
			line, _ := r.FieldPos(value)
			return nil, fmt.Errorf("line %d: %w", line, err)
		}
		t.keys, t.values = append(t.keys, strings.Clone(record[key])), append(t.values, x)
	}
}

var (
	quoted        = regexp.MustCompile(`"[^"]*("|$)`)
	separatorLine = regexp.MustCompile(`^sep=(.)\r?\n`) // which Excel reads, and so others write
)

// openCSV takes the separator to be the one that the first line has most of.
func openCSV(in *bufio.Reader) (*csv.Reader, error) {
	const byteOrderMark = "\ufeff"
	start, _ := in.Peek(in.Size()) // a read that fails will fail again
	start, hasMark := bytes.CutPrefix(start, []byte(byteOrderMark))
	if hasMark {
		in.Discard(len(byteOrderMark))
	}
	line, _, _ := bytes.Cut(quoted.ReplaceAll(start, nil), []byte("\n"))
	switch {
	case bytes.HasPrefix(start, []byte("\xff\xfe")) || bytes.HasPrefix(start, []byte("\xfe\xff")):
		return nil, errors.New("the file is in UTF-16: save it as CSV UTF-8")
	case bytes.HasPrefix(start, []byte("PK\x03\x04")) || bytes.HasPrefix(start, []byte("\xd0\xcf\x11\xe0")):
		return nil, errors.New("the file is a workbook: save it as CSV UTF-8")
	case bytes.Contains(bytes.TrimRight(line, "\r"), []byte("\r")):
		return nil, errors.New("the file's lines end in a carriage return alone: save it as CSV UTF-8")
	}
	r := csv.NewReader(in)
	r.ReuseRecord = true
	if named := separatorLine.FindSubmatch(start); named != nil {
		r.Comma, _ = utf8.DecodeRune(named[1])
		in.Discard(len(named[0]))
		return r, nil
	}
	r.Comma = slices.MaxFunc([]rune{'\t', ';', ','}, func(a, b rune) int {
		return strings.Count(string(line), string(a)) - strings.Count(string(line), string(b))
	})
	if !bytes.ContainsRune(line, r.Comma) {
		r.Comma = ','
	}
	return r, nil
}

func find(header []string, name string, otherwise int) (int, error) {
	if name == "" {
		return otherwise, nil
	}
	isIt := func(column string) bool { return strings.TrimSpace(column) == name }
	i := slices.IndexFunc(header, isIt)
	if i < 0 {
		return 0, fmt.Errorf("no column is named %q; the first row has %q", name, header)
	} else if slices.ContainsFunc(header[i+1:], isIt) {
		return 0, fmt.Errorf("two columns are named %q", name)
	}
	return i, nil
}

// A numberReader never guesses whether a mark separates decimals or thousands. Where semicolons
// separate cells a comma is the decimal mark, and then no cell may have a point.
type numberReader struct{ commaIsDecimal, sawComma, sawPoint bool }

func (r *numberReader) read(cell string) (float64, error) {
	text := strings.TrimSpace(cell)
	if text == "" {
		return math.NaN(), nil
	}
	if r.commaIsDecimal {
		r.sawComma, r.sawPoint = r.sawComma || strings.Contains(text, ","), r.sawPoint || strings.Contains(text, ".")
		if r.sawComma && r.sawPoint {
			return 0, fmt.Errorf("with %q, the numbers have both commas and points: save them without separators of thousands", cell)
		}
		text = strings.Replace(text, ",", ".", 1)
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
		return 0, fmt.Errorf("%q is no plain number, without units or separators of thousands", cell)
	}
	return x, nil
}
