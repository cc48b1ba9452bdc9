package mapping

import (
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/values"
)

var (
	orientation = &parameter{name: "orientation", fallback: `"RIGHT"`, read: readOrientation, mayChange: freely}

	geoShapeType = &fieldType{
		name:       "geo_shape",
		parameters: []*parameter{index, docValues, store, ignoreMalformed, ignoreZ, coerce, orientation, copyTo, meta, indexScript},
		build: func(d *definition, f *Field, _ *Mapping) (Values, error) {
			f.takesObjects = true
			reader := geometryReader{closeRings: d.flagOr(coerce, false), refuseZ: !d.flag(ignoreZ)}
			reader.clockwise = d.text(orientation) == "LEFT"
			return &GeoShapes{Columns: values.ShapesOf(f.Name), reader: reader}, nil
		},
	}
)

func readOrientation(r *parse.Reader) (value string, err error) {
	err = r.StringTo(func(text string) error {
		clockwise, err := isClockwise(text)
		value = `"RIGHT"`
		if clockwise {
			value = `"LEFT"`
		}
		return err
	})
	return value, err
}

// GeoShapes is the Values of a geo_shape field. All the values of a document make one shape.
type GeoShapes struct {
	Columns *values.ShapeColumns
	reader  geometryReader
}

// EachGeometry reads what a source has for a geo_point or geo_shape field, and visits the values that were indexed.
func (f *Field) EachGeometry(r *parse.Reader, visit func(geo.Geometry)) error {
	return f.eachValue(r, func(value parse.Scalar) error {
		if value.Kind == parse.Null {
			value = f.nullValue
		}
		if !value.Given() {
			return nil
		}
		switch values := f.Values.(type) {
		case GeoPoints:
			if p, malformed := values.point(value); malformed == nil {
				visit(p.Geometry())
			}
		case *GeoShapes:
			if g, malformed := values.reader.value(value); malformed == nil && !g.Has(geo.CircleType) {
				visit(g)
			}
		}
		return nil
	})
}

// pendingShape gathers a field's values until its document ends.
type pendingShape struct {
	field *GeoShapes
	shape geo.Shape
}

func (g *GeoShapes) add(w *writer, f *Field, value parse.Scalar) error {
	if err := w.reserveShape(value.Text); err != nil {
		return err
	}
	geometry, err := g.reader.value(value)
	switch {
	case err != nil:
		return err
	case geometry.Has(geo.CircleType):
		return compat.IllegalArgument("CIRCLE geometry is not supported")
	case !f.Indexed && !f.DocValues:
		return nil
	}
	i := slices.IndexFunc(w.shapes, func(p pendingShape) bool { return p.field == g })
	if i < 0 {
		i, w.shapes = len(w.shapes), append(w.shapes, pendingShape{field: g})
	}
	w.shapes[i].shape.Add(geometry)
	return nil
}

// addShapes writes the shapes of a document that has ended.
func (w *writer) addShapes() {
	for i := range w.shapes {
		if p := &w.shapes[i]; !p.shape.IsEmpty() {
			p.field.Columns.Write(w.doc, &p.shape)
		}
	}
}

func (g *GeoShapes) appendStored(dst []byte, value parse.Scalar) []byte {
	geometry, _ := g.reader.value(value) // add has read it
	return append(AppendWKT(append(dst, '"'), geometry), '"')
}

func (g *GeoShapes) printer(format string) (printer, error) {
	switch format {
	case "wkt":
		return g.appendStored, nil
	case "", "geojson":
		return func(dst []byte, value parse.Scalar) []byte {
			geometry, _ := g.reader.value(value) // add has read it
			return appendGeoJSON(dst, geometry)
		}, nil
	}
	return nil, compat.Unsupported("The geometry format [%s]", format)
}

func (*GeoShapes) column() Column { return Column{Kind: GeoShape} }
