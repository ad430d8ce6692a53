package footprint

import (
	"slices"

	"github.com/sickle/sickle/internal/ir"
)

// MapParam is a parameter that is a map. Map describes its type, and Table is among the kernel's objects.
type MapParam struct {
	Param *ir.Value
	Map   string
	Table int
}

// tableOf is where an [ir.OpMapTable] takes a location. One of the host's cannot be changed.
func (a *PointsTo) tableOf(l location, v *ir.Value) (location, bool) {
	if !l.isHost() || v.Imm != 0 {
		return l, l.space == ir.SpacePrivate
	}
	table := a.start(object{identity: identity{origin: v}, space: ir.SpaceGlobal, size: v.Size})
	if !slices.Contains(l.tables, table.object) {
		l.tables = append(l.tables, table.object)
	}
	return table, true
}

func (m *finder) addMapParams(o *object) {
	for _, table := range o.tables {
		if i, touched := m.index[table]; touched {
			m.Maps = append(m.Maps, MapParam{o.origin, table.origin.Text, i})
		}
	}
}

// edgesTo is the edge, or if it leads to a map, one like it for each of the tables.
func (m *finder) edgesTo(o *object, edge Edge) (edges []Edge) {
	if o.tables == nil {
		return []Edge{edge}
	}
	for _, table := range o.tables {
		if i, touched := m.index[table]; touched {
			edge.Map, edge.Target = table.origin.Text, i
			edges = append(edges, edge)
		}
	}
	return edges
}
