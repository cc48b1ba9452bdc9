package geo

import (
	"encoding/binary"
	"math"
)

// Well-known binary is written little-endian, in Elasticsearch's dialect. That adds circles and
// envelopes, so a standard codec would not do.
//
//	geometry = 1:u8 code:u32 body
//	position = x:f64 y:f64 z:f64?
var wkbCodes = [...]uint32{
	PointType: 1, LineType: 2, PolygonType: 3, MultiPointType: 4, MultiLineType: 5, MultiPolygonType: 6, CollectionType: 7,
	CircleType: 17, EnvelopeType: 18,
}

const (
	wkbAltitude = 1000 // is added to the code if positions have a z
	wkbHeader   = 5    // bytes
)

// AppendWKB appends a geometry as well-known binary. An empty point, circle or envelope becomes an empty collection.
func (g Geometry) AppendWKB(dst []byte) []byte {
	if len(g.Paths) == 0 && (g.Type == PointType || g.Type == CircleType || g.Type == EnvelopeType) {
		g.Type = CollectionType
	}
	order, code := binary.LittleEndian, wkbCodes[g.Type]
	hasAltitude := len(g.Paths) > 0 && len(g.Paths[0]) > 0 && g.Paths[0][0].HasAltitude
	if hasAltitude {
		code += wkbAltitude
	}
	dst = order.AppendUint32(append(dst, 1), code)
	if g.Type >= MultiPointType || g.Type == PolygonType || len(g.Paths) == 0 {
		dst = order.AppendUint32(dst, uint32(len(g.Parts)+len(g.Paths)))
	}
	for _, part := range g.Parts {
		dst = part.AppendWKB(dst)
	}
	for _, path := range g.Paths {
		if g.Type == LineType || g.Type == PolygonType {
			dst = order.AppendUint32(dst, uint32(len(path)))
		}
		for _, p := range path {
			dst = appendCoordinate(appendCoordinate(dst, p.Lon), p.Lat)
			if hasAltitude {
				dst = appendCoordinate(dst, p.Altitude)
			}
		}
	}
	if g.Type == CircleType {
		dst = appendCoordinate(dst, g.Radius)
	}
	return dst
}

// AppendWKB appends the point as well-known binary.
func (p Point) AppendWKB(dst []byte) []byte {
	return appendCoordinate(appendCoordinate(append(dst, 1, 1, 0, 0, 0), p.Lon), p.Lat)
}

func appendCoordinate(dst []byte, x float64) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(x))
}

// FromWKB reverses AppendWKB. It must be given nothing else.
func FromWKB(wkb string) Geometry {
	r := wkbReader(wkb)
	return r.geometry()
}

// PointFromWKB is FromWKB for a point, and does not allocate.
func PointFromWKB(wkb string) Point {
	r := wkbReader(wkb[wkbHeader:])
	return r.position(false).Point
}

// wkbReader is the bytes that are left.
type wkbReader string

func (r *wkbReader) word() uint32 {
	n := binary.LittleEndian.Uint32([]byte((*r)[:4]))
	*r = (*r)[4:]
	return n
}

func (r *wkbReader) coordinate() float64 {
	low := r.word()
	return math.Float64frombits(uint64(r.word())<<32 | uint64(low))
}

func (r *wkbReader) position(hasAltitude bool) Position {
	p := Position{HasAltitude: hasAltitude}
	p.Lon = r.coordinate()
	p.Lat = r.coordinate()
	if hasAltitude {
		p.Altitude = r.coordinate()
	}
	return p
}

func (r *wkbReader) geometry() (g Geometry) {
	*r = (*r)[1:]
	code := r.word()
	for wkbCodes[g.Type] != code%wkbAltitude {
		g.Type++
	}
	readPath := func(length uint32) {
		path := make([]Position, length)
		for i := range path {
			path[i] = r.position(code > wkbAltitude)
		}
		if length > 0 {
			g.Paths = append(g.Paths, path)
		}
	}
	switch g.Type {
	case PointType:
		readPath(1)
	case CircleType:
		readPath(1)
		g.Radius = r.coordinate()
	case EnvelopeType:
		readPath(2)
	case LineType:
		readPath(r.word())
	case PolygonType:
		for range r.word() {
			readPath(r.word())
		}
	default:
		for range r.word() {
			g.Parts = append(g.Parts, r.geometry())
		}
	}
	return g
}
