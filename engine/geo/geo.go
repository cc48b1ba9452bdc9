// Package geo holds points and shapes on the earth, with Lucene's encoding and distances.
package geo

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/geohash"
)

// EarthRadius is the mean radius, in metres.
const EarthRadius = 6_371_008.7714

// MaxGeohashLength is as much as a geohash's 64 bits hold.
const MaxGeohashLength = 12

// The degrees in one step of an encoded coordinate.
const (
	latStep = 180.0 / (1 << 32)
	lonStep = 360.0 / (1 << 32)
)

// Point is a place, in degrees.
type Point struct{ Lat, Lon float64 }

// Box is an area between two parallels and two meridians.
type Box struct{ MinLat, MaxLat, MinLon, MaxLon float64 }

// EncodeLat rounds a latitude down to 32 bits.
func EncodeLat(lat float64) int32 { return clamp(math.Floor(lat / latStep)) }

// EncodeLon rounds a longitude down to 32 bits.
func EncodeLon(lon float64) int32 { return clamp(math.Floor(lon / lonStep)) }

// EncodeLatCeil is EncodeLat rounding up, for a lower bound.
func EncodeLatCeil(lat float64) int32 { return clamp(math.Ceil(lat / latStep)) }

// EncodeLonCeil is EncodeLon rounding up, for a lower bound.
func EncodeLonCeil(lon float64) int32 { return clamp(math.Ceil(lon / lonStep)) }

func clamp(steps float64) int32 { return int32(min(max(steps, math.MinInt32), math.MaxInt32)) }

// Encode returns the point's column value, which orders by latitude.
func (p Point) Encode() int64 { return int64(EncodeLat(p.Lat))<<32 | int64(uint32(EncodeLon(p.Lon))) }

// Decode reverses Encode, to within a centimetre.
func Decode(n int64) Point { return Point{float64(n>>32) * latStep, float64(int32(n)) * lonStep} }

// Normalized returns the same place with both coordinates in their range.
func (p Point) Normalized() Point {
	if math.Abs(p.Lat) > 90 {
		p.Lat = math.Remainder(p.Lat, 360)
		if math.Abs(p.Lat) > 90 { // over a pole
			p.Lat, p.Lon = math.Copysign(180, p.Lat)-p.Lat, p.Lon+180
		}
	}
	if p.Lon > 180 || p.Lon <= -180 {
		p.Lon = math.Remainder(p.Lon, 360)
		if p.Lon == -180 {
			p.Lon = 180
		}
	}
	return p
}

func radians(degrees float64) float64 { return degrees * (math.Pi / 180) }

// Distance returns the metres to q along a great circle.
func (p Point) Distance(q Point) float64 {
	a, b := radians(p.Lat), radians(q.Lat)
	h := 1 - math.Cos(a-b) + math.Cos(a)*math.Cos(b)*(1-math.Cos(radians(p.Lon-q.Lon)))
	h = math.Float64frombits(math.Float64bits(h) &^ 7) // Lucene drops the noise, so that equal distances tie
	return 2 * EarthRadius * math.Asin(min(1, math.Sqrt(h/2)))
}

// PlaneDistance is Distance as if the earth were flat between the two.
func (p Point) PlaneDistance(q Point) float64 {
	return EarthRadius * math.Hypot(radians(q.Lon-p.Lon)*math.Cos(radians(p.Lat+q.Lat)/2), radians(q.Lat-p.Lat))
}

// Geohash names the cell around the point, with up to MaxGeohashLength characters.
func (p Point) Geohash(length int) string {
	inside := Decode(p.Encode()) // the library does not take the north pole or the date line
	return geohash.EncodeWithPrecision(inside.Lat, inside.Lon, uint(length))
}

// GeohashBox returns the cell that a geohash names.
func GeohashBox(hash string) (Box, error) {
	hash = hash[:min(len(hash), MaxGeohashLength)]
	if hash == "" || geohash.Validate(hash) != nil {
		return Box{}, fmt.Errorf("unsupported symbol in geohash [%s]", hash)
	}
	b := geohash.BoundingBox(hash)
	return Box{MinLat: b.MinLat, MaxLat: b.MaxLat, MinLon: b.MinLng, MaxLon: b.MaxLng}, nil
}
