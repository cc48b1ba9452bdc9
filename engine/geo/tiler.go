package geo

// Tiler finds the cells of a grid that shapes intersect. It is for one goroutine.
type Tiler struct {
	Grid Grid
	// Bounds, if not nil, leaves out the cells that it does not overlap.
	Bounds *Box

	shape *Shape
	// visit takes a span that the shape intersects. It says whether to halve it, or to stop altogether.
	visit func(s span, filled bool) (halve, stop bool)
	edges []edge // a stack: each level of the descent has those that touch its span
}

// span is a rectangle of cells, from its first column and row to its last.
type span struct{ west, east, north, south int64 }

func (s span) cells() int64 { return (s.east - s.west + 1) * (s.south - s.north + 1) }

// OnlyCell returns the cell of a shape, if its box is enough to tell that there is exactly one.
func (t *Tiler) OnlyCell(b Bounds) (cell int64, ok bool) {
	box := b.rect()
	cell = t.Grid.Cell(box.anchor().point())
	area := t.Grid.Box(cell)
	return cell, t.Grid.encoded(area).includes(box) && (t.Bounds == nil || t.Bounds.Overlaps(area))
}

// Cells visits each cell that a shape intersects, until visit returns false.
func (t *Tiler) Cells(shape *Shape, visit func(cell int64) bool) {
	t.walk(shape, func(s span, filled bool) (halve, stop bool) {
		if s.cells() > 1 && (!filled || t.Bounds != nil) {
			return true, false
		}
		for column := s.west; column <= s.east; column++ {
			for row := s.north; row <= s.south; row++ {
				if !visit(t.Grid.At(column, row)) {
					return false, true
				}
			}
		}
		return false, false
	})
}

// FewestCells returns a number of cells that a shape is sure to intersect, so that one with too
// many can be refused before they are listed. It is quick, and 0 unless there could be very many.
func (t *Tiler) FewestCells(shape *Shape, b Bounds) (count int64) {
	const many, pieces = 1 << 20, 1 << 12
	all := t.spanOf(b).cells()
	if all < many {
		return 0
	}
	inBounds := func(column, row int64) bool {
		return t.Bounds == nil || t.Bounds.Overlaps(t.Grid.Box(t.Grid.At(column, row)))
	}
	t.walk(shape, func(s span, filled bool) (halve, stop bool) {
		whole := filled && inBounds(s.west, s.north) && inBounds(s.east, s.south) && inBounds((s.west+s.east)/2, s.north)
		if whole {
			count += s.cells()
		}
		return !whole && s.cells() > all/pieces, false
	})
	return count
}

func (t *Tiler) spanOf(b Bounds) (s span) {
	box := b.rect()
	s.west, s.north = t.Grid.Locate(vertex{box.minX, box.maxY}.point())
	s.east, s.south = t.Grid.Locate(vertex{box.maxX, box.minY}.point())
	return s
}

func (t *Tiler) walk(shape *Shape, visit func(s span, filled bool) (halve, stop bool)) {
	t.shape, t.visit, t.edges = shape, visit, t.edges[:0]
	for _, p := range shape.paths {
		for e := range p.edges {
			t.edges = append(t.edges, e)
		}
	}
	t.descend(t.spanOf(shape.Bounds()), 0, false)
}

// descend visits a span if the shape intersects it. The edges that may touch it are those from
// first on. If filled, the span is known to be inside a polygon.
func (t *Tiler) descend(s span, first int, filled bool) (goOn bool) {
	box, southEast := t.Grid.Box(t.Grid.At(s.west, s.north)), t.Grid.Box(t.Grid.At(s.east, s.south))
	box.MinLat, box.MaxLon = southEast.MinLat, southEast.MaxLon
	if t.Bounds != nil && !t.Bounds.Overlaps(box) {
		return true
	}
	end := len(t.edges)
	defer func() { t.edges = t.edges[:end] }()
	if !filled {
		area := t.Grid.encoded(box)
		for _, e := range t.edges[first:end] {
			if !area.touches(e) {
				continue
			}
			t.edges = append(t.edges, e)
			if s.cells() == 1 { // one edge is enough to know
				break
			}
		}
		filled = len(t.edges) == end
		if filled && !t.shape.encloses(area.anchor()) {
			return true
		}
	}
	if halve, stop := t.visit(s, filled); !halve {
		return !stop
	}
	before, after := s, s
	if s.east-s.west > s.south-s.north {
		before.east = (s.west + s.east) / 2
		after.west = before.east + 1
	} else {
		before.south = (s.north + s.south) / 2
		after.north = before.south + 1
	}
	return t.descend(before, end, filled) && t.descend(after, end, filled)
}
