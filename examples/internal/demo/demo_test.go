package demo

import (
	"flag"
	"fmt"
	"image"
	"io"
	"os"
	"strings"
	"testing"
)

func TestFlags(t *testing.T) {
	defer func(old *flag.FlagSet) { flag.CommandLine = old }(flag.CommandLine)
	for line, want := range map[string]string{
		"":                     "5 out.png ",
		"-n 9 in -o photo.JPG": "9 photo.JPG in",
		"-n 10":                "from 1 to 9",
		"-n 0":                 "from 1 to 9",
		"-n 1.5":               "whole number",
		"-o out.bmp":           "end in .png or .jpg",
		"-o absent/out.png":    "absent",
		"in more":              `unexpected argument "more"`,
	} {
		flag.CommandLine, operand.value = flag.NewFlagSet("", flag.ContinueOnError), ""
		flag.CommandLine.SetOutput(io.Discard)
		n, out, in := Int("n", 5, 1, 9, ""), Output("out.png", Pictures...), Operand("FILE")
		if err := parse(flag.CommandLine, strings.Fields(line)); err != nil {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got the error %q, want %q", line, err, want)
			}
		} else if got := fmt.Sprint(*n, " ", *out, " ", *in); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestSaveGoesByTheExtension(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, want := range map[string]string{"a.png": "png", "b.PNG": "png", "c.jpg": "jpeg"} {
		if err := Save(name, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(name)
		if _, format, err := image.DecodeConfig(strings.NewReader(string(data))); format != want {
			t.Errorf("%s holds %q, %v", name, format, err)
		}
	}
}
