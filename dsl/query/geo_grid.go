package query

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/search"
)

// geoGrid matches the documents that a grid aggregation counts in one of its cells.
type geoGrid struct {
	common
	field          string
	ignoreUnmapped bool
	grid           geo.Grid
	cell           int64
}

func parseGeoGrid(p *parser) (Query, error) {
	q := &geoGrid{common: plain}
	err := p.fieldOptions(&q.common, &q.field, nil, parse.Options{
		parse.Var("ignore_unmapped", p.Bool, &q.ignoreUnmapped),
		p.StringFunc("geohash", func(name string) (err error) {
			q.grid, q.cell, err = mapping.ParseGeohashCell(name)
			return err
		}),
		p.StringFunc("geotile", func(name string) (err error) {
			q.grid, q.cell, err = mapping.ParseTile(name)
			return err
		}),
		parse.Func("geohex", func() error { return compat.Unsupported("[geohex] in a [geo_grid] query") }),
	})
	return q, p.requires(err, q.grid != nil, "geohash' or 'geotile")
}

func (q *geoGrid) compile(c *Compiler) (search.Query, error) {
	f := c.Mapping.Field(q.field)
	switch {
	case f == nil && q.ignoreUnmapped:
		return search.None{}, nil
	case f == nil:
		return nil, c.errorf("failed to find geo field [%s]", q.field)
	}
	if err := c.checkGeo(f, "geo_grid"); err != nil {
		return nil, err
	}
	box := q.grid.Box(q.cell)
	shapes, hasShapes := f.Values.(*mapping.GeoShapes)
	if !hasShapes {
		return c.inRegion(f, "geo_grid", geo.CellRegion(q.grid, q.cell, q.reach(box)))
	}
	// The cell's box narrows the search. Its edges belong to two cells, so the grid decides unless a shape is well inside.
	candidates := search.ShapeCandidates(shapes.Columns, geo.NewPredicate(geo.Intersects, q.reach(box).Envelope()))
	inCell, _ := search.AsIfIndexed(search.NumberRange{Min: q.cell, Max: q.cell}, shapes.Columns.Cells(q.grid, &box), nil)
	if inner, hasRoom := box.WithoutMargin(); hasRoom {
		inCell = search.ShapeBoxMatchesOr(shapes.Columns, geo.NewPredicate(geo.Intersects, inner.Envelope()), inCell)
	}
	return search.Where{Name: "geo_grid", Query: candidates, Test: inCell}, nil
}

// reach extends the cell's box to a pole, if the grid ends before that and puts what lies beyond into this cell.
func (q *geoGrid) reach(box geo.Box) geo.Box {
	middle := (box.MinLon + box.MaxLon) / 2
	const nearPole = 89.999
	if q.grid.Cell(geo.Point{Lat: nearPole, Lon: middle}) == q.cell {
		box.MaxLat = 90
	}
	if q.grid.Cell(geo.Point{Lat: -nearPole, Lon: middle}) == q.cell {
		box.MinLat = -90
	}
	return box
}
