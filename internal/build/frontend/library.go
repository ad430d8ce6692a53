package frontend

import (
	"encoding/binary"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"hash/crc32"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// devlib is nil until its source has been loaded.
func (c *Compiler) devlib() *ssa.Package {
	if pkg := c.prog.ImportedPackage(Devlib); pkg != nil && c.config.Source(pkg.Pkg) != nil {
		return pkg
	}
	return nil
}

func (s *builder) callDevlib(name string, args []*ir.Value, results ...ir.Type) []*ir.Value {
	devlib := s.c.devlib()
	if devlib == nil {
		s.needSource(Devlib)
		return mapped(results, func(t ir.Type) *ir.Value { return s.Const(t, 0) })
	}
	return s.resultsOf(s.callFunc(s.c.static(devlib.Func(name)), s.null(), args), 0, results)
}

// replaced names devlib's functions for those of the standard library that need assembly,
// reflection or a table that is built on first use. Those of package math go by their own names.
var replaced = map[string]string{
	"internal/bytealg.Compare":                 "CompareBytes",
	"internal/bytealg.CompareString":           "CompareStrings",
	"internal/bytealg.Count":                   "CountInBytes",
	"internal/bytealg.CountString":             "CountInString",
	"internal/bytealg.IndexByte":               "IndexInBytes",
	"internal/bytealg.IndexByteString":         "IndexInString",
	"internal/bytealg.IndexString":             "IndexOfString",
	"internal/stringslite.Index":               "IndexOfString",
	"errors.Is":                                "ErrorIs",
	"strings.IndexRune":                        "IndexOfRuneInString",
	"bytes.IndexRune":                          "IndexOfRuneInBytes",
	"bytes.Index":                              "IndexOfBytes",
	"hash/crc32.update":                        "UpdateCRC32",
	"hash/crc64.update":                        "UpdateCRC64",
	"internal/chacha8rand.block":               "ChaCha8Blocks",
	"crypto/internal/fips140/sha3.keccakF1600": "Keccak",
	"crypto/internal/fips140/subtle.XORBytes":  "XORBytes",
}

// portable lists the functions that choose assembly, and have a twin in Go whose name ends in Generic.
var portable = []string{"crypto/md5.block", "crypto/sha1.block", "crypto/internal/fips140/sha256.block", "crypto/internal/fips140/sha512.block"}

// replacement is the function that runs in place of fn when caller calls it, if
// there is one. missing is set if devlib must be loaded to tell.
func (c *Compiler) replacement(fn, caller *ssa.Function) (other *ssa.Function, missing bool) {
	key := qualifiedName(fn)
	if slices.Contains(portable, key) {
		return fn.Pkg.Func(fn.Name() + "Generic"), false
	}
	name, inMath := strings.CutPrefix(key, "math.")
	name, inAssembly := strings.CutPrefix(name, "arch") // as math.archExp is
	if !inMath {
		name = replaced[key]
	}
	if !token.IsExported(name) {
		return nil, false
	}
	devlib := c.devlib()
	if devlib == nil {
		return nil, true
	}
	other = devlib.Func(name)
	if inMath && inAssembly && (other == nil || caller != nil && caller.Name() == name) {
		return fn.Pkg.Func(strings.ToLower(name)), false // the portable version
	}
	if other == caller {
		return nil, false // devlib falls back on the original
	}
	return other, false
}

// original is the code of a function's own body, though it has a replacement.
func (c *Compiler) original(fn *ssa.Function) *Func {
	return c.declare("original "+c.identity(fn), fn, func(s *builder) {
		s.parameters()
		s.body()
	})
}

// standIn is the value that a device gives a library's variable, if that differs from the host's.
func (s *builder) standIn(g *ssa.Global) (x value, ok bool) {
	switch symbol := g.String(); {
	case symbol == "internal/bytealg.MaxLen": // what assembly can search for
		return value{}, true
	case symbol == "hash/crc32.ieeeInitOnce" && s.c.devlib() != nil:
		return s.value(s.c.devlib().Func("Nothing")), true
	case runtimeErrors[symbol] != "":
		return s.textValue("this error", literal(runtimeErrors[symbol])), true
	}
	if v, _ := g.Object().(*types.Var); v != nil && s.c.hidden(v) {
		if text, ok := s.c.sentinelText(v); ok {
			return value{parts: s.callDevlib("Sentinel", slices.Concat(s.stringOf(g.String()).parts, s.stringOf(text).parts), ir.I64, ir.Ptr)}, true
		}
	}
	return value{}, false
}

// sentinelText is the text of a variable that errors.New initialises, unless another variable may hold the same error.
func (c *Compiler) sentinelText(v *types.Var) (text string, ok bool) {
	vars := c.variables(v.Pkg())
	call, _ := vars.inits[v].(*ast.CallExpr)
	if call == nil || v.Exported() || vars.changes[v] != 0 || types.ExprString(call.Fun) != "errors.New" || vars.info.Types[call.Args[0]].Value == nil {
		return "", false
	}
	for _, init := range vars.inits {
		if types.ExprString(init) == v.Name() {
			return "", false
		}
	}
	return constant.StringVal(vars.info.Types[call.Args[0]].Value), true
}

func checksumIEEE(s *builder, _ *ssa.Function, args []ssa.Value) value {
	table, _ := binary.Append(nil, binary.LittleEndian, crc32.IEEETable)
	return scalar(s.callDevlib("UpdateCRC32", slices.Concat(list(s.i32(0), s.data(string(table))), s.parts(args[0]), list(s.f.Bool(false))), ir.I32)[0])
}

// loadedGlobal is the package variable that v is the value of, if it is one.
func loadedGlobal(v ssa.Value) (g *ssa.Global) {
	if load, ok := v.(*ssa.UnOp); ok {
		g, _ = load.X.(*ssa.Global)
	}
	return g
}
