package search

import (
	"math"

	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/values"
)

// ShapeCandidates matches the documents whose bounding boxes leave it possible that their shapes
// pass a predicate. Its ranges skip whole blocks by the columns' bounds.
func ShapeCandidates(columns *values.ShapeColumns, predicate *geo.Predicate) Query {
	var sides []Query
	limit := func(field string, least, most int32) {
		if least > math.MinInt32 || most < math.MaxInt32 {
			sides = append(sides, NumberRange{Field: field, Min: int64(least), Max: int64(most)})
		}
	}
	least, most := predicate.Limits()
	limit(columns.MinLat.Name, least.MinLat, most.MinLat)
	limit(columns.MaxLat.Name, least.MaxLat, most.MaxLat)
	limit(columns.MinLon.Name, least.MinLon, most.MinLon)
	limit(columns.MaxLon.Name, least.MaxLon, most.MaxLon)
	if sides == nil {
		return Exists{Field: columns.Centroid.Name}
	}
	return ConstantScore{Query: Bool{Filter: sides}}
}

// ShapeMatches passes the documents whose shapes pass a predicate. It reads a shape only if
// its bounding box does not decide.
func ShapeMatches(columns *values.ShapeColumns, predicate *geo.Predicate) func(*Leaf) Test {
	return func(leaf *Leaf) Test {
		shapes := columns.Open(leaf)
		var rows []uint16
		return func(block int, set *Bits) error {
			rows = set.AppendRows(rows[:0])
			*set = Bits{}
			return shapes.EachBounds(block, rows, func(i int, box geo.Bounds) {
				matches, certain := predicate.MatchesBounds(box)
				if !certain {
					matches = predicate.Matches(shapes.Shape(firstDoc(block) + uint32(rows[i])))
				}
				if matches {
					set.Set(uint32(rows[i]))
				}
			})
		}
	}
}

// ShapeBoxMatchesOr passes the documents whose bounding box alone passes a predicate, and leaves the others to a slower test.
func ShapeBoxMatchesOr(columns *values.ShapeColumns, predicate *geo.Predicate, slower func(*Leaf) Test) func(*Leaf) Test {
	return func(leaf *Leaf) Test {
		shapes, test := columns.Open(leaf), slower(leaf)
		var rows []uint16
		var passed Bits
		return func(block int, set *Bits) error {
			rows = set.AppendRows(rows[:0])
			*set, passed = Bits{}, Bits{}
			err := shapes.EachBounds(block, rows, func(i int, box geo.Bounds) {
				if matches, certain := predicate.MatchesBounds(box); matches && certain {
					passed.Set(uint32(rows[i]))
				} else {
					set.Set(uint32(rows[i]))
				}
			})
			if err == nil && !set.Empty() {
				err = test(block, set)
			}
			set.Or(&passed)
			return err
		}
	}
}

// PointsMatch passes the documents whose points, taken together as one shape, pass a predicate.
func PointsMatch(points values.Source, predicate *geo.Predicate) func(*Leaf) Test {
	return blockTest(points, func(_ *values.Reader, rows []uint16, list *values.List, set *Bits) {
		var shape geo.Shape
		for first, end := 0, 1; first < len(list.Values); first, end = end, end+1 {
			owner := list.Owner(first)
			for end < len(list.Values) && list.Owner(end) == owner {
				end++
			}
			shape.SetPoints(list.Values[first:end])
			if predicate.Matches(&shape) {
				set.Set(uint32(rows[owner]))
			}
		}
	})
}
