package abi

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/abi/image"
	"github.com/sickle/sickle/internal/ir"
)

// Protocol numbers all that the command assumes of the library: package
// offload, closures, type words, the intrinsics and the IR.
const Protocol = 100*ir.Version + 4

// Contents is what the command puts in a program.
type Contents struct {
	Containers string      // one for each function
	Index      []Entry     // sorted by ID, so that a launch reads only the images that it needs
	Globals    []Global    // sorted by symbol
	Needs      ir.Features // of the default device
}

// Entry says where a function's container is.
type Entry struct {
	ID         uint64
	Start, End int
}

func (c *Contents) find(id uint64) (i int, found bool) {
	return slices.BinarySearchFunc(c.Index, id, func(e Entry, id uint64) int { return cmp.Compare(e.ID, id) })
}

// Global is a package variable that device code names.
type Global struct {
	Symbol  string
	Address unsafe.Pointer
}

// contents gets its value from the program's root package, which defines the
// same symbol as static data. Kernels can therefore run in any package's init.
//
//go:linkname contents
var contents Contents

var embedded = program{Contents: &contents}

// Embedded is the program that the sickle command put in this executable.
func Embedded() Program { return &embedded }

// HasEmbedded reports whether this executable has any device code.
func HasEmbedded() bool { return len(contents.Index) > 0 }

// Needs is what the kernels of this executable need of a device.
func Needs() ir.Features { return contents.Needs }

// Open returns the program with those contents. It reads nothing until asked for a function.
func Open(c *Contents) Program { return &program{Contents: c} }

type program struct {
	*Contents
	decoded sync.Map // by ID, a func() (*ir.Func, error)
}

func (p *program) Func(id uint64) (*ir.Func, error) {
	i, found := p.find(id)
	if !found {
		return nil, nil
	}
	decode, _ := p.decoded.LoadOrStore(id, sync.OnceValues(func() (*ir.Func, error) { return p.decode(p.Index[i]) }))
	return decode.(func() (*ir.Func, error))()
}

func (p *program) decode(e Entry) (*ir.Func, error) {
	images, err := image.Read(p.Containers[e.Start:e.End])
	if err != nil {
		return nil, err
	}
	f, err := ir.Decode([]byte(images[0].Data))
	if err != nil {
		return nil, fmt.Errorf("the image of %s: %w", images[0].Get(image.KeySymbols), err)
	}
	return f, nil
}

func (p *program) Global(symbol string) unsafe.Pointer {
	if mirror := Mirrors[symbol]; mirror != nil {
		return mirror()
	}
	i, found := slices.BinarySearchFunc(p.Globals, symbol, func(g Global, s string) int { return cmp.Compare(g.Symbol, s) })
	if !found {
		return nil
	}
	return p.Globals[i].Address
}

// Pack returns the contents, but for Globals and Needs, of a program with those functions.
func Pack(funcs []*ir.Func) (c *Contents, err error) {
	c = new(Contents)
	var containers []byte
	for _, f := range slices.SortedFunc(slices.Values(funcs), func(f, g *ir.Func) int { return cmp.Compare(f.ID, g.ID) }) {
		start := len(containers)
		if containers, err = image.Append(containers, imageOf(f)); err != nil {
			return nil, err
		}
		c.Index = append(c.Index, Entry{f.ID, start, len(containers)})
	}
	c.Containers = string(containers)
	return c, nil
}

func imageOf(f *ir.Func) *image.Image {
	return &image.Image{Data: string(f.Encode()), Strings: []image.String{
		{Key: image.KeyTriple, Value: "sickle64-unknown-unknown"},
		{Key: image.KeyArch, Value: "generic"},
		{Key: image.KeySymbols, Value: f.Name},
		{Key: image.KeyFeatures, Value: f.Features().String()},
		{Key: image.KeyID, Value: strconv.FormatUint(f.ID, 16)},
		{Key: image.KeyIRVersion, Value: strconv.Itoa(ir.Version)},
	}}
}
