package conformance

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/sickle/sickle"
	"github.com/sickle/sickle/algo"
	"github.com/sickle/sickle/internal/test/testenv"
)

func holdDeep(t *testing.T, roots ...any) *sickle.Buffer {
	t.Helper()
	b, err := sickle.NewDeepBuffer(roots...)
	Must(t, err)
	t.Cleanup(func() { Must(t, b.Discard()) })
	return b
}

// sendsNothing runs a launch whose kernel may be new, and that sends no more than its closure's variables.
func sendsNothing(t *testing.T, q *sickle.Queue, launch func() error) {
	t.Helper()
	before := q.Stats().BytesToDevice
	Must(t, launch())
	if sent := q.Stats().BytesToDevice - before; sent > 256 {
		t.Errorf("%d bytes were sent again", sent)
	}
}

type searchNode struct {
	key         int
	visits      int32
	name        string
	left, right *searchNode
	weights     []int16
}

func (n *searchNode) insert(key int) *searchNode {
	switch {
	case n == nil:
		return &searchNode{key: key, name: fmt.Sprint("n", key), weights: Table(key%4, func(i int) int16 { return int16(key + i) })}
	case key < n.key:
		n.left = n.left.insert(key)
	case key > n.key:
		n.right = n.right.insert(key)
	}
	return n
}

func (n *searchNode) find(key int) *searchNode {
	for n != nil && n.key != key {
		if key < n.key {
			n = n.left
		} else {
			n = n.right
		}
	}
	return n
}

func (n *searchNode) score() (total int) {
	if n == nil {
		return -1
	}
	for _, w := range n.weights {
		total += int(w)
	}
	return total + int(n.name[len(n.name)-1])
}

const treeKeys = 300

func randomTree() (root *searchNode) {
	for _, key := range rand.New(rand.NewPCG(1, 1)).Perm(treeKeys) {
		if key%7 != 3 {
			root = root.insert(key)
		}
	}
	return root
}

func TestDeepTree(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		tree, twin, got := randomTree(), randomTree(), make([]int, treeKeys)
		b := holdDeep(t, &tree)
		search := func(from *searchNode) error {
			return q.For(len(got), func(i int) { got[i] = from.find(i).score() })
		}
		agree := func(from *searchNode) {
			t.Helper()
			Equal(t, got, Table(treeKeys, func(i int) int { return from.find(i).score() }))
		}
		Must(t, search(tree))
		agree(twin)
		runtime.GC()
		sendsNothing(t, q, func() error { return search(tree.left) })
		agree(twin.left)

		// Another kernel uses the same copy, compares pointers, and writes fields and slices.
		special := tree.right
		count := func(root, special *searchNode) func(i int) {
			return func(i int) {
				if n := root.find(i); n == special {
					n.visits += 10
				} else if n != nil && len(n.weights) > 0 {
					n.visits, n.weights[0] = n.visits+1, n.weights[0]*2
				}
			}
		}
		for range 2 {
			sendsNothing(t, q, func() error { return q.For(treeKeys, count(tree, special)) })
			for i := range treeKeys {
				count(twin, twin.right)(i)
			}
		}
		Equal(t, tree.find(special.key).name, twin.right.name) // the host may read these at any time
		Must(t, q.For(1, func(int) { got[0] = int(special.visits) }))
		Equal(t, got[0], 20)
		Must(t, b.View(func() { Equal(t, tree, twin) }))

		Must(t, b.Update(func() { tree, twin = &searchNode{key: -1, name: "top", right: tree.insert(3)}, twin.insert(3) }))
		Must(t, search(tree))
		agree(twin)
		sendsNothing(t, q, func() error { return search(tree) })
		Must(t, b.Close())
		Equal(t, tree.right, twin)
	})
}

type deepLayer interface{ apply(x int) int }

type (
	scaling struct{ by []int }
	bending func(int) int
	nothing struct{}
)

func (s *scaling) apply(x int) int { return x * s.by[x&1] }
func (f bending) apply(x int) int  { return f(x) }
func (nothing) apply(x int) int    { return x }

type shifting struct {
	by   int
	name string
}

func (s shifting) apply(x int) int { return x + s.by + len(s.name) + int(s.name[0]) }

func TestDeepLayers(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		table, first := Table(500, func(i int) int { return i * i }), &scaling{[]int{2, 3}}
		layers := []deepLayer{first, shifting{5, "a"}, nothing{}, bending(func(x int) int { return table[x%500] }),
			bending(shifting{1, "bc"}.apply)}
		got := make([]int, 40)
		b := holdDeep(t, layers, got)
		run := func(i int) int {
			for _, l := range layers {
				i = l.apply(i)
			}
			return i
		}
		launch := func() error { return q.For(len(got), func(i int) { got[i] = run(i) }) }
		check := func() {
			t.Helper()
			Must(t, b.View(func() { Equal(t, got, Table(len(got), run)) }))
		}
		Must(t, launch())
		sendsNothing(t, q, launch)
		check()
		Must(t, b.Update(func() { first.by[1] = 7 }, first.by))
		sendsNothing(t, q, launch)
		check()
		Must(t, sickle.Copy(q, first.by, []int{4, 9}))
		Must(t, launch())
		check()
		Must(t, b.Update(func() { layers[2] = &scaling{[]int{5, 6}} }))
		Must(t, launch())
		check()
	})
}

