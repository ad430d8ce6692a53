package conformance

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"log"
	"math"
	"math/big"
	"math/bits"
	"math/cmplx"
	"math/rand/v2"
	"net"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"sort"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/sickle/sickle"
)

func TestPackageBits(t *testing.T) {
	words := []uint64{0, 1, 0x80, 0x8000, 1 << 31, 1 << 63, math.MaxUint64, 0x0123456789abcdef, 0xfedcba9800000000}
	Agree(t, len(words)*len(words), func(i int) (r struct {
		counts [16]int
		words  [19]uint64
	}) {
		x, y := words[i%len(words)], words[i/len(words)]
		a, b, c := uint8(x), uint16(x), uint32(x)
		r.counts = [...]int{
			bits.LeadingZeros8(a), bits.LeadingZeros16(b), bits.LeadingZeros32(c), bits.LeadingZeros(uint(x)),
			bits.TrailingZeros8(a), bits.TrailingZeros16(b), bits.TrailingZeros32(c), bits.TrailingZeros64(x),
			bits.Len8(a), bits.Len16(b), bits.Len32(c), bits.Len64(x),
			bits.OnesCount8(a), bits.OnesCount16(b), bits.OnesCount32(c), bits.OnesCount64(x)}
		high, low := bits.Mul64(x, y)
		high32, _ := bits.Mul32(c, uint32(y))
		sum, carry := bits.Add64(x, y, 1)
		_, borrow := bits.Sub64(x, y, 0)
		quotient, remainder := bits.Div64(x%(y|1), x, y|1)
		r.words = [...]uint64{
			uint64(bits.Reverse8(a)), uint64(bits.Reverse16(b)), uint64(bits.Reverse32(c)), bits.Reverse64(x),
			uint64(bits.RotateLeft8(a, i-40)), uint64(bits.RotateLeft16(b, i-40)), uint64(bits.RotateLeft32(c, i-40)), bits.RotateLeft64(x, i-40),
			uint64(bits.ReverseBytes32(c)), bits.ReverseBytes64(x), high, low, uint64(high32), sum, carry, borrow, quotient, remainder, bits.Rem64(x, y, 7)}
		return r
	})
}

func TestPackageCmplx(t *testing.T) {
	inputs := []complex128{1 + 2i, -0.5 + 0.25i, 3 - 4i, -2}
	f := func(z complex128) [6]complex128 {
		return [...]complex128{complex(cmplx.Abs(z), cmplx.Phase(z)), cmplx.Conj(z), cmplx.Sqrt(z), cmplx.Exp(z), cmplx.Log(z), cmplx.Tan(z)}
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		got := make([][6]complex128, len(inputs))
		Launched(t, q, q.For(len(inputs), func(i int) { got[i] = f(inputs[i]) }))
		for i, z := range inputs {
			for j, want := range f(z) {
				if !(cmplx.Abs(got[i][j]-want) <= 1e-14*cmplx.Abs(want)) {
					t.Errorf("function %d of %v: got %v, want %v", j, z, got[i][j], want)
				}
			}
		}
	})
}

func TestPackagesSlicesSortAndCmp(t *testing.T) {
	sorted := []int{1, 3, 3, 5, 8, 13}
	Agree(t, 15, func(i int) (r [10]int) {
		at, found := slices.BinarySearch(sorted, i)
		own := [6]int(sorted)
		own[i%6] = i
		slices.Reverse(own[:4])
		if found == slices.Contains(sorted, i) && !slices.Equal(own[:], sorted) && !slices.IsSorted(own[:]) {
			r[0] = 1
		}
		return [...]int{r[0], at, slices.Index(own[:], 3), slices.Max(own[:]), slices.Compare(own[2:], sorted[2:]),
			slices.IndexFunc(sorted, func(x int) bool { return x > i }), sort.SearchInts(sorted, i),
			sort.Search(100, func(x int) bool { return x*x > i }), cmp.Or(cmp.Compare(i%3, 1), cmp.Compare(float32(i), 7)), len(slices.Compact(own[:]))}
	})
}

