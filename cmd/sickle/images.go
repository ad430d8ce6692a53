package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/sickle/sickle/internal/abi/image"
)

const imagesDetails = `
FILE is a program that sickle built, stripped or not, a file of LLVM OffloadBinary
containers, or an object with an .llvm.offloading section.

  -extract DIR  also write each image to a file in DIR, named after its number
`

func images(_ context.Context, args []string) error {
	var flags flag.FlagSet
	dir := flags.String("extract", "", "")
	if len(args) > 1 && !strings.HasPrefix(args[0], "-") { // flags may follow the file
		args = append(args[1:], args[0])
	}
	if err := parseFlags(&flags, args, 1); err != nil {
		return err
	}
	name := flags.Arg(0)
	data, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	found, err := image.Find(string(data))
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "IMAGE\tFORMAT\tKIND\tTRIPLE\tARCH\tBYTES\tFEATURES\tSYMBOLS")
	for i, m := range found {
		format, ext := m.FormatName()
		fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\t%d\t%s\t%s\n", i, format, m.Kind,
			cell(m.Get(image.KeyTriple)), cell(m.Get(image.KeyArch)), len(m.Data),
			cell(m.Get(image.KeyFeatures)), cell(strings.Join(m.Symbols(), " ")))
		if *dir != "" {
			if err := writeIn(*dir, strconv.Itoa(i)+ext, []byte(m.Data)); err != nil {
				return err
			}
		}
	}
	return w.Flush()
}

// cell keeps a string from a file to one cell, with no control characters.
func cell(s string) string {
	switch {
	case s == "":
		return "-"
	case strings.ContainsFunc(s, func(r rune) bool { return !strconv.IsPrint(r) }):
		return strconv.Quote(s)
	}
	return s
}

func writeIn(dir, name string, data []byte) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, name), data, 0o666)
}
