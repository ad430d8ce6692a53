// Package modules compares kernels that call popular modules with plain Go. It is a
// module of its own, so that Sickle's users need none of them. From this folder:
//
//	go tool sickle test
package modules

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/agnivade/levenshtein"
	"github.com/cespare/xxhash/v2"
	"github.com/dchest/siphash"
	"github.com/go-gl/mathgl/mgl64"
	"github.com/golang/geo/s2"
	"github.com/google/uuid"
	"github.com/holiman/uint256"
	"github.com/lucasb-eyer/go-colorful"
	"github.com/oklog/ulid/v2"
	"github.com/shopspring/decimal"
	"github.com/spaolacci/murmur3"
	"github.com/zeebo/xxh3"
	"golang.org/x/crypto/blake2b"
	"golang.org/x/crypto/blake2s"
	"golang.org/x/crypto/chacha20"
	"golang.org/x/crypto/salsa20"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	. "github.com/sickle/sickle/internal/test/conformance"
)

const items = 24

var (
	random = rand.New(rand.NewPCG(1, 2))
	// Item i takes i*i of these, which reaches each hash's paths for short and long input.
	data    = Table(items*items, func(int) byte { return byte(random.Uint32()) })
	numbers = Table(3*items, func(int) float64 { return random.Float64() })
)

// rounded keeps what must agree of a result of package math.
func rounded(x float64) int64 { return int64(math.Round(x * 1e6)) }

// text is a string in a form that a kernel can store.
func text(s string) (bytes [48]byte) {
	copy(bytes[:], s)
	return bytes
}

func TestXXHash(t *testing.T) {
	Agree(t, items, func(i int) [3]uint64 {
		d := xxhash.New()
		d.Write(data[:i])
		d.WriteString("and the rest")
		return [3]uint64{xxhash.Sum64(data[:i*i]), xxhash.Sum64String(string(data[i:][:i])), d.Sum64()}
	})
}

func TestXXH3(t *testing.T) {
	Agree(t, items, func(i int) uint64 { return xxh3.Hash(data[:i*i]) })
}

func TestMurmur3(t *testing.T) {
	Agree(t, items, func(i int) [2]uint64 {
		return [2]uint64{uint64(murmur3.Sum32(data[i:][:i*i])), murmur3.Sum64(data[i:][:i*i])}
	})
}

func TestSipHash(t *testing.T) {
	Agree(t, items, func(i int) uint64 { return siphash.Hash(1, uint64(i), data[:i*i]) })
}

func TestBlake2(t *testing.T) {
	Agree(t, items, func(i int) [2][32]byte { return [2][32]byte{blake2b.Sum256(data[:i*i]), blake2s.Sum256(data[:i*i])} })
}

func TestStreamCiphers(t *testing.T) {
	Agree(t, items, func(i int) (out [2][80]byte) {
		key := [32]byte(data[i:])
		salsa20.XORKeyStream(out[0][:], data[:80], data[i:][:8], &key)
		c, err := chacha20.NewUnauthenticatedCipher(key[:], data[i:][:12])
		if err != nil {
			panic(err)
		}
		c.XORKeyStream(out[1][:], data[:80])
		return out
	})
}

func TestColorful(t *testing.T) {
	type result struct {
		distance, hue int64
		blend         [48]byte
	}
	Agree(t, items, func(i int) result {
		a, b := colorful.Color{R: numbers[i], G: numbers[i+1], B: numbers[i+2]}, colorful.Hsv(15*float64(i), 0.7, 0.9)
		hue, _, _ := a.Hcl()
		return result{rounded(a.DistanceCIEDE2000(b)), rounded(hue), text(a.BlendLab(b, 0.3).Clamped().Hex())}
	})
}

func TestS2(t *testing.T) {
	Agree(t, items, func(i int) [3]int64 {
		place := s2.LatLngFromDegrees(180*numbers[i]-90, 360*numbers[i+1]-180)
		cell := s2.CellIDFromLatLng(place).Parent(12)
		return [3]int64{int64(cell), int64(cell.EdgeNeighbors()[i%4]), rounded(place.Distance(cell.LatLng()).Degrees())}
	})
}

func TestMathGL(t *testing.T) {
	Agree(t, items, func(i int) [2]int64 {
		axis := mgl64.Vec3(numbers[i:]).Normalize()
		m := mgl64.Translate3D(1, 2, 3).Mul4(mgl64.QuatRotate(float64(i), axis).Mat4())
		return [2]int64{rounded(m.Inv().Mul4x1(axis.Vec4(1)).Len()), rounded(m.Det())}
	})
}

func TestGonum(t *testing.T) {
	matrix := mat.NewDense(3, items, numbers)
	Agree(t, items, func(i int) [6]int64 {
		x, y := numbers[i:][:items], numbers[:items]
		return [6]int64{
			rounded(floats.Dot(x, y)), rounded(floats.Distance(x, y, 2)), rounded(stat.StdDev(x, nil)), rounded(matrix.At(i%3, i)),
			rounded(mathext.RegIncBeta(2, 3, x[0])), rounded(distuv.Normal{Mu: 1, Sigma: 2}.Quantile(x[0])),
		}
	})
}

func TestUint256(t *testing.T) {
	Agree(t, items, func(i int) [2]uint256.Int {
		x, y := new(uint256.Int).SetBytes(data[i:][:32]), new(uint256.Int).SetBytes(data[:1+i])
		return [2]uint256.Int{*new(uint256.Int).MulMod(x, x, y), *new(uint256.Int).Exp(x, y)}
	})
}

func TestDecimal(t *testing.T) {
	prices := Table(items, func(i int) decimal.Decimal { return decimal.New(int64(i*i*i-999), -2) })
	Agree(t, items, func(i int) [2]int64 { return [2]int64{prices[i].CoefficientInt64(), int64(prices[i].Sign())} })
}

func TestUUID(t *testing.T) {
	names := Table(items, func(i int) string { return uuid.NewMD5(uuid.NameSpaceURL, data[:i]).String()[:36-i/20] })
	Agree(t, items, func(i int) [48]byte {
		id, err := uuid.Parse(names[i])
		if err != nil {
			return text("invalid")
		}
		return text(uuid.NewSHA1(id, data[:i]).String())
	})
}

func TestULID(t *testing.T) {
	Agree(t, items, func(i int) [48]byte {
		id := ulid.ULID(data[i:])
		again := ulid.MustParse(id.String())
		return text(string(binary.BigEndian.AppendUint64([]byte(again.String()), again.Time())))
	})
}

func TestLevenshtein(t *testing.T) {
	words := []string{"kitten", "sitting", "", "größer", "a rather longer sentence than the others in this list"}
	Agree(t, items, func(i int) int { return levenshtein.ComputeDistance(words[i%5], words[i/5]) })
}
