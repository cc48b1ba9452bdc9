package geo

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/peterstace/simplefeatures/geom"
)

// unit is a length in degrees that both coordinates encode exactly.
const unit = 360.0 / 256

// randomGeometry keeps to a coarse lattice, so that borders often touch.
func randomGeometry(random *rand.Rand) Geometry {
	at := func(x, y int) Position { return Position{Point: Point{Lat: float64(y) * unit, Lon: float64(x) * unit}} }
	path := func(count int) (path []Position) {
		for range count {
			path = append(path, at(random.IntN(9)-4, random.IntN(9)-4))
		}
		return path
	}
	ring := func(count int) []Position { corners := path(count); return append(corners, corners[0]) }
	for {
		var g Geometry
		switch random.IntN(6) {
		case 0:
			return Geometry{Type: PointType, Paths: [][]Position{path(1)}}
		case 1:
			g = Geometry{Type: LineType, Paths: [][]Position{path(2 + random.IntN(2))}}
		case 2:
			frame := []Position{at(-5, -5), at(5, -5), at(5, 5), at(-5, 5), at(-5, -5)}
			g = Geometry{Type: PolygonType, Paths: [][]Position{frame, ring(3 + random.IntN(2))}}
		default:
			g = Geometry{Type: PolygonType, Paths: [][]Position{ring(3 + random.IntN(5))}}
		}
		if g.validate() == nil {
			return g
		}
	}
}

func libraryForm(g Geometry) geom.Geometry {
	if g.Type == PointType {
		return geom.XY{X: g.Paths[0][0].Lon, Y: g.Paths[0][0].Lat}.AsPoint().AsGeometry()
	}
	return g.simpleFeature()
}

// stored returns a geometry as it comes back from a column.
func stored(g Geometry) *Shape {
	var written, read Shape
	var values []int64
	written.Add(g)
	written.Encode(func(n int64) { values = append(values, n) })
	slices.Sort(values)
	read.Decode(values)
	return &read
}

func TestRelationsAgreeWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	matched := map[Relation]int{}
	for range 3000 {
		document, query := randomGeometry(random), randomGeometry(random)
		a, b := libraryForm(document), libraryForm(query)
		covered, err := geom.CoveredBy(a, b)
		if err != nil {
			t.Fatal(err)
		}
		meets := geom.Intersects(a, b)
		contains := meets && (query.Type == PointType || document.Type == PolygonType && !geom.Intersects(a.Boundary(), b))
		if contains && query.Type != PointType {
			contains, _ = geom.Covers(a, b)
		}
		shape := stored(document)
		for relation, want := range map[Relation]bool{Intersects: meets, Disjoint: !meets, Within: covered, Contains: contains} {
			if relation == Within && query.Type == LineType {
				continue // refused
			}
			predicate, box := NewPredicate(relation, query), shape.Bounds()
			byBox, certain := predicate.MatchesBounds(box)
			least, most := predicate.Limits()
			candidate := box.MinLat >= least.MinLat && box.MaxLat >= least.MaxLat && box.MinLon >= least.MinLon &&
				box.MaxLon >= least.MaxLon && box.MinLat <= most.MinLat && box.MaxLat <= most.MaxLat &&
				box.MinLon <= most.MinLon && box.MaxLon <= most.MaxLon
			if predicate.Matches(shape) != want || certain && byBox != want || want && !candidate {
				t.Fatalf("relation %d of %s to %s must be %v", relation, a.AsText(), b.AsText(), want)
			}
			if want {
				matched[relation]++
			}
		}
	}
	if len(matched) != 4 {
		t.Errorf("some relation never held: %v", matched)
	}
}

func TestTilerFindsEveryCell(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		shape := stored(randomGeometry(random))
		for _, grid := range []Grid{GeohashGrid(3), TileGrid(8)} {
			var got, want []int64
			tiler := Tiler{Grid: grid}
			tiler.Cells(shape, func(cell int64) bool { got = append(got, cell); return true })
			west, north := grid.Locate(Point{Lat: 9, Lon: -9})
			east, south := grid.Locate(Point{Lat: -9, Lon: 9})
			for column := west; column <= east; column++ {
				for row := north; row <= south; row++ {
					if cell := grid.At(column, row); shape.intersects(grid.encoded(grid.Box(cell))) {
						want = append(want, cell)
					}
				}
			}
			slices.Sort(got)
			slices.Sort(want)
			if only, ok := tiler.OnlyCell(shape.Bounds()); !slices.Equal(got, want) || ok && !slices.Equal(want, []int64{only}) {
				t.Fatalf("%T of %v: got %v, want %v", grid, shape.paths, got, want)
			}
		}
	}
}

func TestCentroidAgreesWithTheLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		g := randomGeometry(random)
		want, _ := libraryForm(g).Centroid().XY()
		if got := g.centroid(); math.Hypot(got.Lon-want.X, got.Lat-want.Y) > 1e-9 {
			t.Fatalf("%s: got %v, want %v", libraryForm(g).AsText(), got, want)
		}
	}
}
