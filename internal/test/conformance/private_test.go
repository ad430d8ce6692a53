package conformance

import (
	"math/big"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sickle/sickle"
)

// These packages keep state in variables that no program can name.

func TestNetworkAddresses(t *testing.T) {
	addresses := []netip.Addr{{}, netip.MustParseAddr("10.1.2.3"), netip.MustParseAddr("::ffff:10.1.2.3"),
		netip.MustParseAddr("fe80::1%eth0"), netip.MustParseAddr("2001:db8::7")}
	private := netip.MustParsePrefix("10.0.0.0/8")
	Agree(t, len(addresses), func(i int) [6]int {
		a := addresses[i]
		return [6]int{a.BitLen(), oneIf(a.Is4In6()), oneIf(private.Contains(a.Unmap())), len(a.Zone()),
			oneIf(a == netip.AddrFrom4([4]byte{10, 1, 2, 3})), a.Next().Compare(addresses[1])}
	})
}

func TestDates(t *testing.T) {
	Costly(t)
	india := time.FixedZone("IST", 19800)
	moments := Table(6, func(i int) time.Time { return time.Unix(int64(i-2)*987654321, 5).In(india) })
	Agree(t, len(moments), func(i int) [6]int {
		m := moments[i]
		year, month, day := m.UTC().Date()
		made := time.Date(2024, time.February, 28+i, 23, 0, 0, 0, time.UTC).In(time.FixedZone("", 3600))
		return [6]int{year, int(month), day, m.Hour(), made.YearDay(), time.Unix(int64(i)*1e8, 0).Hour()}
	})
}

func TestBigIntegers(t *testing.T) {
	numbers := Table(8, func(i int) *big.Int {
		return new(big.Int).Exp(big.NewInt(int64(i-3)), big.NewInt(int64(9*i+2)), nil)
	})
	Agree(t, len(numbers), func(i int) [6]int {
		x := numbers[i]
		sum := new(big.Int).Add(x, numbers[7])
		return [6]int{x.Sign(), x.BitLen(), x.Cmp(numbers[4]), int(x.Bit(5)), int(x.Int64()), int(sum.Rsh(sum, 70).Int64())}
	})
}

var (
	onceSquares = sync.OnceValue(func() []int { return Table(4, func(i int) int { return i * i }) })
	onceLimit   struct {
		sync.Once
		n int
	}
)

func lazyLimit() int {
	onceLimit.Do(func() { onceLimit.n = time.Now().Year() })
	return onceLimit.n
}

func TestOnceThatHasRun(t *testing.T) {
	pair := sync.OnceValues(func() (int8, string) { return 3, "three" })
	ready := sync.OnceFunc(func() {})
	Agree(t, 4, func(i int) int { // its plain loop comes first
		ready()
		n, name := pair()
		return onceSquares()[i] + lazyLimit() + int(n) + len(name)
	})
}

func TestOnceThatHasNotRun(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if q.Device().ID() == "host" {
			t.Skip("host runs it")
		}
		once, value, out := new(sync.Once), sync.OnceValue(func() int { return 1 }), make([]int, 1)
		for _, body := range []func(int){func(i int) { once.Do(func() { out[i] = 1 }); out[i]++ }, func(i int) { out[i] = value() }} {
			if failure := Panicked(t, q, q.For(1, body)); !strings.Contains(failure.Msg, "sync.Once") {
				t.Error(failure)
			}
		}
	})
}
