package mapping

import (
	"strconv"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/geo"
)

// wktParser reads well-known text. Elasticsearch's dialect adds BBOX and CIRCLE, and takes a
// third coordinate without the tag Z, so a standard parser would not do.
type wktParser struct {
	geometryReader
	token string // a word, a bracket or a comma; empty at the end
	rest  string
}

// ParseWKT reads well-known text as it stands: the result is neither checked nor normalized.
func ParseWKT(text string) (geo.Geometry, error) { return geometryReader{}.wellKnownText(text) }

func (g geometryReader) wellKnownText(text string) (geo.Geometry, error) {
	p := &wktParser{geometryReader: g, rest: text}
	p.advance()
	geometry, err := p.geometry(g.depth)
	if err == nil && p.token != "" {
		err = p.expected("end of stream")
	}
	return geometry, err
}

func (p *wktParser) advance() {
	const spaces = " \t\r\n"
	p.rest = strings.TrimLeft(p.rest, spaces)
	end := strings.IndexAny(p.rest, spaces+"(),")
	if end < 0 {
		end = len(p.rest)
	} else if end == 0 {
		end = 1
	}
	p.token, p.rest = p.rest[:end], p.rest[end:]
}

func (p *wktParser) accept(token string) bool {
	found := strings.EqualFold(p.token, token)
	if found {
		p.advance()
	}
	return found
}

func (p *wktParser) expected(what string) error {
	if p.token == "" {
		return compat.ParseFailed("expected %s but found: END-OF-STREAM", what)
	}
	return compat.ParseFailed("expected %s but found: '%.50s'", what, p.token)
}

// list reads EMPTY, or items between brackets.
func (p *wktParser) list(depth int, item func() error) error {
	switch {
	case depth > maxGeometryDepth:
		return geometryTooDeep()
	case p.accept("EMPTY"):
		return nil
	case !p.accept("("):
		return p.expected("EMPTY or (")
	}
	for more := true; more; more = p.accept(",") {
		if err := item(); err != nil {
			return err
		}
	}
	if !p.accept(")") {
		return p.expected(", or )")
	}
	return nil
}

// numbers appends the one or more that come next.
func (p *wktParser) numbers(dst []float64) ([]float64, error) {
	for {
		x, err := strconv.ParseFloat(p.token, 64)
		if err != nil {
			return dst, p.expected("number")
		}
		dst = append(dst, x)
		p.advance()
		if p.token == "," || p.token == ")" {
			return dst, nil
		}
	}
}

func (p *wktParser) geometry(depth int) (geometry geo.Geometry, err error) {
	if geometry.Type, err = geometryTypeNamed(p.token); err != nil {
		return geometry, compat.IllegalArgument("Unknown geometry type: %.50s", strings.ToLower(p.token))
	}
	p.advance()
	p.accept("Z")
	switch geometry.Type {
	case geo.CollectionType:
		err = p.list(depth, func() error {
			part, err := p.geometry(depth + 1)
			geometry.Parts = append(geometry.Parts, part)
			return err
		})
		return geometry, err
	case geo.EnvelopeType, geo.CircleType:
		return p.extension(geometry.Type)
	}
	tree, err := p.tree(depth)
	if err != nil {
		return geometry, err
	}
	tree.single = geometry.Type == geo.PointType && len(tree.positions) == 1
	if geometry.Type == geo.MultiPointType { // each point may have brackets of its own
		for _, point := range tree.lists {
			tree.positions = append(tree.positions, point.positions...)
		}
		tree.lists = nil
	}
	return p.build(geometry.Type, tree)
}

func (p *wktParser) tree(depth int) (c coordinates, err error) {
	var room [3]float64
	err = p.list(depth, func() error {
		if p.token == "(" || strings.EqualFold(p.token, "EMPTY") {
			list, err := p.tree(depth + 1)
			c.lists = append(c.lists, list)
			return err
		}
		numbers, err := p.numbers(room[:0])
		if err != nil {
			return err
		}
		position, err := p.positionOf(numbers)
		c.positions = append(c.positions, position)
		return err
	})
	return c, err
}

// extension reads the rest of BBOX (west, east, north, south) or CIRCLE (lon lat metres).
func (p *wktParser) extension(kind geo.GeometryType) (geometry geo.Geometry, err error) {
	var n []float64
	err = p.list(0, func() (err error) {
		n, err = p.numbers(n)
		return err
	})
	var pairs [][]float64
	switch {
	case err != nil || len(n) == 0:
		return geo.Geometry{Type: kind}, err
	case kind == geo.EnvelopeType && len(n) == 4:
		pairs = [][]float64{{n[0], n[2]}, {n[1], n[3]}}
	case kind == geo.CircleType && len(n) == 3:
		pairs = [][]float64{n[:2]}
	default:
		return geometry, compat.ParseFailed("a BBOX has 4 numbers and a CIRCLE has 3, but found: [%d]", len(n))
	}
	c := coordinates{single: kind == geo.CircleType, positions: make([]geo.Position, len(pairs))}
	for i, pair := range pairs {
		if c.positions[i], err = p.positionOf(pair); err != nil {
			return geometry, err
		}
	}
	geometry, err = p.build(kind, c)
	if c.single {
		geometry.Radius = n[2]
	}
	return geometry, err
}

// AppendWKT prints a geometry that has no circle.
func AppendWKT(dst []byte, g geo.Geometry) []byte {
	name := strings.ToUpper(geometryNames[g.Type])
	if g.Type == geo.EnvelopeType {
		name = "BBOX"
	}
	return appendWKTBody(append(dst, name+" "...), g)
}

func appendWKTBody(dst []byte, g geo.Geometry) []byte {
	path := func(dst []byte, path []geo.Position) []byte {
		return appendJoined(dst, "(, )", path, appendWKTPosition)
	}
	switch {
	case len(g.Paths)+len(g.Parts) == 0:
		return append(dst, "EMPTY"...)
	case g.Type == geo.CollectionType:
		return appendJoined(dst, "(,)", g.Parts, AppendWKT)
	case g.Type == geo.MultiPointType:
		return appendJoined(dst, "(, )", g.Parts, func(dst []byte, p geo.Geometry) []byte { return appendWKTPosition(dst, p.Paths[0][0]) })
	case g.Type > geo.MultiPointType:
		return appendJoined(dst, "(,)", g.Parts, appendWKTBody)
	case g.Type == geo.PolygonType:
		return appendJoined(dst, "(, )", g.Paths, path)
	case g.Type == geo.EnvelopeType:
		topLeft, bottomRight := g.Paths[0][0], g.Paths[0][1]
		return appendJoined(dst, "(, )", []float64{topLeft.Lon, bottomRight.Lon, topLeft.Lat, bottomRight.Lat}, compat.AppendDouble)
	}
	return path(dst, g.Paths[0])
}

func appendWKTPosition(dst []byte, p geo.Position) []byte {
	for _, x := range numbersOf(p) {
		dst = append(compat.AppendDouble(dst, x), ' ')
	}
	return dst[:len(dst)-1]
}
