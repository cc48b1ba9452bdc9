package geo

import (
	"iter"
	"slices"
)

type pathKind uint8

const (
	pointPath pathKind = iota
	linePath
	shellPath // the outer ring of a polygon
	holePath  // an inner ring of the last shell
)

// path is one point, an open line or a closed ring.
type path struct {
	kind     pathKind
	vertices []vertex
}

// edges visits a point as an edge without length.
func (p path) edges(yield func(edge) bool) {
	previous := p.vertices[0]
	for _, v := range p.vertices[min(1, len(p.vertices)-1):] {
		if !yield(edge{previous, v}) {
			return
		}
		previous = v
	}
}

func (p path) bounds() rect {
	all := noRect
	for _, v := range p.vertices {
		if !all.holds(v) {
			all = all.union(rect{minX: v.x, minY: v.y, maxX: v.x, maxY: v.y})
		}
	}
	return all
}

// rounded returns the paths of a point, a line or a polygon.
func (g Geometry) rounded() []path {
	paths := make([]path, len(g.Paths))
	kind := [...]pathKind{PointType: pointPath, LineType: linePath, PolygonType: shellPath}[g.Type]
	for i, positions := range g.Paths {
		paths[i] = path{kind: kind, vertices: make([]vertex, len(positions))}
		for j, p := range positions {
			paths[i].vertices[j] = vertexOf(p.Point)
		}
		kind = holePath
	}
	return paths
}

// encloses reports whether a vertex is inside a polygon's rings, or on one of them.
func encloses(rings []path, v vertex) (inside bool) {
	for _, ring := range rings {
		for e := range ring.edges {
			if e.a.y > v.y && e.b.y > v.y || e.a.y < v.y && e.b.y < v.y { // as most edges are
				continue
			}
			if e.holds(v) {
				return true
			}
			inside = inside != e.passesEastOf(v)
		}
	}
	return inside
}

// Bounds is a box in encoded coordinates, which never crosses the date line.
type Bounds struct{ MinLat, MaxLat, MinLon, MaxLon int32 }

func (b Bounds) rect() rect {
	return rect{minX: float64(b.MinLon), minY: float64(b.MinLat), maxX: float64(b.MaxLon), maxY: float64(b.MaxLat)}
}

func (r rect) encoded() Bounds {
	return Bounds{MinLat: clamp(r.minY), MaxLat: clamp(r.maxY), MinLon: clamp(r.minX), MaxLon: clamp(r.maxX)}
}

// Corners returns the south-west and the north-east corner, as encoded points.
func (b Bounds) Corners() (southWest, northEast int64) {
	return int64(b.MinLat)<<32 | int64(uint32(b.MinLon)), int64(b.MaxLat)<<32 | int64(uint32(b.MaxLon))
}

// Shape is all the points, lines and polygons that one document has in a field, rounded as
// points are. The zero value is empty.
//
// It is stored as a list of 32-bit words. A column sorts a document's values, so each value
// has the word's place in the list above the word.
//
//	value = place:u32 word:u32
//	words = (count:u30 kind:u2 (longitude:i32 latitude:i32){count})*
//	kind  = 0 a point | 1 a line | 2 a polygon's outer ring | 3 a hole in that polygon
type Shape struct {
	paths    []path
	vertices []vertex // the memory of decoded paths
	// Centroid is set by Add. It is computed before rounding, and stored apart.
	Centroid Centroid
}

// Add adds a normalized geometry that has no circle.
func (s *Shape) Add(g Geometry) {
	for member := range g.members {
		if member.Type != EnvelopeType {
			s.paths = append(s.paths, member.rounded()...)
			s.Centroid.Add(member.centroid())
			continue
		}
		for _, box := range member.boxes() {
			s.Add(box.polygon())
		}
	}
}

// IsEmpty reports whether the shape has no point at all.
func (s *Shape) IsEmpty() bool { return len(s.paths) == 0 }

// Encode visits the shape's column values, which ascend.
func (s *Shape) Encode(add func(value int64)) {
	var place int64
	put := func(word int32) {
		add(place<<32 | int64(uint32(word)))
		place++
	}
	for _, p := range s.paths {
		put(int32(len(p.vertices))<<2 | int32(p.kind))
		for _, v := range p.vertices {
			put(int32(v.x))
			put(int32(v.y))
		}
	}
}

// Decode replaces the shape with the one that Encode gave these values for. It reuses its memory.
func (s *Shape) Decode(values []int64) {
	s.paths, s.vertices = s.paths[:0], slices.Grow(s.vertices[:0], len(values)/2)
	for len(values) > 0 {
		kind, count := pathKind(values[0]&3), int(uint32(values[0])>>2)
		first := len(s.vertices)
		for i := range count {
			s.vertices = append(s.vertices, vertex{x: float64(int32(values[1+2*i])), y: float64(int32(values[2+2*i]))})
		}
		s.paths = append(s.paths, path{kind: kind, vertices: s.vertices[first:]})
		values = values[1+2*count:]
	}
}

// SetPoints replaces the shape with encoded points. It reuses its memory.
func (s *Shape) SetPoints(points []int64) {
	s.paths, s.vertices = s.paths[:0], slices.Grow(s.vertices[:0], len(points))
	for i, n := range points {
		s.vertices = append(s.vertices, vertex{x: float64(int32(n)), y: float64(n >> 32)})
		s.paths = append(s.paths, path{kind: pointPath, vertices: s.vertices[i:]})
	}
}

// parts visits each point, each line, and each polygon with its holes.
func (s *Shape) parts(yield func([]path) bool) {
	for first, end := 0, 1; first < len(s.paths); first, end = end, end+1 {
		for end < len(s.paths) && s.paths[end].kind == holePath {
			end++
		}
		if !yield(s.paths[first:end]) {
			return
		}
	}
}

// encloses reports whether one of the shape's polygons holds a vertex.
func (s *Shape) encloses(v vertex) bool {
	for part := range s.parts {
		if part[0].kind == shellPath && encloses(part, v) {
			return true
		}
	}
	return false
}

// Bounds returns the box around a shape that is not empty.
func (s *Shape) Bounds() Bounds {
	all := noRect
	for _, p := range s.paths {
		all = all.union(p.bounds())
	}
	return all.encoded()
}

// PartBounds visits the box around each point, line and polygon.
func (s *Shape) PartBounds() iter.Seq[Bounds] {
	return func(yield func(Bounds) bool) {
		for part := range s.parts {
			if !yield(part[0].bounds().encoded()) {
				return
			}
		}
	}
}
