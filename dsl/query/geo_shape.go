package query

import (
	"cmp"
	"net/http"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/geo"
	"github.com/taut-search/taut/engine/search"
)

// geoShape matches the documents whose shapes or points stand in a relation to a shape.
type geoShape struct {
	common
	field          string
	ignoreUnmapped bool
	relation       geo.Relation
	// predicate is nil if the shape is that at a path of another document.
	predicate *geo.Predicate
	from      Lookup
	path      string
}

func parseGeoShape(p *parser) (Query, error) {
	q := &geoShape{common: plain}
	err := p.fields(&q.common, parse.Options{
		parse.Var("ignore_unmapped", p.Bool, &q.ignoreUnmapped),
		parse.Others(func(key string) error {
			if q.field != "" || p.Kind() != parse.Object {
				return p.unsupported(key)
			}
			q.field = key
			return q.parseField(p)
		}),
	})
	return q, p.requires(err, q.field != "", "field")
}

func (q *geoShape) parseField(p *parser) error {
	var shape *geo.Geometry
	err := p.fields(nil, parse.Options{
		choice(p, "relation", &q.relation, "intersects", "disjoint", "within", "contains"),
		parse.Func("indexed_shape", func() error { return q.parseLookup(p) }),
		parse.Func("shape", func() error {
			geometry, err := mapping.ReadGeometry(p.Reader)
			shape = &geometry
			return err
		}),
	})
	switch {
	case err != nil:
	case shape != nil:
		q.predicate, err = q.predicateOf(*shape)
	case q.path != "":
		p.needs(q.from)
	default:
		err = compat.IllegalArgument("either shape or indexedShapeId is required")
	}
	return err
}

func (q *geoShape) parseLookup(p *parser) error {
	err := p.fields(nil, parse.Options{
		parse.Var("index", p.String, &q.from.Index),
		parse.Var("id", p.String, &q.from.ID),
		parse.Var("routing", p.String, &q.from.Routing),
		parse.Var("path", p.String, &q.path),
	})
	q.from.Index, q.path = cmp.Or(q.from.Index, "shapes"), cmp.Or(q.path, "shape")
	return p.requires(err, q.from.ID != "", "id")
}

func (q *geoShape) predicateOf(shape geo.Geometry) (*geo.Predicate, error) {
	if q.relation == geo.Within && shape.Has(geo.LineType) {
		return nil, compat.Errorf(http.StatusBadRequest, "query_shard_exception", "Field [%s] found an unsupported shape Line", q.field)
	}
	return geo.NewPredicate(q.relation, shape), nil
}

// lookUp reads the shape from the document that the query names.
func (q *geoShape) lookUp(c *Compiler) (*geo.Predicate, error) {
	document := c.fetched(q.from).Source
	if len(document) == 0 {
		return nil, compat.IllegalArgument("Shape with ID [%s] not found", q.from.ID)
	}
	shape, found := geo.Geometry{Type: geo.CollectionType}, false
	err := parse.Read(document, func(r *parse.Reader) error {
		return atPath(r, q.path, func() error {
			part, err := mapping.ReadGeometry(r)
			shape.Parts, found = append(shape.Parts, part), true
			return err
		})
	})
	switch {
	case err != nil:
		return nil, err
	case !found:
		return nil, compat.IllegalArgument("Shape with name [%s] found but missing %s field", q.from.ID, q.path)
	}
	return q.predicateOf(shape)
}

// atPath calls read at each value that is at a dotted path of an object, and is not null.
func atPath(r *parse.Reader, path string, read func() error) error {
	return r.Object(func(key string) error {
		switch kind := r.Kind(); {
		case key == path && kind != parse.Null:
			return read()
		case kind == parse.Object && len(path) > len(key) && path[:len(key)+1] == key+".":
			return atPath(r, path[len(key)+1:], read)
		}
		return r.Skip()
	})
}

func (q *geoShape) compile(c *Compiler) (_ search.Query, err error) {
	predicate := q.predicate
	if predicate == nil {
		if predicate, err = q.lookUp(c); err != nil {
			return nil, err
		}
	}
	f := c.Mapping.Field(q.field)
	switch {
	case f == nil && q.ignoreUnmapped:
		return search.None{}, nil
	case f == nil:
		return nil, c.errorf("failed to find type for field [%s]", q.field)
	}
	return c.related(f, "geo_shape", predicate)
}

// checkGeo refuses a field that has no shapes or points to search.
func (c *Compiler) checkGeo(f *mapping.Field, kind string) error {
	switch {
	case f.Type != "geo_shape" && f.Type != "geo_point":
		return c.errorf("Field [%s] is of unsupported type [%s] for [%s] query", f.Name, f.Type, kind)
	case !f.Indexed && !f.DocValues:
		return c.errorf("Cannot search on field [%s] since it is not indexed nor has doc values.", f.Name)
	}
	return nil
}

// related matches the documents whose shapes or points in a field pass a predicate.
func (c *Compiler) related(f *mapping.Field, kind string, predicate *geo.Predicate) (search.Query, error) {
	shapes, hasShapes := f.Values.(*mapping.GeoShapes)
	switch err := c.checkGeo(f, kind); {
	case err != nil:
		return nil, err
	case predicate.IsEmpty():
		return search.None{}, nil
	case hasShapes:
		candidates := search.ShapeCandidates(shapes.Columns, predicate)
		return search.Where{Name: kind, Query: candidates, Test: search.ShapeMatches(shapes.Columns, predicate)}, nil
	}
	band := search.NumberRange{Field: f.Name}
	band.Min, band.Max = predicate.EncodedRange()
	inBand, err := c.forField(f, band, nil)
	return search.Where{Name: kind, Query: inBand, Test: search.PointsMatch(c.Scripts.ForQuery().Values(f), predicate)}, err
}
