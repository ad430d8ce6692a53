package main

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/sickle/sickle/half"
)

// An entry is a tensor in a safetensors file. Such a file is the length of a header in JSON, that header, and the data.
type entry struct {
	Type  string   `json:"dtype"`
	Shape []int    `json:"shape"`
	Span  [2]int64 `json:"data_offsets"`

	path  string
	start int64 // of the file's data
}

// A checkpoint is the tensors of all the files in a folder.
type checkpoint struct {
	folder  string
	entries map[string]entry
}

func openCheckpoint(folder string) (*checkpoint, error) {
	files, err := os.ReadDir(folder)
	c := &checkpoint{folder, map[string]entry{}}
	for i := 0; i < len(files) && err == nil; i++ {
		if filepath.Ext(files[i].Name()) == ".safetensors" {
			err = c.readHeader(filepath.Join(folder, files[i].Name()))
		}
	}
	if err == nil && len(c.entries) == 0 {
		err = fmt.Errorf("%s holds no .safetensors file", folder)
	}
	return c, err
}

func (c *checkpoint) readHeader(path string) error {
	const longestHeader = 100 << 20
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	var length int64
	if binary.Read(file, binary.LittleEndian, &length) != nil || length < 0 || length > min(longestHeader, info.Size()-8) {
		return fmt.Errorf("%s is truncated within its header, or is not a safetensors file", path)
	}
	var entries map[string]entry
	if err := json.NewDecoder(io.LimitReader(file, length)).Decode(&entries); err != nil {
		return fmt.Errorf("%s has a damaged header: %w", path, err)
	}
	delete(entries, "__metadata__")
	for name, e := range entries {
		e.path, e.start = path, 8+length
		if earlier, ok := c.entries[name]; ok {
			return fmt.Errorf("the tensor %s is in both %s and %s", name, earlier.path, path)
		}
		c.entries[name] = e
	}
	return nil
}

var elementBytes = map[string]int64{"F32": 4, "F16": 2, "BF16": 2}

// tensor is a [source].
func (c *checkpoint) tensor(name string, shape ...int) (tensor, error) {
	e, ok := c.entries[name]
	size := elementBytes[e.Type]
	for _, n := range shape {
		size *= int64(n)
	}
	switch {
	case !ok:
		return nil, fmt.Errorf("%s lacks the tensor %s", c.folder, name)
	case !slices.Equal(e.Shape, shape):
		return nil, fmt.Errorf("%s: %s has the shape %v, and config.json asks for %v", e.path, name, e.Shape, shape)
	case size == 0:
		return nil, fmt.Errorf("%s: %s is of %q, and only F32, F16 and BF16 are read", e.path, name, e.Type)
	case e.Span[0] < 0 || e.Span[1]-e.Span[0] != size:
		return nil, fmt.Errorf("%s: %s lies at %v, which is not the %d bytes of its shape", e.path, name, e.Span, size)
	}
	file, err := os.Open(e.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && e.Span[1] > info.Size()-e.start {
		return nil, fmt.Errorf("%s is truncated before the end of %s", e.path, name)
	}
	data := make([]byte, size)
	if _, err := file.ReadAt(data, e.start+e.Span[0]); err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	switch e.Type {
	case "F16":
		return func(i int) float32 { return half.Float16FromBits(binary.LittleEndian.Uint16(data[2*i:])).Float32() }, nil
	case "BF16":
		return func(i int) float32 { return half.BFloat16FromBits(binary.LittleEndian.Uint16(data[2*i:])).Float32() }, nil
	}
	return func(i int) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])) }, nil
}