func TestDeepGraphAndStrings(t *testing.T) {
	type vertex struct {
		out   []*vertex
		label string
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		text, vertices := strings.Repeat("abcdefg", 100), make([]vertex, 200)
		for i := range vertices {
			vertices[i] = vertex{Table(1+i%3, func(k int) *vertex { return &vertices[(i*7+k)%200] }), text[i : 2*i+1]}
		}
		holdDeep(t, vertices)
		walk := func(v *vertex) int {
			for step := range 5 {
				v = v.out[step%len(v.out)]
			}
			return len(v.label) + int(v.label[len(v.label)/2])
		}
		got := make([]int, 200)
		Must(t, q.For(200, func(i int) { got[i] = walk(&vertices[i]) }))
		Equal(t, got, Table(200, func(i int) int { return walk(&vertices[i]) }))

		// Ordinary memory may point into the buffer, and out of it.
		starts := []*vertex{&vertices[9], {out: []*vertex{&vertices[4]}}, &vertices[150]}
		got = got[:3]
		sendsNothing(t, q, func() error { return q.For(3, func(i int) { got[i] = walk(starts[i]) }) })
		Equal(t, got, Table(3, func(i int) int { return walk(starts[i]) }))
	})
}

type (
	deepTerm    interface{ at(x int) int }
	fixedTerm   int
	theUnknown  struct{}
	productTerm [2]deepTerm
	sumTerm     struct{ terms []deepTerm }
)

func (c fixedTerm) at(int) int     { return int(c) }
func (*theUnknown) at(x int) int   { return x }
func (p productTerm) at(x int) int { return p[0].at(x) * p[1].at(x) }

func (t *sumTerm) at(x int) (sum int) {
	for _, term := range t.terms {
		sum += term.at(x)
	}
	return sum
}

func newDeepTerm(depth, seed int) deepTerm {
	switch {
	case depth == 0 && seed%2 == 0:
		return new(theUnknown)
	case depth == 0:
		return fixedTerm(seed * seed)
	case depth%2 == 0:
		return productTerm{newDeepTerm(depth-1, seed), newDeepTerm(depth-1, seed+1)}
	}
	return &sumTerm{Table(seed%4, func(i int) deepTerm { return newDeepTerm(depth-1, seed+i) })}
}

func TestDeepRecursionAndOddRoots(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		var current atomic.Pointer[[3]int]
		current.Store(&[3]int{4, 5, 6})
		f, text, when := newDeepTerm(7, 2), strings.Repeat("xyz", 400), time.Now()
		bytes := []byte(text)
		views := []string{unsafe.String(&bytes[1], 700), text[5:9], ""}
		got := make([]int, 20)
		b := holdDeep(t, f, text, &current, &when, views, bytes, got, []int(nil))
		want := func(i int) int {
			return f.at(i) + int(text[i*50]) + current.Load()[i%3] + int(views[i%2][i%4]) + int(bytes[i])
		}
		launch := func() error { return q.For(len(got), func(i int) { got[i] = want(i) }) }
		Must(t, launch())
		sendsNothing(t, q, launch)
		_ = when.String()
		Must(t, b.View(func() { Equal(t, got, Table(len(got), want)) }))
	})
}

func TestDeepMaps(t *testing.T) {
	type state struct {
		next   map[byte]*state
		counts map[string][]int32
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		words := Table(60, func(i int) string { return fmt.Sprint(i * i * 37) })
		ids, trie := map[string]int{}, new(state)
		for i, word := range words[:50] {
			s := trie
			for k := range len(word) {
				if s.next == nil {
					s.next = map[byte]*state{}
				}
				if s.next[word[k]] == nil {
					s.next[word[k]] = new(state)
				}
				s = s.next[word[k]]
			}
			ids[word], s.counts = i+1, map[string][]int32{"seen": {0, int32(i)}}
		}
		got := make([]int, len(words))
		b := holdDeep(t, ids, trie, words, got)
		look := func(from *state, word string) int {
			for k := 0; k < len(word) && from != nil; k++ {
				from = from.next[word[k]]
			}
			if from == nil || from.counts == nil {
				return ids[word]
			}
			return 100*int(from.counts["seen"][1]) + ids[word]
		}
		check := func(from *state) {
			t.Helper()
			Must(t, q.For(len(words), func(i int) { got[i] = look(from, words[i]) }))
			Must(t, b.View(func() { Equal(t, got, Table(len(words), func(i int) int { return look(from, words[i]) })) }))
		}
		check(trie)
		sendsNothing(t, q, func() error { check(trie); return nil })
		check(&state{next: map[byte]*state{'3': trie.next['1'], '1': {next: trie.next}}})
		Must(t, b.Update(func() { ids[words[55]] = 9 }))
		check(trie)
		ids[words[0]]++
		testenv.ErrorSays(t, b.View(func() {}), "outside Update")
	})
}

