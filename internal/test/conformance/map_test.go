package conformance

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/sickle/sickle"
)

func TestOwnMaps(t *testing.T) {
	Agree(t, 30, func(i int) (out [4]int) {
		counts := map[int16]int{-1: 5}
		for j := range 5 * i {
			counts[int16(j*j%37)]++
			if j%3 == 0 {
				delete(counts, int16(j%37))
			}
		}
		for key, n := range counts {
			if out[0] += int(key) * n; n == 1 {
				delete(counts, key)
			}
		}
		if _, ok := counts[4]; ok {
			out[1] = counts[4] + counts[999]
		}
		out[2] = len(counts)
		clear(counts)
		counts[1] += 2
		out[3] = len(counts) + counts[1]
		return out
	})
}

func TestOwnMapsOfStrings(t *testing.T) {
	Costly(t)
	lines := []string{"b a b", "", "x y z x x", "one"}
	Agree(t, len(lines), func(i int) spelled {
		places := map[string][]int{}
		for j, word := range strings.Fields(lines[i]) {
			places[word] = append(places[word], j)
		}
		text := ""
		for _, word := range slices.Sorted(maps.Keys(places)) {
			text += strings.Repeat(word, len(places[word]))
		}
		return spell(text)
	})
}

func TestCapturedMaps(t *testing.T) {
	type key struct {
		n    int8
		name string
		x    float32
		p    *int
	}
	names, targets := []string{"a", "bb", "", "absent"}, make([]int, 2)
	byName := map[string][]int{"a": {1}, "bb": {2, 3}, "": nil}
	byKey := map[key]bool{{-1, "a", 0, &targets[0]}: true, {-2, "bb", 0, &targets[1]}: true, {x: float32(math.NaN())}: true}
	byAny := map[any]int{0: 1, "bb": 2, [2]uint16{2, 2}: 3, nil: 4}
	squares, none := map[int]struct{}{}, map[int]int(nil)
	for i := range 300 {
		squares[i*i] = struct{}{}
	}
	Agree(t, 5, func(i int) (out [5]int) {
		name := names[i%4]
		for _, x := range byName[name] {
			out[0] += x
		}
		if byKey[key{int8(-1 - i), name, float32(math.Copysign(0, -1)), &targets[i%2]}] {
			out[1] = len(byKey)
		}
		out[2] = byAny[[]any{i, name, [2]uint16{2, uint16(i)}, nil, names}[i]]
		for square := range squares {
			out[3] += square % (i + 2)
		}
		out[4] = none[i] + len(none)
		return out
	})
}

func TestMapsThatDataPicks(t *testing.T) {
	nested := map[int]map[string]int{1: {"x": 10}, 2: {"x": 20, "y": 1}, 3: nil}
	rows := Table(9, func(i int) map[int]int { return map[int]int{i: i * i, 0: 7} })
	rows[4] = nil
	Agree(t, len(rows), func(i int) [3]int {
		either := rows[0]
		if i%2 == 0 {
			either = maps.Clone(rows[8])
			either[0] = -1
		}
		return [3]int{nested[i]["x"] + len(nested[i]), rows[i][i], either[0]}
	})
}

func TestMapsAreReadAtEachLaunch(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		m, got := map[int]int{}, make([]int, 3)
		for round := range 3 {
			m[round] = round + 1
			Must(t, q.For(len(got), func(i int) { got[i] = m[i] }))
			Equal(t, got, Table(len(got), func(i int) int { return m[i] }))
		}
	})
}

func TestCapturedMapsCannotChange(t *testing.T) {
	Each(t, func(t *testing.T, q *sickle.Queue) {
		if q.Device().ID() == "host" {
			t.Skip("host has no such limit")
		}
		m := map[int]int{1: 1}
		kernels := []func(int){func(i int) { m[i] = 2 }, func(i int) { delete(m, i) }}
		for _, kernel := range kernels {
			err := q.For(2, kernel)
			if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "map_test.go") {
				t.Errorf("got %v", err)
			}
		}
		Equal(t, m, map[int]int{1: 1})
	})
}
