package frontend

import (
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"

	"github.com/sickle/sickle/internal/ir"
)

// refusal says why some code cannot run, and what to write instead.
type refusal struct{ reason, advice string }

type problem struct {
	pos token.Pos
	refusal
}

var (
	noMaps       = refusal{"a map cannot be used in a kernel", "look the values up on the host, or put them in a slice"}
	noChannels   = refusal{"a channel cannot be used in a kernel", "write results to a slice, and count with sync/atomic"}
	noGoroutines = refusal{"a kernel cannot start a goroutine", "call the function, or launch more items"}
	noRecover    = refusal{"a kernel cannot recover from a panic", "check the launch's error for a *sickle.KernelError"}
	noUnsafe     = refusal{"a kernel cannot use unsafe pointers in this way", "use typed pointers and slices, math.Float32bits, or encoding/binary"}
	noErrorText  = refusal{"only the host can make the text of an error from fmt.Errorf", "panic with the error, or test it with errors.Is"}
	noLateCall   = refusal{"a kernel cannot evaluate this before the && or || in the index to its right", "compute the index in a statement of its own"}
	noLoopDefer  = refusal{"a kernel cannot defer a call in a loop", "move the loop's body into a function"}
)

func allocates(what, advice string) refusal {
	return refusal{what + " allocates memory, which a kernel cannot do", advice}
}

// refuse stands in for code that cannot run, and returns a value to go on with.
func (s *builder) refuse(r refusal) value {
	s.refuseAt(problem{s.pos, r})
	return value{}
}

func (s *builder) refuseAt(p problem) {
	if !slices.Contains(s.out.problems, p) {
		s.out.problems = append(s.out.problems, p)
	}
	pos := s.pos
	s.at(p.pos)
	s.Op(ir.OpRefuse).Text = p.reason
	s.at(pos)
	s.stop()
}

// needSource stands in for code whose package has not been loaded.
func (s *builder) needSource(path string) value {
	s.out.missing = append(s.out.missing, path)
	s.Op(ir.OpRefuse).Text = "the source of package " + path + " was not loaded"
	s.stop()
	return value{}
}

// hostOnly names library code that no kernel can run. Refusing it by name gives
// one clear message, and saves loading it. A key is a function, or a package with those below it.
var hostOnly = map[string]refusal{}

func init() {
	add := func(r refusal, names string) {
		for name := range strings.FieldsSeq(names) {
			hostOnly[name] = r
		}
	}
	add(refusal{"does I/O, which a kernel cannot do", "do it on the host; a kernel may call fmt.Println"},
		"os net syscall log bufio database testing io/fs io/ioutil fmt")
	add(refusal{"needs the Go run time, which a device lacks", "call it on the host, and capture the result"},
		"runtime reflect context regexp unique weak plugin encoding/json math/big")
	add(refusal{"waits for other goroutines, which a kernel cannot do", "use sync/atomic, or Item.Barrier within a group"}, "sync")
	add(refusal{"needs the host's clock", "call it on the host, and capture the result"},
		"time.Now time.Since time.Until time.Sleep time.After time.AfterFunc time.NewTimer time.NewTicker time.Tick")
	add(refusal{"needs reflection, which a device lacks", "use a type assertion, or a function of package slices"},
		"internal/reflectlite sort.SliceIsSorted encoding/binary.Read encoding/binary.Write encoding/binary.Size")
	add(refusal{"needs the host's hash function", "use hash/fnv or hash/crc32"}, "hash/maphash")
	add(refusal{"needs a coroutine, which a device lacks", "range over the sequence"}, "iter.Pull iter.Pull2")
	add(refusal{"recurses, which a kernel cannot do", "use algo.Sort from the host, or an insertion sort for a few elements"},
		"slices.Sort slices.SortFunc slices.SortStableFunc sort.Sort sort.Stable sort.Slice sort.SliceStable sort.Ints sort.Float64s sort.Strings")
	add(refusal{"allocates memory, which a kernel cannot do", "write into an array, or into a slice that the host made"}, "internal/bytealg.MakeNoZero")
	add(refusal{"builds its tables on the host", "call it on the host, and capture the result"}, "hash/crc32.MakeTable hash/crc64.MakeTable")
	add(refusal{"needs the host's time zones", "work with Unix times and Durations, or convert on the host"},
		"time.Time.absSec time.Time.locabs time.Time.setLoc time.Time.UTC time.Time.Local time.Date time.Location.get")
	add(sharedGenerator, "crypto/rand")
}

var sharedGenerator = refusal{"draws from the host's generator", "give each item a math/rand/v2 PCG, seeded from its index"}

// forbidden tells why a library function is refused by name, if it is.
func (c *Compiler) forbidden(fn *ssa.Function) (r refusal, ok bool) {
	pkg := packageOf(fn)
	if pkg == nil || isWrapper(fn) {
		return r, false
	}
	if qualifiedName(fn) == Devlib+".Formatted.Error" {
		return noErrorText, true
	}
	path := pkg.Path()
	if r, ok = refusedByType(fn, path); ok {
		r.reason = c.funcName(fn) + " " + r.reason
		return r, true
	}
	if path == "sync/atomic" || path == "net/netip" || path == "fmt" && fn.Signature.Recv() != nil || !c.config.Std(pkg) {
		return r, false
	}
	first, _, _ := strings.Cut(path, "/")
	for _, key := range []string{qualifiedName(fn), path, first} {
		if r, ok = hostOnly[key]; ok {
			break
		}
	}
	if (path == "math/rand" || path == "math/rand/v2") && fn.Signature.Recv() == nil &&
		token.IsExported(fn.Name()) && !strings.HasPrefix(fn.Name(), "New") {
		r, ok = sharedGenerator, true
	}
	if ok {
		r.reason = c.funcName(fn) + " " + r.reason
	}
	return r, ok
}

// refusedByType refuses the methods of some types, and what Sickle's own API does on the host.
func refusedByType(fn *ssa.Function, path string) (r refusal, ok bool) {
	var first string // the receiver's type, or the first parameter's
	if recv := fn.Signature.Recv(); recv != nil {
		first = recv.Type().String()
	} else if params := fn.Signature.Params(); params.Len() > 0 && strings.HasPrefix(path, modulePath) && token.IsExported(fn.Name()) {
		first = params.At(0).Type().String()
	}
	switch {
	case first == "*strings.Builder":
		return refusal{"builds a string, which allocates memory, and a kernel cannot", "write bytes into an array, or into a slice that the host made"}, true
	case first == "*"+modulePath+".Queue" || first == "*"+modulePath+".Buffer":
		return refusal{"works only on the host, so a kernel cannot call it", "call it before or after the launch; inside a kernel, use a loop or package group"}, true
	case qualifiedName(fn) == modulePath+".NewLocal":
		return refusal{"works only on the host, so a kernel cannot call it", "call it before the launch, and let the kernel capture the result"}, true
	}
	return r, false
}

// isWrapper reports whether go/ssa made fn up to call a method.
func isWrapper(fn *ssa.Function) bool {
	kinds := []string{"wrapper for ", "bound method wrapper for ", "thunk for ", "instantiation wrapper of "}
	return slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasPrefix(fn.Synthetic, kind) })
}