func TestPackageBinary(t *testing.T) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		data := []byte("0123456789abcdef")
		Agree(t, 10, func(i int) (r struct {
			words [3]uint64
			bytes [16]byte
		}) {
			r.words = [...]uint64{uint64(binary.BigEndian.Uint16(data[i:])), uint64(order.Uint32(data[i:])), binary.LittleEndian.Uint64(data[i:])}
			order.PutUint32(r.bytes[:], uint32(r.words[2]))
			binary.PutVarint(r.bytes[4:], -int64(r.words[1]))
			return r
		})
	}
}

func TestPackagesUTF8StringsAndBytes(t *testing.T) {
	Agree(t, len(sampleTexts), func(i int) [12]int {
		s := sampleTexts[i]
		first, size := utf8.DecodeRuneInString(s)
		last, _ := utf8.DecodeLastRuneInString(s)
		var buffer [4]byte
		encoded := buffer[:utf8.EncodeRune(buffer[:], last)]
		flags := 0
		for _, flag := range [...]bool{utf8.ValidString(s), strings.HasPrefix(s, "ab"), strings.Contains(s, "世界"), bytes.Equal(encoded, []byte("b"))} {
			if flags *= 2; flag {
				flags++
			}
		}
		return [...]int{int(first), size, int(last), len(encoded), utf8.RuneCountInString(s), utf8.RuneCount(encoded), flags,
			strings.IndexByte(s, 'b'), strings.Index(s, "llo"), strings.Compare(s, "ab"), bytes.IndexByte(encoded, 0xbf), len(strings.TrimPrefix(s, "a"))}
	})
}

func TestPackageRand(t *testing.T) {
	type draws struct {
		word, direct uint64
		uniform      float64
		die          int
		order        [5]int8
	}
	Agree(t, 16, func(i int) (d draws) {
		var source rand.PCG
		source.Seed(uint64(i), 7)
		d.direct = source.Uint64()
		r := rand.New(rand.NewPCG(1, uint64(i)))
		d.word, d.uniform, d.die, d.order = r.Uint64(), r.Float64(), r.IntN(6), [...]int8{0, 1, 2, 3, 4}
		r.Shuffle(5, func(a, b int) { d.order[a], d.order[b] = d.order[b], d.order[a] })
		return d
	})
}

func TestPackageImage(t *testing.T) {
	AgreeOnMemory(t, 48, func() (*image.RGBA, func(int)) {
		src, dst := image.NewGray(image.Rect(0, 0, 6, 6)), image.NewRGBA(image.Rect(-2, 0, 6, 6))
		copy(src.Pix, "a grey picture of thirty-six pixels.")
		return dst, func(i int) {
			p := dst.Bounds().Min.Add(image.Pt(i%8, i/8))
			grey := src.GrayAt(p.X, p.Y)
			r, g, _ := color.YCbCrToRGB(grey.Y, uint8(i*5), 200)
			_, _, b, _ := color.NRGBA{B: grey.Y, A: uint8(i)}.RGBA()
			if p.In(src.Rect.Inset(1).Union(image.Rect(-1, 0, 1, 1))) {
				dst.SetRGBA(p.X, p.Y, color.RGBA{r, g, uint8(b >> 8), 255})
			}
		}
	})
}

func TestImageInterfaces(t *testing.T) {
	photo := image.NewNRGBA(image.Rect(0, 0, 3, 3))
	copy(photo.Pix, "nine pixels, four bytes to each one.")
	for _, src := range []image.Image{photo, image.NewUniform(color.CMYK{C: 90})} {
		AgreeOnMemory(t, 16, func() (*image.RGBA, func(int)) {
			dst := image.NewRGBA(image.Rect(0, 0, 4, 4))
			return dst, func(i int) { dst.Set(i%4, i/4, color.GrayModel.Convert(src.At(i%4, i/4))) }
		})
	}
}

func TestLibrariesWithPrivateTables(t *testing.T) {
	Agree(t, 200, func(i int) [4]float32 {
		r := rand.New(rand.NewPCG(1, uint64(i)))
		upper := float32(0)
		if unicode.IsUpper(rune(i * 7)) {
			upper = 1
		}
		return [...]float32{float32(r.NormFloat64()), float32(math.Pow10(i%60 - 30)), float32(unicode.ToLower(rune(i * 7))), upper}
	})
}

