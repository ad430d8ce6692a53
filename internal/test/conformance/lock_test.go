package conformance

import (
	"os"
	"sync/atomic"
	"testing"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/group"
)

// A spinLock has the words that any kind of lock needs. Its lock funcs give up after
// some tries, so that a device on which they cannot work fails the test and does not hang.
type spinLock struct {
	word, ticket atomic.Int32
	gaveUp       atomic.Int32
	limit        int
	sum, twice   int // only a holder touches these
}

// maxTries is a few seconds' worth. A core tries quickly, and the system may keep the holder waiting.
func maxTries(q *sickle.Queue) int {
	if id := q.Device().ID(); id == "cpu" || id == "host" {
		return 500_000_000
	}
	return 2_000_000
}

// patient counts a try, and reports whether there may be another.
func (l *spinLock) patient(tries *int) bool {
	*tries++
	if *tries%1024 == 0 && (*tries > l.limit || l.gaveUp.Load() != 0) {
		l.gaveUp.Store(1)
		return false
	}
	return true
}

func (l *spinLock) lock() {
	for tries := 0; !l.word.CompareAndSwap(0, 1) && l.patient(&tries); {
	}
}

func (l *spinLock) unlock() { l.word.Store(0) }

func (l *spinLock) add(x int) { l.sum, l.twice = l.sum+x, l.twice+2*x }

func (l *spinLock) check(t *testing.T, sum int) {
	t.Helper()
	if l.gaveUp.Load() != 0 {
		t.Fatal("an item never got the lock")
	}
	Equal(t, [2]int{l.sum, l.twice}, [2]int{sum, 2 * sum})
}

func TestSpinLocks(t *testing.T) {
	for name, locked := range map[string]func(l *spinLock, i int){
		"compare and swap": func(l *spinLock, i int) {
			l.lock()
			defer l.unlock()
			l.add(i)
		},
		"swap": func(l *spinLock, i int) {
			for tries := 0; l.word.Swap(1) != 0 && l.patient(&tries); {
			}
			l.add(i)
			l.unlock()
		},
		"test first": func(l *spinLock, i int) {
			for tries := 0; l.patient(&tries); {
				for l.word.Load() != 0 && l.patient(&tries) {
				}
				if l.word.CompareAndSwap(0, 1) {
					break
				}
			}
			l.add(i)
			l.unlock()
		},
		"one bit": func(l *spinLock, i int) {
			for tries := 0; l.word.Or(4)&4 != 0 && l.patient(&tries); {
			}
			l.add(i)
			l.word.And(^4)
		},
		"tickets": func(l *spinLock, i int) {
			for mine, tries := l.ticket.Add(1)-1, 0; l.word.Add(0) != mine && l.patient(&tries); {
			}
			l.add(i)
			l.word.Add(1)
		},
		"in a loop": func(l *spinLock, i int) {
			for left := i; left > 0; left -= min(left, 100) {
				l.lock()
				l.add(min(left, 100))
				l.unlock()
			}
		},
		"in both arms": func(l *spinLock, i int) {
			if i%3 == 0 {
				l.lock()
				l.add(i)
			} else {
				for tries := 0; l.word.Swap(2) != 0 && l.patient(&tries); {
				}
				l.add(i)
			}
			l.unlock()
		},
	} {
		t.Run(name, func(t *testing.T) {
			Each(t, func(t *testing.T, q *sickle.Queue) {
				const n = 300
				l := &spinLock{limit: maxTries(q)}
				Must(t, q.For(n, func(i int) { locked(l, i) }))
				l.check(t, n*(n-1)/2)
			})
		})
	}
}

// A launch this large could give each thread several items, which would then wait for one another.
func TestSpinLocksInALargeLaunch(t *testing.T) {
	const n, share = 1 << 15, 8
	Each(t, func(t *testing.T, q *sickle.Queue) {
		locks, counts, failures := make([]uint32, n/share), make([]int32, n/share), make([]int, n)
		limit := maxTries(q)
		Must(t, q.For(n, func(i int) {
			for atomic.OrUint32(&locks[i/share], 1) != 0 && failures[i] < limit {
				failures[i]++
			}
			counts[i/share]++
			atomic.AndUint32(&locks[i/share], 0)
		}))
		Equal(t, counts, Table(n/share, func(int) int32 { return share }))
		for i, count := range failures {
			if count == limit {
				t.Fatalf("item %d never got its lock", i)
			}
		}
	})
}

// The holder comes last in its group, and on a device that runs items in turn the others start to spin first.
func TestSpinLockHeldAcrossABarrier(t *testing.T) {
	const groups, size = 3, 70
	Each(t, func(t *testing.T, q *sickle.Queue) {
		locks, shared := make([]spinLock, groups), sickle.NewLocal[int](size)
		for i := range locks {
			locks[i].limit = maxTries(q)
		}
		seen := make([]int, groups*size)
		Must(t, q.ForGroups(sickle.Size(groups), sickle.Size(size), func(it sickle.Item) {
			l, s, x := &locks[it.Group().X], shared.Slice(it), it.Local().X
			if s[x] = x; x == size-1 {
				l.lock()
			}
			it.Barrier()
			if x != size-1 {
				l.lock()
			}
			l.add(s[size-1-x])
			l.unlock()
			it.Barrier()
			seen[it.Global().X] = l.sum
		}))
		for i := range locks {
			locks[i].check(t, size*(size-1)/2)
		}
		Equal(t, seen, Table(len(seen), func(int) int { return size * (size - 1) / 2 }))
	})
}

func TestSpinLockBetweenGroupOperations(t *testing.T) {
	const groups, size = 3, 70
	Each(t, func(t *testing.T, q *sickle.Queue) {
		l, totals := &spinLock{limit: maxTries(q)}, make([]int, groups*size)
		Must(t, q.ForGroups(sickle.Size(groups), sickle.Size(size), func(it sickle.Item) {
			total := it.Local().X
			for range 2 {
				total = group.Reduce(it, total, func(a, b int) int { return max(a, b) }) + 1
				l.lock()
				l.add(total)
				l.unlock()
			}
			totals[it.Global().X] = total
		}))
		l.check(t, groups*size*(2*size+1))
		Equal(t, totals, Table(len(totals), func(int) int { return size + 1 }))
	})
}

// A lock orders plain stores too, where nothing reads them.
func TestSpinLockAroundStores(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		var lock atomic.Int32
		var first, second int
		limit := maxTries(q)
		Must(t, q.For(300, func(i int) {
			for tries := 0; !lock.CompareAndSwap(0, 1); tries++ {
				if tries > limit {
					panic("no lock")
				}
			}
			first, second = i, i
			lock.Store(0)
		}))
		Equal(t, first, second)
	})
}

// The others must not go on waiting for a holder that has panicked. On host they would, as in any Go program.
func TestPanicWhileHoldingASpinLock(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if q.Device().ID() == "host" {
			t.Skip("plain Go code cannot be stopped")
		}
		var lock atomic.Int32
		limit := maxTries(q)
		holderPanics := func(i int) {
			for tries := 0; lock.Or(1) != 0; tries++ {
				if tries > limit {
					println("gave up")
					return
				}
			}
			if i == 5 {
				panic("holder")
			}
			lock.And(0)
		}
		printed := writtenTo(t, &os.Stderr, func() { Equal(t, Panicked(t, q, q.For(300, holderPanics)).Msg, "holder") })
		Equal(t, printed, "")
	})
}
