package opt

// shareRows is coarsen for a target whose lanes already run along X. It gives
// each lane an item of several rows, where those read the same memory, as the
// rows of a matrix product do. The number of rows must divide the range.
func (l *lowering) shareRows() {
	const (
		mostRows = 4
		maxSize  = 1200
	)
	if l.Dims < 2 || !l.Shape.Long[1] || !mayJam(l.f) {
		return
	}
	f := l.f.Clone()
	singleReturn(f)
	p := profileOf(f, 1)
	if p.apart > 0 || p.shared < worthSharing*p.total {
		return
	}
	for rows := mostRows; rows > 1; rows /= 2 {
		if rows*p.size <= maxSize && l.isMultiple(InputCount+1, int64(rows)) {
			l.PerThread[1] = rows
			jam(l.f, 1, rows, 1)
			Simplify(l.f)
			return
		}
	}
}