func TestDurations(t *testing.T) {
	Agree(t, 10, func(i int) [4]int64 {
		d := time.Duration(i-4) * 1234567 * time.Millisecond
		return [...]int64{int64(d.Seconds()), int64(d.Round(time.Minute)), int64(d.Abs().Truncate(time.Hour)), d.Microseconds()}
	})
}

func TestSearchingForRunes(t *testing.T) {
	raw := Table(len(sampleTexts), func(i int) []byte { return []byte(sampleTexts[i]) })
	runes := []rune{'b', '世', utf8.RuneError, -1, 0xd800}
	Agree(t, len(raw)*len(runes), func(i int) [6]int {
		s, b, r := sampleTexts[i/len(runes)], raw[i/len(runes)], runes[i%len(runes)]
		return [...]int{strings.IndexRune(s, r), bytes.IndexRune(b, r), strings.IndexAny(s, "界l"), len(strings.Trim(s, "a界")),
			len([]rune(s)), subtle.ConstantTimeCompare(b, raw[1])}
	})
}

func TestSlicesDelete(t *testing.T) {
	Agree(t, 16, func(i int) (a [6]int) {
		a = [...]int{1, 2, 3, 4, 5, 6}
		a[5] = len(slices.Delete(a[:5], i/4, i/4+i%4))
		return a
	})
}

func TestWideDivisionPanics(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("elsewhere Go names a line of package bits")
	}
	Agree(t, 3, func(i int) uint64 {
		quotient, _ := bits.Div64(1, 2, uint64(i))
		return quotient
	})
}

func TestLoadOfAnAtomicPointer(t *testing.T) {
	var current [2]atomic.Pointer[planar]
	current[0].Store(&planar{3, 4})
	Agree(t, 2, func(i int) int { return current[i].Load().Y })
}

func TestFailurePathsMayLogReflectAndExit(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		way, out, missing := 0, make([]int, 1), errors.New("no such key")
		body := func(i int) {
			switch way {
			case 1:
				log.Fatalf("item %d of %s", i+7, "many")
			case 2:
				log.Panic("lookup: ", missing)
			case 3:
				os.Exit(2)
			case 4:
				panic("cannot take a " + reflect.TypeOf(out).String())
			case 5:
				fmt.Fprintln(os.Stderr, "giving up")
				os.Exit(1)
			}
			out[i] = 9
		}
		Must(t, q.For(1, body))
		Equal(t, out[0], 9)
		if q.Device().ID() == "host" {
			return // it would exit
		}
		for _, want := range []string{"log.Fatalf: item 7 of many", "log.Panic: lookup: no such key",
			"os.Exit was called", "reflect.TypeOf needs", "fmt.Fprintln does I/O"} {
			way++
			if failure := Panicked(t, q, q.For(1, body)); !strings.Contains(failure.Msg, want) {
				t.Errorf("got %v, want %q", failure, want)
			}
		}
	})
}

func needTime(t *testing.T) {
	if os.Getenv("CI") == "" && os.Getenv("SICKLE_DEVICE") == "" {
		t.Skip("its kernel is slow to compile; set CI or SICKLE_DEVICE")
	}
}

func TestLibrariesThatParse(t *testing.T) {
	needTime(t)
	lines, pattern := []string{"10.0.0.1 1m3s", "::1 2h"}, regexp.MustCompile(`^\d+\.`)
	Agree(t, len(lines), func(i int) (out [2]int) {
		words := bufio.NewScanner(strings.NewReader(strings.NewReplacer("3s", "45s").Replace(lines[i])))
		words.Split(bufio.ScanWords)
		words.Scan()
		out[0] = int(net.ParseIP(words.Text())[12]) + 1000*len(pattern.FindString(lines[i]))
		words.Scan()
		d, _ := time.ParseDuration(words.Text())
		out[1] = int(d)
		return out
	})
}

func TestTextOfBigIntegers(t *testing.T) {
	needTime(t)
	huge, _ := new(big.Int).SetString(strings.Repeat("1234567", 30), 10) // it has spare capacity
	Agree(t, 2, func(i int) spelled {
		z := new(big.Int).Rsh(huge, uint(i))
		return spell(z.Mul(z, huge).String()[300:])
	})
}
