package footprint

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// set is some locations, and nil is none. Equal sets are one object, so where thousands of pointers have the
// same thousand targets, as those that pass through a shared function do, the work on them is done once.
type set struct {
	number    int
	members   []int32 // in order, as numbers of [sets.alone]
	locations []location
}

func (s *set) all() []location {
	if s == nil {
		return nil
	}
	return s.locations
}

// sets makes the sets of one analysis.
type sets struct {
	alone      []*set // the set of each location
	byLocation map[location]*set
	byMembers  map[string]*set
	byParts    map[[2]*set]*set
}

func newSets() sets {
	return sets{byLocation: map[location]*set{}, byMembers: map[string]*set{}, byParts: map[[2]*set]*set{}}
}

func (t *sets) count() int { return len(t.alone) + len(t.byMembers) }

func (t *sets) only(l location) *set {
	s := t.byLocation[l]
	if s == nil {
		s = &set{t.count(), []int32{int32(len(t.alone))}, []location{l}}
		t.byLocation[l], t.alone = s, append(t.alone, s)
	}
	return s
}

// union may overwrite its argument.
func (t *sets) union(parts ...*set) *set {
	parts = slices.DeleteFunc(parts, func(s *set) bool { return s == nil })
	slices.SortFunc(parts, func(a, b *set) int { return cmp.Compare(a.number, b.number) })
	switch parts = slices.Compact(parts); len(parts) {
	case 0:
		return nil
	case 1:
		return parts[0]
	case 2:
		pair := [2]*set(parts)
		if t.byParts[pair] == nil {
			t.byParts[pair] = t.merge(parts)
		}
		return t.byParts[pair]
	}
	return t.merge(parts)
}

func (t *sets) merge(parts []*set) *set {
	var members []int32
	for _, s := range parts {
		members = append(members, s.members...)
	}
	slices.Sort(members)
	members = slices.Compact(members)
	key, _ := binary.Append(nil, binary.LittleEndian, members)
	s := t.byMembers[string(key)]
	if s == nil {
		s = &set{t.count(), slices.Clone(members), make([]location, len(members))}
		for i, member := range members {
			s.locations[i] = t.alone[member].locations[0]
		}
		t.byMembers[string(key)] = s
	}
	return s
}
