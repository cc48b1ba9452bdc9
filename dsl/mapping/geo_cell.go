package mapping

import (
	"fmt"

	"github.com/mmcloughlin/geohash"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/geo"
)

// ParseTile reads the name of a map's tile, such as "6/32/21".
func ParseTile(name string) (grid geo.Grid, cell int64, err error) {
	var zoom, x, y uint32
	if _, err := fmt.Sscanf(name, "%d/%d/%d", &zoom, &x, &y); err != nil || zoom > geo.MaxZoom || max(x, y)>>zoom > 0 {
		return nil, 0, compat.IllegalArgument(
			"Invalid geotile_grid hash string of %s. Must be three integers in a form \"zoom/x/y\".", name)
	}
	return geo.TileGrid(zoom), geo.Tile(int64(x), int64(y)), nil
}

// ParseGeohashCell reads a geohash as a cell, and not as a point.
func ParseGeohashCell(name string) (grid geo.Grid, cell int64, err error) {
	if name == "" || geohash.Validate(name) != nil {
		return nil, 0, compat.IllegalArgument("[%s] is not a geohash of 1 to 12 characters", name)
	}
	grid = geo.GeohashGrid(len(name))
	lat, lon := geohash.DecodeCenter(name)
	return grid, grid.Cell(geo.Point{Lat: lat, Lon: lon}), nil
}
