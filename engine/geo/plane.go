package geo

import "math"

// Shapes are compared on a plane whose unit is one step of an encoded coordinate. All the
// coordinates are whole numbers or halves, so the tests in this file are exact.

// vertex is a point on that plane.
type vertex struct{ x, y float64 }

// vertexOf rounds a point. A longitude beyond the date line, which only a polygon that is
// still being checked has, stays beyond it.
func vertexOf(p Point) vertex {
	v := vertex{x: math.Floor(p.Lon / lonStep), y: float64(EncodeLat(p.Lat))}
	if p.Lon == 180 {
		v.x = math.MaxInt32
	}
	return v
}

func (v vertex) point() Point { return Point{Lat: v.y * latStep, Lon: v.x * lonStep} }

// edge is a straight line between two vertices, which may be the same.
type edge struct{ a, b vertex }

// side is positive if v is to the left of the edge, negative if to the right, and zero if in
// line with it. The fused operations recover what rounding drops (Kahan's determinant).
func (e edge) side(v vertex) float64 {
	dx, dy := e.b.x-e.a.x, e.b.y-e.a.y
	rounded := float64(dy * (v.x - e.a.x))
	return math.FMA(dx, v.y-e.a.y, -rounded) + math.FMA(-dy, v.x-e.a.x, rounded)
}

func (e edge) bounds() rect {
	r := rect{minX: e.a.x, minY: e.a.y, maxX: e.b.x, maxY: e.b.y}
	if r.minX > r.maxX {
		r.minX, r.maxX = r.maxX, r.minX
	}
	if r.minY > r.maxY {
		r.minY, r.maxY = r.maxY, r.minY
	}
	return r
}

func (e edge) holds(v vertex) bool { return e.bounds().holds(v) && e.side(v) == 0 }

// touches reports whether two edges share a point.
func (e edge) touches(other edge) bool {
	return e.bounds().overlaps(other.bounds()) && e.side(other.a)*e.side(other.b) <= 0 && other.side(e.a)*other.side(e.b) <= 0
}

// crosses reports whether each edge passes from one side of the other to its other side.
func (e edge) crosses(other edge) bool {
	return e.side(other.a)*e.side(other.b) < 0 && other.side(e.a)*other.side(e.b) < 0
}

// passesEastOf reports whether a ray from v to the east crosses the edge. Of two edges that
// meet on the ray, only one that goes on to the north counts.
func (e edge) passesEastOf(v vertex) bool {
	northward := e.b.y > v.y
	return (e.a.y > v.y) != northward && (e.side(v) > 0) == northward
}

// rect is a rectangle that includes its border.
type rect struct{ minX, minY, maxX, maxY float64 }

// noRect holds nothing, and changes nothing in a union.
var noRect = rect{minX: math.Inf(1), minY: math.Inf(1), maxX: math.Inf(-1), maxY: math.Inf(-1)}

func rectOf(b Box) rect {
	return edge{vertexOf(Point{Lat: b.MinLat, Lon: b.MinLon}), vertexOf(Point{Lat: b.MaxLat, Lon: b.MaxLon})}.bounds()
}

func (r rect) union(other rect) rect {
	return rect{
		minX: min(r.minX, other.minX), minY: min(r.minY, other.minY),
		maxX: max(r.maxX, other.maxX), maxY: max(r.maxY, other.maxY),
	}
}

func (r rect) holds(v vertex) bool {
	return r.minX <= v.x && v.x <= r.maxX && r.minY <= v.y && v.y <= r.maxY
}

func (r rect) overlaps(other rect) bool {
	return r.minX <= other.maxX && other.minX <= r.maxX && r.minY <= other.maxY && other.minY <= r.maxY
}

func (r rect) includes(other rect) bool {
	return r.minX <= other.minX && other.maxX <= r.maxX && r.minY <= other.minY && other.maxY <= r.maxY
}

func (r rect) corners() [4]vertex {
	return [4]vertex{{r.minX, r.minY}, {r.maxX, r.minY}, {r.maxX, r.maxY}, {r.minX, r.maxY}}
}

// touches reports whether the rectangle and an edge share a point.
func (r rect) touches(e edge) bool {
	if r.holds(e.a) {
		return true
	}
	return r.overlaps(e.bounds()) && r.straddles(e)
}

// straddles reports whether the line through an edge has corners on both of its sides, or on it.
func (r rect) straddles(e edge) bool {
	var left, right bool
	for _, corner := range r.corners() {
		side := e.side(corner)
		left, right = left || side >= 0, right || side <= 0
	}
	return left && right
}
