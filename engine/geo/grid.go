package geo

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/geohash"
)

// Grid divides the earth into cells. Their numbers order as Elasticsearch's do.
type Grid interface {
	// Cell returns the number of the cell that holds a point.
	Cell(p Point) int64
	// Locate returns the column and the row of that cell, counted from the north-west.
	Locate(p Point) (column, row int64)
	// At returns the number of the cell in a column and a row.
	At(column, row int64) int64
	Box(cell int64) Box
	Name(cell int64) string
	// encoded returns the points that belong to the cells that fill a box. Each border belongs to only one of its sides.
	encoded(b Box) rect
}

// GeohashGrid is the Grid of the geohashes of one length.
type GeohashGrid uint

func (g GeohashGrid) Cell(p Point) int64 {
	return int64(geohash.EncodeIntWithPrecision(p.Lat, p.Lon, 5*uint(g)) << 4)
}

// cellSize returns a cell's sides in degrees. A geohash's bits alternate, starting with the longitude.
func (g GeohashGrid) cellSize() (width, height float64) {
	return 360 / float64(int(1)<<((5*g+1)/2)), 180 / float64(int(1)<<(5*g/2))
}

func (g GeohashGrid) Locate(p Point) (column, row int64) {
	width, height := g.cellSize()
	return int64((p.Lon + 180) / width), int64(180/height) - 1 - int64((p.Lat+90)/height)
}

func (g GeohashGrid) At(column, row int64) int64 {
	width, height := g.cellSize()
	return g.Cell(Point{Lat: 90 - (float64(row)+0.5)*height, Lon: (float64(column)+0.5)*width - 180})
}

func (g GeohashGrid) Box(cell int64) Box {
	b := geohash.BoundingBoxIntWithPrecision(uint64(cell)>>4, 5*uint(g))
	return Box{MinLat: b.MinLat, MaxLat: b.MaxLat, MinLon: b.MinLng, MaxLon: b.MaxLng}
}

func (g GeohashGrid) Name(cell int64) string {
	return geohash.ConvertIntToString(uint64(cell)>>4, uint(g))
}

func (GeohashGrid) encoded(b Box) rect {
	r := withoutEastBorder(b)
	if b.MaxLat < 90 {
		r.maxY--
	}
	return r
}

func withoutEastBorder(b Box) rect {
	r := rectOf(b)
	r.minX = float64(EncodeLonCeil(b.MinLon))
	if b.MaxLon < 180 {
		r.maxX = float64(EncodeLonCeil(b.MaxLon)) - 1
	}
	return r
}

// TileGrid is the Grid of a web map's tiles at one zoom.
type TileGrid uint

// MaxZoom is that of the finest TileGrid.
const MaxZoom = 29

// Tile returns the number of the cell in a column and a row of a TileGrid.
func Tile(x, y int64) int64 { return x<<MaxZoom | y }

func (z TileGrid) Cell(p Point) int64       { return Tile(z.Locate(p)) }
func (TileGrid) At(column, row int64) int64 { return Tile(column, row) }

func (z TileGrid) Locate(p Point) (column, row int64) {
	count, sine := float64(int(1)<<z), math.Sin(p.Lat*math.Pi/180)
	index := func(share float64) int64 { return int64(min(max(math.Floor(share*count), 0), count-1)) }
	return index((p.Lon + 180) / 360), index(0.5 - math.Log((1+sine)/(1-sine))/(4*math.Pi))
}

func (z TileGrid) Box(cell int64) Box {
	count, x, y := float64(int(1)<<z), float64(cell>>MaxZoom), float64(cell%(1<<MaxZoom))
	lat := func(y float64) float64 { return math.Atan(math.Sinh(math.Pi*(1-2*y/count))) * 180 / math.Pi }
	return Box{MinLat: lat(y + 1), MaxLat: lat(y), MinLon: x/count*360 - 180, MaxLon: (x+1)/count*360 - 180}
}

func (z TileGrid) Name(cell int64) string {
	return fmt.Sprintf("%d/%d/%d", z, cell>>MaxZoom, cell%(1<<MaxZoom))
}

func (TileGrid) encoded(b Box) rect {
	r := withoutEastBorder(b)
	r.minY++
	return r
}

// Overlaps reports whether b shares more than an edge with a cell. Only b may cross
// the date line, which it does if its longitudes descend.
func (b Box) Overlaps(cell Box) bool {
	east, west := cell.MaxLon > b.MinLon, cell.MinLon < b.MaxLon
	return cell.MaxLat > b.MinLat && cell.MinLat < b.MaxLat && (east && west || b.MinLon > b.MaxLon && (east || west))
}
