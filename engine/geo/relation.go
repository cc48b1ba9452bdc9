package geo

import (
	"math"
	"slices"
)

// Relation is how a document's shape must lie in relation to a query's.
type Relation uint8

// The relations are Lucene's. A border counts as part of its shape, but a shape does not
// contain a line or an area that reaches its border.
const (
	Intersects Relation = iota
	Disjoint
	Within
	Contains
)

// Predicate tests shapes for a relation to one geometry. It is safe for concurrent use.
type Predicate struct {
	relation Relation
	figures  []figure
	box      rect
}

// NewPredicate takes a normalized geometry.
func NewPredicate(relation Relation, g Geometry) *Predicate {
	p := &Predicate{relation: relation, box: noRect}
	for member := range g.members {
		p.figures = append(p.figures, figuresOf(member)...)
	}
	for _, f := range p.figures {
		p.box = p.box.union(f.bounds())
	}
	return p
}

// IsEmpty reports whether the geometry has no point. Then no shape is to match.
func (p *Predicate) IsEmpty() bool { return len(p.figures) == 0 }

// Limits returns the least and the most that each side of a matching shape's Bounds can be.
func (p *Predicate) Limits() (least, most Bounds) {
	const lowest, highest = math.MinInt32, math.MaxInt32
	least = Bounds{MinLat: lowest, MaxLat: lowest, MinLon: lowest, MaxLon: lowest}
	most = Bounds{MinLat: highest, MaxLat: highest, MinLon: highest, MaxLon: highest}
	switch own := p.box.encoded(); p.relation {
	case Intersects, Contains:
		least.MaxLat, least.MaxLon = own.MinLat, own.MinLon
		most.MinLat, most.MinLon = own.MaxLat, own.MaxLon
	case Within:
		least.MinLat, least.MinLon = own.MinLat, own.MinLon
		most.MaxLat, most.MaxLon = own.MaxLat, own.MaxLon
	case Disjoint:
	}
	return least, most
}

// EncodedRange returns column values between which a matching set of points has one.
func (p *Predicate) EncodedRange() (lo, hi int64) {
	if p.relation == Disjoint {
		return math.MinInt64, math.MaxInt64
	}
	own := p.box.encoded()
	return int64(own.MinLat) << 32, int64(own.MaxLat)<<32 | math.MaxUint32
}

// MatchesBounds judges a shape by its box alone, if that is enough.
func (p *Predicate) MatchesBounds(b Bounds) (matches, certain bool) {
	box := b.rect()
	if p.relation == Contains {
		beyond := func(f figure) bool { return !box.holds(f.anchor()) }
		return false, slices.ContainsFunc(p.figures, beyond)
	}
	place := outside
	for i := 0; i < len(p.figures) && place != inside; i++ {
		place = max(place, p.figures[i].locate(box))
	}
	return (place == inside) != (p.relation == Disjoint), place != across
}

// Matches judges a shape that is not empty.
func (p *Predicate) Matches(s *Shape) bool {
	switch p.relation {
	case Within:
		for part := range s.parts {
			if !slices.ContainsFunc(p.figures, func(f figure) bool { return f.covers(part) }) {
				return false
			}
		}
		return true
	case Contains:
		return !slices.ContainsFunc(p.figures, func(f figure) bool { return !s.contains(f) })
	default:
		return slices.ContainsFunc(p.figures, s.intersects) == (p.relation == Intersects)
	}
}

// reaches reports whether one of the shape's points, lines or rings shares a point with a figure.
func (s *Shape) reaches(f figure) bool {
	box := f.bounds()
	for _, p := range s.paths {
		if box.holds(p.vertices[0]) && f.holds(p.vertices[0]) {
			return true
		}
		if p.kind == pointPath {
			continue
		}
		for e := range p.edges {
			if box.overlaps(e.bounds()) && f.touches(e) {
				return true
			}
		}
	}
	return false
}

func (s *Shape) intersects(f figure) bool { return s.reaches(f) || s.encloses(f.anchor()) }

func (s *Shape) contains(f figure) bool {
	if f.bounds().isPoint() {
		return s.intersects(f)
	}
	return s.encloses(f.anchor()) && !s.reaches(f)
}
