package abi

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"github.com/sickle/sickle/internal/image"
	"github.com/sickle/sickle/internal/ir"
)

// Protocol numbers all that the command assumes of the library: package
// offload, closures, type words, the intrinsics and the IR.
const Protocol = 100*ir.Version + 1

// Contents is what the command puts in a program.
type Contents struct {
	Container string   // one image for each function
	Globals   []Global // sorted by symbol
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

// Open returns the program with those contents. It reads nothing until asked for a function.
func Open(c *Contents) Program { return &program{Contents: c} }

type program struct {
	*Contents
	once  sync.Once
	funcs map[uint64]*embeddedFunc
	err   error
}

type embeddedFunc struct {
	image *image.Image
	once  sync.Once
	code  *ir.Func
	err   error
}

func (p *program) Func(id uint64) (*ir.Func, error) {
	p.once.Do(p.index)
	f := p.funcs[id]
	if f == nil {
		return nil, p.err
	}
	f.once.Do(func() {
		if f.code, f.err = ir.Decode([]byte(f.image.Data)); f.err != nil {
			f.err = fmt.Errorf("the image of %s: %w", f.image.Get(image.KeySymbols), f.err)
		}
	})
	return f.code, f.err
}

func (p *program) index() {
	if p.Container == "" {
		return
	}
	var images []image.Image
	images, p.err = image.Read(p.Container)
	funcs := make([]embeddedFunc, len(images))
	p.funcs = make(map[uint64]*embeddedFunc, len(images))
	for i := range images {
		if id, err := strconv.ParseUint(images[i].Get(image.KeyID), 16, 64); err == nil {
			funcs[i].image, p.funcs[id] = &images[i], &funcs[i]
		}
	}
}

func (p *program) Global(symbol string) unsafe.Pointer {
	i, found := slices.BinarySearchFunc(p.Globals, symbol, func(g Global, s string) int { return strings.Compare(g.Symbol, s) })
	if !found {
		return nil
	}
	return p.Globals[i].Address
}

// Image is the image in which a program carries f.
func Image(f *ir.Func) *image.Image {
	return &image.Image{Data: string(f.Encode()), Strings: []image.String{
		{Key: image.KeyTriple, Value: "sickle64-unknown-unknown"},
		{Key: image.KeyArch, Value: "generic"},
		{Key: image.KeySymbols, Value: f.Name},
		{Key: image.KeyFeatures, Value: Features(f)},
		{Key: image.KeyID, Value: strconv.FormatUint(f.ID, 16)},
		{Key: image.KeyIRVersion, Value: strconv.Itoa(ir.Version)},
	}}
}

// Features is the value of [image.KeyFeatures] for f's own code.
func Features(f *ir.Func) string {
	var features []string
	for v := range f.Values {
		if v.Type == ir.F64 {
			features = append(features, "float64")
		}
		if v.Op.IsAtomic() && v.Access.Cell.Size() == 8 {
			features = append(features, "atomic64")
		}
	}
	slices.Sort(features)
	return strings.Join(slices.Compact(features), ",")
}
