package demo

import (
	"bytes"
	"flag"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Output defines the flag -o, for a file with one of those extensions. A name
// that cannot serve is refused at once, and not after all the work.
func Output(name string, extensions ...string) *string {
	usage := fmt.Sprintf("the `file` to write: %s (default %s)", strings.Join(extensions, ", "), name)
	flag.Func("o", usage, func(path string) error {
		name = path
		return checkOutput(path, extensions)
	})
	return &name
}

func checkOutput(path string, extensions []string) error {
	if !slices.Contains(extensions, extension(path)) {
		return fmt.Errorf("it must end in %s", strings.Join(extensions, " or "))
	}
	_, err := os.Stat(filepath.Dir(path))
	return err
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Pictures lists the extensions that [Save] knows.
var Pictures = []string{".png", ".jpg", ".jpeg"}

// Save writes a picture, in the format that the file's extension names.
func Save(path string, picture image.Image) (err error) {
	var file bytes.Buffer
	if extension(path) == ".png" {
		err = png.Encode(&file, picture)
	} else {
		err = jpeg.Encode(&file, picture, &jpeg.Options{Quality: 92})
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o666)
}
