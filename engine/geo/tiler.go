package geo

// Tiler finds the cells of a grid that shapes intersect. It is for one goroutine.
type Tiler struct {
	Grid Grid
	// Bounds, if not nil, leaves out the cells that it does not overlap.
	Bounds *Box

	shape *Shape
	visit func(cell int64) bool
	edges []edge // a stack: each level of the descent has those that touch its span
}

// span is a rectangle of cells, from its first column and row to its last.
type span struct{ west, east, north, south int64 }

// OnlyCell returns the cell of a shape, if its box is enough to tell that there is exactly one.
func (t *Tiler) OnlyCell(b Bounds) (cell int64, ok bool) {
	box := b.rect()
	cell = t.Grid.Cell(box.anchor().point())
	area := t.Grid.Box(cell)
	return cell, t.Grid.encoded(area).includes(box) && (t.Bounds == nil || t.Bounds.Overlaps(area))
}

// Cells visits each cell that a shape intersects, until visit returns false.
func (t *Tiler) Cells(s *Shape, visit func(cell int64) bool) {
	t.shape, t.visit, t.edges = s, visit, t.edges[:0]
	for _, p := range s.paths {
		for e := range p.edges {
			t.edges = append(t.edges, e)
		}
	}
	box := s.Bounds().rect()
	var all span
	all.west, all.north = t.Grid.Locate(vertex{box.minX, box.maxY}.point())
	all.east, all.south = t.Grid.Locate(vertex{box.maxX, box.minY}.point())
	t.descend(all, 0, false)
}

// descend halves a span until it is one cell. The edges that may touch it are those from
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
			if area.touches(e) {
				t.edges = append(t.edges, e)
			}
		}
		filled = len(t.edges) == end
		if filled && !t.shape.encloses(area.anchor()) {
			return true
		}
	}
	before, after := s, s
	switch {
	case s.west == s.east && s.north == s.south:
		return t.visit(t.Grid.At(s.west, s.north))
	case s.east-s.west > s.south-s.north:
		before.east = (s.west + s.east) / 2
		after.west = before.east + 1
	default:
		before.south = (s.north + s.south) / 2
		after.north = before.south + 1
	}
	return t.descend(before, end, filled) && t.descend(after, end, filled)
}

