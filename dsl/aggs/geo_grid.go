package aggs

import (
	"cmp"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/values"
)

// grid is a geo.Grid, perhaps of only a part of the earth.
type grid struct {
	geo.Grid
	bounds *geo.Box // crosses the date line if its longitudes descend
}

func (g *grid) options(p *parser, kind string) parse.Options {
	table := parse.Options{
		parse.Func("bounds", func() error {
			box, err := mapping.ReadGeoBox(p.Reader, p.kind)
			g.bounds = &box
			return err
		}),
	}
	if kind == "geohash_grid" {
		g.Grid = geo.GeohashGrid(5)
		return table.With(parse.Options{
			p.StringFunc("precision", func(text string) error {
				length, err := mapping.ParseGeohashPrecision(text)
				g.Grid = geo.GeohashGrid(length)
				return err
			}),
		})
	}
	g.Grid = geo.TileGrid(7)
	return table.With(parse.Options{
		p.StringFunc("precision", func(text string) error {
			zoom, err := parse.ToInt(text)
			g.Grid = geo.TileGrid(zoom)
			if err == nil && (zoom < 0 || zoom > geo.MaxZoom) {
				err = compat.IllegalArgument("Invalid geotile_grid precision of %d. Must be between 0 and %d.", zoom, geo.MaxZoom)
			}
			return err
		}),
	})
}

func (g *grid) touches(cell int64) bool { return g.bounds == nil || g.bounds.Overlaps(g.Box(cell)) }

// cells returns the Source of the cells of a field's points or shapes.
func (g *grid) cells(v *valueSpec, p *planner) (values.Source, error) {
	if shapes, err := v.shapes(p); err != nil {
		return values.Source{}, err
	} else if shapes != nil {
		return shapes.Cells(g.Grid, g.bounds), nil
	}
	c, err := v.resolve(p, points)
	c.mapNumbers(document.Integer, func(point int64) (int64, bool) {
		cell := g.Cell(geo.Decode(point))
		return cell, g.touches(cell)
	})
	return c.source, err
}

type geoGrid struct {
	*valueSpec
	grid
	sizes
}

var fullestCellFirst = aggs.Order{{By: aggs.ByDocs, Descending: true}, {By: aggs.ByKey, Descending: true}}

func parseGeoGrid(p *parser) (_ aggregation, err error) {
	g := &geoGrid{sizes: sizes{size: 10_000}}
	g.valueSpec, err = p.values(g.sizes.options(p).Without("min_doc_count", "shard_min_doc_count").With(g.grid.options(p, p.kind)))
	g.setShardSize(g.defaultShardSize())
	return g, err
}

func (g *geoGrid) plan(_ *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	cells, err := g.cells(g.valueSpec, p)
	return &aggs.Terms{Source: cells, Ranking: aggs.Ranking{Order: fullestCellFirst, Size: g.shardSize}, Children: children}, err
}

func (g *geoGrid) merge(r *reducer, res *result) error {
	groups, err := r.groups(res, 1)
	return cmp.Or(err, r.show(res, fullestCellFirst.Best(groups, g.size)))
}

func (g *geoGrid) label(_ *reducer, _ *result, b *bucket) string { return g.Name(b.Key.Number) }

func (g *geoGrid) write(r *reducer, res *result) {
	r.writeBuckets(res, false, func(b *bucket) {
		r.string("key", g.Name(b.Key.Number))
		r.integer("doc_count", b.Docs)
	})
}
