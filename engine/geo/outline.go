package geo

import (
	"cmp"
	"math"
	"slices"
)

// outline is the figure of a line or a polygon. Its edges are the leaves of a binary tree of
// boxes. Edges that follow each other are near each other, so the tree needs no sorting.
type outline struct {
	edges  []edge
	boxes  []rect // node 1 is the root, and the children of node i are 2i and 2i+1
	isArea bool
	inHole []vertex // a point inside each hole
}

// leafEdges is how many edges share a box of the tree. Testing a few is cheaper than descending.
const leafEdges = 4

func newOutline(paths []path) *outline {
	count := 0
	for _, p := range paths {
		count += len(p.vertices)
	}
	o := &outline{edges: make([]edge, 0, count), isArea: paths[0].kind == shellPath}
	for _, p := range paths {
		o.edges = slices.AppendSeq(o.edges, p.edges)
	}
	leaves := 1
	for leaves*leafEdges < len(o.edges) {
		leaves *= 2
	}
	o.boxes = slices.Repeat([]rect{noRect}, 2*leaves)
	for i, e := range o.edges {
		leaf := leaves + i/leafEdges
		o.boxes[leaf] = o.boxes[leaf].union(e.bounds())
	}
	for node := leaves - 1; node > 0; node-- {
		o.boxes[node] = o.boxes[2*node].union(o.boxes[2*node+1])
	}
	return o
}

// anyEdge reports whether one of the edges near a rectangle passes a test.
func (o *outline) anyEdge(near rect, passes func(edge) bool) bool {
	return o.anyEdgeBelow(1, &near, passes)
}

func (o *outline) anyEdgeBelow(node int, near *rect, passes func(edge) bool) bool {
	leaves := len(o.boxes) / 2
	switch {
	case !o.boxes[node].overlaps(*near):
		return false
	case node < leaves:
		return o.anyEdgeBelow(2*node, near, passes) || o.anyEdgeBelow(2*node+1, near, passes)
	}
	first := (node - leaves) * leafEdges
	return slices.ContainsFunc(o.edges[first:min(first+leafEdges, len(o.edges))], passes)
}

func (o *outline) crossesItself() bool {
	return slices.ContainsFunc(o.edges, func(e edge) bool { return o.anyEdge(e.bounds(), e.crosses) })
}

// takesHoles reports whether some rings are inside an outer ring, and cross neither it nor each other.
func (o *outline) takesHoles(holes []path) bool {
	if len(holes) == 0 {
		return true
	}
	inner := newOutline(holes)
	strays := func(hole path) bool { return !o.holds(hole.vertices[0]) }
	leaves := func(e edge) bool { return o.anyEdge(e.bounds(), e.crosses) }
	return !inner.crossesItself() && !slices.ContainsFunc(holes, strays) && !slices.ContainsFunc(inner.edges, leaves)
}

func (o *outline) bounds() rect        { return o.boxes[1] }
func (o *outline) anchor() vertex      { return o.edges[0].a }
func (o *outline) touches(e edge) bool { return o.anyEdge(e.bounds(), e.touches) }

func (o *outline) holds(v vertex) bool {
	inside := false
	onBorder := o.anyEdge(rect{minX: v.x, minY: v.y, maxX: math.Inf(1), maxY: v.y}, func(e edge) bool {
		inside = inside != e.passesEastOf(v)
		return e.holds(v)
	})
	return onBorder || inside && o.isArea
}

func (o *outline) locate(r rect) placement {
	switch {
	case !o.bounds().overlaps(r):
		return outside
	case o.anyEdge(r, r.touches):
		return across
	case o.isArea && o.holds(vertex{r.minX, r.minY}):
		return inside
	}
	return outside
}

func (o *outline) covers(part []path) bool {
	for _, p := range part {
		if !o.holds(p.vertices[0]) {
			return false
		}
		for e := range p.edges {
			if o.touches(e) && !o.coversTouching(e) {
				return false
			}
		}
	}
	surrounded := func(v vertex) bool { return encloses(part, v) }
	return part[0].kind != shellPath || !slices.ContainsFunc(o.inHole, surrounded)
}

// coversTouching judges an edge that meets the border. Unless it crosses one of the border's
// edges it can leave only at a corner, so the middle of each stretch between corners decides.
func (o *outline) coversTouching(e edge) bool {
	if o.anyEdge(e.bounds(), e.crosses) {
		return false
	}
	stops := []vertex{e.a, e.b}
	o.anyEdge(e.bounds(), func(border edge) bool {
		if e.holds(border.a) {
			stops = append(stops, border.a)
		}
		return false
	})
	slices.SortFunc(stops, func(a, b vertex) int { return cmp.Or(cmp.Compare(a.x, b.x), cmp.Compare(a.y, b.y)) })
	for i, to := range stops[1:] {
		if !o.holds(vertex{(stops[i].x + to.x) / 2, (stops[i].y + to.y) / 2}) {
			return false
		}
	}
	return true
}
