package aggs

import (
	"cmp"
	"fmt"
	"math"

	"github.com/mmcloughlin/geohash"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/geo"
)

// tiling divides the earth into cells. Their numbers order as Elasticsearch's do.
type tiling interface {
	cell(geo.Point) int64
	box(cell int64) geo.Box
	name(cell int64) string
}

// geohashes has the length of its names.
type geohashes uint

func (g geohashes) cell(p geo.Point) int64 {
	return int64(geohash.EncodeIntWithPrecision(p.Lat, p.Lon, 5*uint(g)) << 4)
}

func (g geohashes) box(cell int64) geo.Box {
	b := geohash.BoundingBoxIntWithPrecision(uint64(cell)>>4, 5*uint(g))
	return geo.Box{MinLat: b.MinLat, MaxLat: b.MaxLat, MinLon: b.MinLng, MaxLon: b.MaxLng}
}

func (g geohashes) name(cell int64) string {
	return geohash.ConvertIntToString(uint64(cell)>>4, uint(g))
}

// mapTiles has the zoom of a web map.
type mapTiles uint

const maxZoom = 29

func (z mapTiles) cell(p geo.Point) int64 {
	count, sine := float64(int(1)<<z), math.Sin(p.Lat*math.Pi/180)
	tile := func(share float64) int64 { return int64(min(max(math.Floor(share*count), 0), count-1)) }
	return tile((p.Lon+180)/360)<<maxZoom | tile(0.5-math.Log((1+sine)/(1-sine))/(4*math.Pi))
}

func (z mapTiles) box(cell int64) geo.Box {
	count, x, y := float64(int(1)<<z), float64(cell>>maxZoom), float64(cell%(1<<maxZoom))
	lat := func(y float64) float64 { return math.Atan(math.Sinh(math.Pi*(1-2*y/count))) * 180 / math.Pi }
	return geo.Box{MinLat: lat(y + 1), MaxLat: lat(y), MinLon: x/count*360 - 180, MaxLon: (x+1)/count*360 - 180}
}

func (z mapTiles) name(cell int64) string {
	return fmt.Sprintf("%d/%d/%d", z, cell>>maxZoom, cell%(1<<maxZoom))
}

func parseTile(name string) (int64, error) {
	var zoom, x, y uint32
	if _, err := fmt.Sscanf(name, "%d/%d/%d", &zoom, &x, &y); err != nil || zoom > maxZoom || max(x, y)>>zoom > 0 {
		return 0, compat.IllegalArgument("Invalid geotile_grid hash string of %s. Must be three integers in a form \"zoom/x/y\".", name)
	}
	return int64(x)<<maxZoom | int64(y), nil
}

// grid is a tiling, perhaps of only a part of the earth.
type grid struct {
	tiling
	bounds *geo.Box // crosses the date line if its longitudes descend
}

func (g *grid) options(p *parser, kind string) options {
	table := options{"bounds": func() error {
		box, err := mapping.ReadGeoBox(p.Reader, p.kind)
		g.bounds = &box
		return err
	}}
	if kind == "geohash_grid" {
		g.tiling = geohashes(5)
		return table.with(options{"precision": p.text(func(text string) error {
			length, err := mapping.ParseGeohashPrecision(text)
			g.tiling = geohashes(length)
			return err
		})})
	}
	g.tiling = mapTiles(7)
	return table.with(options{"precision": p.text(func(text string) error {
		zoom, err := parse.ToInt(text)
		g.tiling = mapTiles(zoom)
		if err == nil && (zoom < 0 || zoom > maxZoom) {
			err = compat.IllegalArgument("Invalid geotile_grid precision of %d. Must be between 0 and %d.", zoom, maxZoom)
		}
		return err
	})})
}

func (g *grid) touches(cell int64) bool {
	if g.bounds == nil {
		return true
	}
	b, c := g.bounds, g.box(cell)
	east, west := c.MaxLon > b.MinLon, c.MinLon < b.MaxLon
	return c.MaxLat > b.MinLat && c.MinLat < b.MaxLat && (east && west || b.MinLon > b.MaxLon && (east || west))
}

// cells returns the Source of the cells of a field's points.
func (g *grid) cells(v *values, p *planner) (aggs.Source, error) {
	c, err := v.resolve(p, points)
	c.mapNumbers(document.Integer, func(point int64) (int64, bool) {
		cell := g.cell(geo.Decode(point))
		return cell, g.touches(cell)
	})
	return c.source, err
}

type geoGrid struct {
	*values
	grid
	sizes
}

var fullestCellFirst = aggs.Order{{By: aggs.ByDocs, Descending: true}, {By: aggs.ByKey, Descending: true}}

func parseGeoGrid(p *parser) (_ aggregation, err error) {
	g := &geoGrid{sizes: sizes{size: 10_000}}
	g.values, err = p.values(g.sizes.options(p).without("min_doc_count shard_min_doc_count").with(g.grid.options(p, p.kind)))
	g.settle(g.withSpares())
	return g, err
}

func (g *geoGrid) plan(_ *node, p *planner, children []aggs.Plan) (aggs.Plan, error) {
	cells, err := g.cells(g.values, p)
	return &aggs.Terms{Source: cells, Ranking: aggs.Ranking{Order: fullestCellFirst, Size: g.shardSize}, Children: children}, err
}

func (g *geoGrid) merge(r *reducer, res *result) error {
	groups, err := r.groups(res, 1)
	return cmp.Or(err, r.show(res, fullestCellFirst.Best(groups, g.size)))
}

func (g *geoGrid) label(_ *reducer, _ *result, b *bucket) string { return g.name(b.Key.Number) }

func (g *geoGrid) write(r *reducer, res *result) {
	r.writeBuckets(res, false, func(b *bucket) {
		r.string("key", g.name(b.Key.Number))
		r.integer("doc_count", b.Docs)
	})
}
