package stdlib

import (
	"strings"

	"github.com/sickle/sickle/internal/ir"
)

// Both are keyed as [Name.keys] describes.
var (
	standIns = map[string]StandIn{}
	effects  = map[string]Effect{}
)

// add gives a row to each of the keys, which are separated by spaces.
func add[T any](table map[string]T, keys string, row T) {
	for key := range strings.FieldsSeq(keys) {
		table[key] = row
	}
}

func set(keys string, kind Kind, text string) { add(standIns, keys, StandIn{Kind: kind, Text: text}) }

func refuse(keys, reason, advice string) {
	add(standIns, keys, StandIn{Kind: Refused, Text: reason, Advice: advice})
}

func init() {
	numbers()
	atomics()
	text()
	hashes()
	hostOnly()
	synchronisation()
	set("runtime.KeepAlive runtime.GC runtime.Gosched", Zero, "")
	set("runtime.TypeAssertionError", Fault, "interface conversion")
	set("runtime.PanicNilError", Fault, "panic called with nil")
	set("runtime.TypeAssertionError.Error", Devlib, "FaultText")
	set("runtime.PanicNilError.Error", Devlib, "NilPanicText")
	set("sort.Slice sort.SliceStable sort.SliceIsSorted", SortSlice, "")
	set("maps.Clone", CloneMap, "")
	set("internal/abi.NoEscape", Identity, "")
	set("internal/bytealg.MakeNoZero", Devlib, "MakeBytes")
	set("slices.All slices.Backward slices.Values", Iterator, "")
}

func numbers() {
	for name, op := range map[string]ir.Op{
		"Sqrt": ir.OpSqrt, "sqrt": ir.OpSqrt, "FMA": ir.OpFMA, "Abs": ir.OpFAbs, "Copysign": ir.OpCopySign,
		"Floor": ir.OpFloor, "Ceil": ir.OpCeil, "Trunc": ir.OpTrunc, "RoundToEven": ir.OpRoundEven,
	} {
		standIns["math."+name] = StandIn{Kind: Op, Op: op}
	}
	set("math.Float32bits math.Float32frombits math.Float64bits math.Float64frombits", Bitcast, "")
	for name := range strings.FieldsSeq(`Acos Asin Atan Atan2 Cbrt Cos Cosh Erf Erfc Exp Exp2 Expm1 Hypot
		Log Log10 Log1p Log2 Max Min Mod Pow Round Sin Sincos Sinh Tan Tanh`) {
		set("math."+name, Devlib, name)
	}
	for name := range strings.FieldsSeq("Ceil Exp Exp2 Floor Hypot Log Max Min Trunc") {
		set("math.arch"+name, Portable, strings.ToLower(name))
	}

	for _, width := range []string{"", "8", "16", "32", "64"} {
		set("math/bits.LeadingZeros"+width, LeadingZeros, "")
		set("math/bits.Len"+width, BitLength, "")
		set("math/bits.TrailingZeros"+width, TrailingZeros, "")
		set("math/bits.OnesCount"+width, OnesCount, "")
		set("math/bits.Reverse"+width, ReverseBits, "")
	}
	set("math/bits.RotateLeft math/bits.RotateLeft32 math/bits.RotateLeft64", RotateLeft, "")
	set("math/bits.Mul math/bits.Mul32 math/bits.Mul64", MultiplyWide, "")
	set("math/bits.Div math/bits.Div64", DivideWide, "")
	set("math/bits.overflowError", RuntimeError, "integer overflow")
	set("math/bits.divideError", RuntimeError, "integer divide by zero")
	set("math/big.alias", Devlib, "ShareArray")
	set("math/big.intOne", Initial, "")
	set("math/big.divisors", Zero, "") // a cache that speeds up the text of huge numbers
	add(effects, "math math/bits math/cmplx", Reads)
}

