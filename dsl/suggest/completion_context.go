package suggest

import (
	"slices"
	"strings"

	"github.com/mmcloughlin/geohash"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/geo"
)

// contextQuery asks for the suggestions that have a category or lie in a cell.
type contextQuery struct {
	mapping.ContextValue
	prefix bool
	boost  float32
}

// contextQueries are all that a suggestion asks for. They are nil for a field without contexts.
type contextQueries []contextQuery

func parseContexts(data []byte, defined []mapping.Context) (queries contextQueries, err error) {
	if data != nil && len(defined) == 0 {
		return nil, compat.IllegalArgument("suggester [completion] doesn't expect any context")
	}
	if data != nil {
		err = parse.Read(data, func(r *parse.Reader) error {
			return r.Object(func(name string) error {
				i := slices.IndexFunc(defined, func(c mapping.Context) bool { return c.Name == name })
				if i < 0 {
					return compat.IllegalArgument("Unknown context name [%s]", name)
				}
				if defined[i].Geo {
					return r.OneOrMany(func() error { return queries.addGeoContext(r, defined[i]) })
				}
				return r.OneOrMany(func() error { return queries.addCategory(r, name) })
			})
		})
	}
	if err == nil && len(defined) > 0 && queries == nil {
		err = compat.IllegalArgument("Missing mandatory contexts in context query")
	}
	return queries, err
}

func (qs *contextQueries) addCategory(r *parse.Reader, name string) (err error) {
	q := contextQuery{ContextValue: mapping.ContextValue{Name: name}, boost: 1}
	if r.Kind() == parse.Object {
		err = r.Options("category", parse.Options{
			parse.Var("context", r.String, &q.Value),
			parse.Var("prefix", r.Bool, &q.prefix),
			parse.Var("boost", r.Float32, &q.boost),
		})
	} else {
		err = r.String(&q.Value)
	}
	*qs = append(*qs, q)
	return err
}

func (qs *contextQueries) addGeoContext(r *parse.Reader, context mapping.Context) (err error) {
	var (
		point      geo.Point
		neighbours []string
	)
	precision, boost := "12", float32(1)
	readPoint := func() (err error) {
		point, err = mapping.ReadGeoPoint(r)
		return err
	}
	if r.Kind() == parse.Object {
		err = r.Options("geo", parse.Options{
			parse.Func("context", readPoint),
			parse.Var("lat", r.Float64, &point.Lat),
			parse.Var("lon", r.Float64, &point.Lon),
			parse.Var("precision", r.String, &precision),
			parse.Var("boost", r.Float32, &boost),
			parse.Var("neighbours", r.Strings, &neighbours),
		})
	} else {
		err = readPoint()
	}
	if err != nil {
		return err
	}
	length, err := mapping.ParseGeohashPrecision(precision)
	if err != nil {
		return err
	}
	length = min(length, context.Precision)
	cells := []string{point.Geohash(length)}
	if neighbours == nil && length == context.Precision {
		cells = append(cells, geohash.Neighbors(cells[0])...)
	}
	for _, text := range neighbours {
		coarser, err := mapping.ParseGeohashPrecision(text)
		if err != nil {
			return err
		}
		if coarser < length {
			cells = append(append(cells, cells[0][:coarser]), geohash.Neighbors(cells[0][:coarser])...)
		}
	}
	for _, cell := range cells {
		*qs = append(*qs, contextQuery{mapping.ContextValue{Name: context.Name, Value: cell}, true, boost})
	}
	return err
}

// maxBoost returns the highest boost.
func (qs contextQueries) maxBoost() (boost float32) {
	for _, q := range qs {
		boost = max(boost, q.boost)
	}
	return boost
}

// match returns those of a suggestion's contexts that are asked for, and their highest boost.
func (qs contextQueries) match(values []mapping.ContextValue) (matched []mapping.ContextValue, boost float32) {
	for _, value := range values {
		for _, q := range qs {
			if q.ContextValue == value || q.prefix && q.Name == value.Name && strings.HasPrefix(value.Value, q.Value) {
				boost = max(boost, q.boost)
				if !slices.Contains(matched, value) {
					matched = append(matched, value)
				}
			}
		}
	}
	return matched, boost
}