func TestDeepChangeOutsideUpdate(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		for name, change := range map[string]func(n *searchNode){
			"pointer": func(n *searchNode) { n.left = nil },
			"length":  func(n *searchNode) { n.weights = n.weights[:0] },
			"field":   func(n *searchNode) { n.visits = 0 },
			"element": func(n *searchNode) { n.weights[0] = 0 },
		} {
			tree := (*searchNode)(nil).insert(5).insert(1).insert(9)
			tree.weights[0] = 0
			b := holdDeep(t, tree)
			launch := func() error {
				return q.For(10, func(i int) {
					if n := tree.find(i); n != nil {
						n.visits, n.weights[0] = n.visits+1, n.weights[0]+1
					}
				})
			}
			Must(t, errors.Join(launch(), q.Wait()))
			change(tree)
			err := b.View(func() {
				if name == "pointer" || name == "length" || tree.visits*int32(tree.weights[0]) != 0 {
					t.Errorf("the change of a %s was lost, or not seen", name)
				}
			})
			if err != nil && !strings.Contains(err.Error(), "deep_test.go") {
				t.Errorf("%s: %v", name, err)
			}
			Equal(t, b.Update(func() {}) != nil, err != nil)
			Must(t, b.Update(func() { tree.visits, tree.weights = 4, []int16{0} }))
			Must(t, errors.Join(launch(), b.Close()))
			Equal(t, tree.visits, 5)
		}
	})
}

func TestDeepRecordsUnderTheirMutex(t *testing.T) {
	type record struct {
		name string
		hits int
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		var table struct {
			sync.RWMutex
			records []record
			buffer  *sickle.Buffer
		}
		table.records = []record{{"a", 0}, {"bb", 0}, {"ccc", 0}}
		b := holdDeep(t, &table)
		table.RLock()
		Must(t, q.For(3, func(i int) { table.records[i].hits += len(table.records[i].name) }))
		table.RUnlock()
		table.buffer = b

		kept := make([]record, 3)
		n, err := algo.Filter(q, kept, table.records, func(r record) bool { return r.hits != 2 })
		Must(t, err)
		Equal(t, kept[:n], []record{{"a", 1}, {"ccc", 3}})
		if err := algo.SortFunc(q, table.records, func(a, b record) int { return b.hits - a.hits }); err == nil {
			t.Error("pointers were moved outside Update")
		}
		Must(t, q.For(3, func(i int) { table.records[i].hits *= 2 }))
		Must(t, sickle.Copy(q, kept, table.records))
		Equal(t, kept[2], record{"ccc", 6})
		Equal(t, sickle.Fill(q, table.records, record{}) != nil, true)
		table.Lock()
		defer table.Unlock()
		Must(t, b.Update(func() { Equal(t, table.records[1].hits, 4) }))
	})
}

func TestDeepMutexesAnywhere(t *testing.T) {
	type shard struct {
		sync.Mutex
		hits int32
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		inArray, inSlice := new(struct{ shards [2]shard }), make([]shard, 2)
		b := holdDeep(t, inArray, inSlice)
		Must(t, q.For(2, func(i int) { inArray.shards[i].hits, inSlice[i].hits = 1, 2 }))
		Must(t, q.Wait())
		if !inArray.shards[1].TryLock() || !inSlice[1].TryLock() {
			t.Fatal("a mutex was scrambled")
		}
		Must(t, b.Close())
		Equal(t, [2]int32{inArray.shards[1].hits, inSlice[1].hits}, [2]int32{1, 2})
		Equal(t, inArray.shards[1].TryLock() || inSlice[1].TryLock(), false)
	})
}

// A deep buffer does not look into a Queue, but a Dim is data like any other.
func TestDeepDims(t *testing.T) {
	type box struct {
		size   sickle.Dim
		origin *sickle.Dim
	}
	Each(t, func(t *testing.T, q *sickle.Queue) {
		boxes, got := []box{{origin: &sickle.Dim{X: 1}}}, make([]int, 1)
		b := holdDeep(t, boxes)
		launch := func() error { return q.For(1, func(i int) { got[i] = boxes[i].size.X + boxes[i].origin.X }) }
		Must(t, launch())
		boxes[0].size.X = 5
		if err := errors.Join(launch(), b.View(func() {})); err == nil {
			Equal(t, got[0], 6)
		} else {
			testenv.ErrorSays(t, err, "outside Update")
		}
	})
}