func atomics() {
	for _, t := range []string{"Int32", "Int64", "Uint32", "Uint64", "Uintptr"} {
		for name, op := range map[string]ir.Op{
			"Load": ir.OpAtomicLoad, "Store": ir.OpAtomicStore, "Swap": ir.OpAtomicSwap,
			"CompareAndSwap": ir.OpAtomicCAS, "And": ir.OpAtomicAnd, "Or": ir.OpAtomicOr,
		} {
			standIns["sync/atomic."+name+t] = StandIn{Kind: Atomic, Op: op}
		}
		set("sync/atomic.Add"+t, AtomicAdd, "")
	}
	set("sync/atomic.Pointer.Load", AtomicLoadPointer, "")
}

// FirstCall is why an item fails at a sync.Once that has not run.
const FirstCall = "a kernel cannot be the first to call a sync.Once; call it on the host before the launch"

// synchronisation covers what a kernel can have of the packages that the host's goroutines share.
func synchronisation() {
	set("sync.Once.Do unique.Handle.Value", Source, "")
	set("sync.Once.doSlow", Fails, FirstCall)
	set("sync.OnceFunc sync.OnceValue sync.OnceValues", Memo, "")
	set("sync.Pool.Get", Devlib, "GetFromPool")
	set("sync.Pool.Put", Zero, "")
	set("unique.Make", Fails, "a kernel cannot call unique.Make, nor give a netip.Addr a zone; do that on the host")
	set("time.FixedZone", Portable, "fixedZone")
}

// text covers strings, formatting and errors.
func text() {
	set("internal/bytealg.Compare", Devlib, "CompareBytes")
	set("internal/bytealg.CompareString", Devlib, "CompareStrings")
	set("internal/bytealg.Count", Devlib, "CountInBytes")
	set("internal/bytealg.CountString", Devlib, "CountInString")
	set("internal/bytealg.IndexByte", Devlib, "IndexInBytes")
	set("internal/bytealg.IndexByteString", Devlib, "IndexInString")
	set("internal/bytealg.IndexString internal/stringslite.Index", Devlib, "IndexOfString")
	set("internal/bytealg.MaxLen", Zero, "") // what assembly can search for
	set("internal/stringslite.Clone", Identity, "")
	set("strings.IndexRune", Devlib, "IndexOfRuneInString")
	set("bytes.IndexRune", Devlib, "IndexOfRuneInBytes")
	set("bytes.Index", Devlib, "IndexOfBytes")
	add(effects, "internal/bytealg internal/stringslite strings.IndexRune bytes.Index bytes.IndexRune", Reads)

	for suffix, style := range map[string]ir.Style{"": ir.StylePrint, "ln": ir.StylePrintln, "f": ir.StylePrintf} {
		standIns["fmt.Print"+suffix] = StandIn{Kind: Print, Style: style}
		standIns["fmt.Sprint"+suffix] = StandIn{Kind: Format, Style: style}
		standIns["fmt.Fprint"+suffix] = StandIn{Kind: Write, Style: style}
		standIns["fmt.Append"+suffix] = StandIn{Kind: Append, Style: style}
		add(effects, "fmt.Print"+suffix+" fmt.Sprint"+suffix, Reads)
		add(standIns, "log.Fatal"+suffix+" log.Panic"+suffix, StandIn{Kind: LogFatal, Style: style})
		add(effects, "log.Fatal"+suffix+" log.Panic"+suffix, Reads)
		set("log.Logger.Fatal"+suffix+" log.Logger.Panic"+suffix, Fails, "a kernel cannot log the failure that it met here")
	}
	set("time.unitMap bufio.errorRune regexp.matchPool", Initial, "")
	set("strings.NewReplacer", NewReplacer, "")
	set("strconv.Itoa", Verb, "%d")
	set("strconv.Quote", Verb, "%q")
	set("strconv.FormatInt strconv.FormatUint", FormatInteger, "")
	set("strconv.FormatFloat", FormatFloat, "")
	add(effects, "strconv.Atoi strconv.ParseBool strconv.ParseFloat strconv.ParseInt strconv.ParseUint", Parses)

	standIns["fmt.Errorf"] = StandIn{Kind: Format, Style: ir.StylePrintf}
	set("errors.New", Verb, "%s")
	set("errors.Is", Devlib, "ErrorIs")
	set("errors.As", ErrorsAs, "")
	set("errors.AsType", ErrorsAsType, "")
	set("errors.errorString fmt.wrapError", ErrorType, "")
	add(effects, "errors.New fmt.Errorf", Reads)
}

func hashes() {
	set("hash/crc32.update", Devlib, "UpdateCRC32")
	set("hash/crc32.ChecksumIEEE", Devlib, "ChecksumIEEE")
	set("hash/crc32.ieeeInitOnce", Devlib, "Nothing")
	set("hash/crc64.update", Devlib, "UpdateCRC64")
	set("internal/chacha8rand.block", Devlib, "ChaCha8Blocks")
	set("crypto/internal/fips140/sha3.keccakF1600", Devlib, "Keccak")
	set("crypto/internal/fips140/subtle.XORBytes", Devlib, "XORBytes")
	set("crypto/md5.block crypto/sha1.block", Portable, "blockGeneric")
	set("crypto/internal/fips140/sha256.block crypto/internal/fips140/sha512.block", Portable, "blockGeneric")
	set("crypto/internal/constanttime.boolToUint8", BoolToByte, "")
	// These only serve the host's FIPS 140 and BoringCrypto modes.
	set("crypto/internal/fips140.RecordApproved crypto/internal/fips140only.Enforced", Zero, "")
	set("crypto/internal/boring.Unreachable", Zero, "")
	add(effects, `hash/crc32.Checksum hash/crc32.ChecksumIEEE hash/crc32.Update hash/crc64.Checksum hash/crc64.Update
		crypto/md5.Sum crypto/sha1.Sum crypto/sha256.Sum224 crypto/sha256.Sum256
		crypto/sha3.Sum256 crypto/sha3.Sum512 crypto/sha512.Sum384 crypto/sha512.Sum512`, Reads)
}

// hostOnly covers what no kernel can run. Refusing it by name gives one clear message, and saves loading it.
func hostOnly() {
	const (
		capture   = "call it on the host, and capture the result"
		generator = "give each item a math/rand/v2 PCG, seeded from its index"
	)
	refuse("os/... net/... syscall log/... database/... testing/... io/fs io/ioutil fmt.*",
		"does I/O, which a kernel cannot do", "do it on the host; a kernel may call fmt.Println")
	set(`net/netip net/url net.IP net.IPMask net.IPNet net.HardwareAddr net.ParseError
		net.IPv4 net.IPv4Mask net.CIDRMask net.ParseIP net.ParseCIDR net.ParseMAC
		net.parseIP net.hexString net.isZeros net.allFF net.simpleMaskLength net.networkNumberAndMask
		net.dtoi net.xtoi net.xtoi2`, Source, "")
	refuse("fmt.Sscan fmt.Sscanf fmt.Sscanln", "needs reflection, which a device lacks", "use package strconv")
	refuse("regexp.*", "works only on the host", "compile the expression there, and capture it")
	set("os.Exit", Fails, "os.Exit was called, and a kernel cannot end the program")
	refuse("runtime/... reflect context unique weak plugin encoding/json",
		"needs the Go run time, which a device lacks", capture)
	refuse("sync",
		"waits for other goroutines, which a kernel cannot do", "use sync/atomic, or Item.Barrier within a group")
	refuse("time.Now time.Since time.Until time.Sleep time.After time.AfterFunc time.NewTimer time.NewTicker time.Tick",
		"needs the host's clock", capture)
	refuse("time.LoadLocation time.initLocal", "reads the host's files", capture)
	refuse("internal/reflectlite encoding/binary.Read encoding/binary.Write encoding/binary.Size",
		"needs reflection, which a device lacks", "use a type assertion, or a function of package slices")
	refuse("hash/maphash", "needs the host's hash function", "use hash/fnv or hash/crc32")
	refuse("hash/crc32.MakeTable hash/crc64.MakeTable", "builds its tables on the host", capture)
	refuse("iter.Pull iter.Pull2", "needs a coroutine, which a device lacks", "range over the sequence")
	refuse("crypto/rand math/rand.* math/rand/v2.*", "draws from the host's generator", generator)
	set(`math/rand.New math/rand.NewSource math/rand.NewZipf
		math/rand/v2.New math/rand/v2.NewChaCha8 math/rand/v2.NewPCG math/rand/v2.NewZipf`, Source, "")
}