func TestDeepSharing(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		rows := Table(4, func(int) []int32 { return make([]int32, 5) })
		step := func(rows [][]int32) {
			t.Helper()
			Must(t, q.For(len(rows), func(i int) { rows[i][i]++ }))
		}
		before, err := sickle.NewBuffer(rows[0])
		Must(t, err)
		first := holdDeep(t, rows)
		step(rows)
		after, err := sickle.NewBuffer(rows[1][1:3])
		Must(t, err)
		others := [][]int32{rows[2], rows[3]}
		second := holdDeep(t, others)
		step(rows)
		step(others)
		Must(t, after.View(func() { Equal(t, rows[1][1], 2) }))
		Must(t, before.Close())
		step(rows)
		Must(t, first.View(func() {
			if err := q.For(1, func(i int) { rows[3][i]++ }); len(sickle.Devices()) > 1 && !errors.Is(err, sickle.ErrBusy) {
				t.Errorf("a launch in View gave %v", err)
			}
			rows[3][0] = 0
		}))
		Must(t, errors.Join(first.Close(), after.Close()))
		step(others)
		Must(t, second.Close())
		Equal(t, rows, [][]int32{{3, 0, 0, 0, 0}, {0, 3, 0, 0, 0}, {2, 0, 3, 0, 0}, {0, 2, 0, 3, 0}})
	})
}

func TestDeepFailures(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		allocated, err := sickle.Alloc[int](q, sickle.DeviceMemory, 4)
		Must(t, err)
		defer sickle.Free(q, allocated)
		for _, root := range []any{nil, 3, q, [][]int{allocated}} {
			if _, err := sickle.NewDeepBuffer(root); err == nil {
				t.Errorf("a root of type %T was taken", root)
			}
		}
		rows := [][]int{{1}, {2, 3}}
		b := holdDeep(t, &rows)
		Equal(t, b.View(func() {}, []int{1}) != nil, true)
		Equal(t, b.Update(func() { rows = append(rows, allocated) }) != nil, true)
		Must(t, b.Update(func() { rows = rows[:2] }))
		Panicked(t, q, q.For(2, func(i int) { rows[i][1] = 7 }))
		NeedKernels(t)
		testenv.ErrorSays(t, b.View(func() {}), "out of range")
		testenv.ErrorSays(t, Hold(t, rows[1]).View(func() {}), "out of range")
	})
}

func TestDeepUpdatesBesideLaunches(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		var reading sync.RWMutex // which the host needs to read a variable that it also changes
		words := []string{"a", "a"}
		b := holdDeep(t, &words)
		var all sync.WaitGroup
		for range 3 {
			all.Go(func() {
				for got := make([]byte, 2); got[0] != 'k' && !t.Failed(); {
					reading.RLock()
					err := q.For(2, func(i int) { got[i] = words[i][0] })
					reading.RUnlock()
					if err != nil || got[0] != got[1] {
						t.Errorf("got %q, %v", got, err)
					}
				}
			})
		}
		for letter := 'b'; letter <= 'k'; letter++ {
			reading.Lock()
			Must(t, b.Update(func() { words = []string{string(letter), string(letter)} }))
			reading.Unlock()
		}
		all.Wait()
	})
}

// BenchmarkDeepLaunch times a warm search of trees of several sizes, and weighs what holding each takes.
func BenchmarkDeepLaunch(b *testing.B) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, selector := range Selectors() {
		for _, n := range []int{1000, 1_000_000} {
			b.Run(fmt.Sprint(selector, "/", n), func(b *testing.B) {
				q, err := sickle.NewQueue(sickle.On(selector))
				Must(b, err)
				defer q.Close()
				var tree *searchNode
				empty, got := heap(), make([]int, 1)
				for _, key := range rand.New(rand.NewPCG(1, 1)).Perm(n) {
					tree = tree.insert(key)
				}
				built, start := heap(), time.Now()
				held, err := sickle.NewDeepBuffer(tree)
				Must(b, err)
				defer held.Discard()
				holding, extra := time.Since(start), heap()-built
				launch := func() { Must(b, q.For(1, func(i int) { got[i] = tree.find(n / 3).score() })) }
				for launch(); b.Loop(); {
					launch()
				}
				b.ReportMetric(float64(holding.Nanoseconds())/float64(n), "ns/node-to-hold")
				b.ReportMetric(float64(extra)/float64(built-empty), "host/data")
				b.ReportMetric(float64(q.Stats().BytesInUse)/float64(built-empty), "device/data")
			})
		}
	}
}
