package perdoc

import (
	"fmt"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/engine/geo"
)

type point geo.Point

var pointClass = painless.NewClass("org.elasticsearch.common.geo.GeoPoint", func() painless.Methods {
	return painless.Methods{
		"double getLat()": painless.Func1(func(p point) float64 { return p.Lat }),
		"double getLon()": painless.Func1(func(p point) float64 { return p.Lon }),
	}
})

func (point) Class() *painless.Class { return pointClass }
func (p point) String() string       { return compat.FormatDouble(p.Lat) + ", " + compat.FormatDouble(p.Lon) }

func (p point) AppendJSON(dst []byte) []byte {
	return fmt.Appendf(dst, `{"lat":%s,"lon":%s}`, compat.FormatDouble(p.Lat), compat.FormatDouble(p.Lon))
}

func asPoint(v painless.Value) geo.Point {
	p, ok := v.Object().(point)
	if !ok {
		painless.Throw("ClassCastException", "[%s] is not a geo_point", v.TypeName())
	}
	return geo.Point(p)
}

func parsePoint(text string) geo.Point {
	p, err := mapping.ParseGeoPoint(text)
	painless.Check(err)
	return p
}

// geoMethods returns the methods that doc[name] has for a geo_point field.
func geoMethods() painless.Methods {
	methods := painless.Methods{}
	for name, coordinate := range map[string]func(geo.Point) float64{
		"Lat": func(p geo.Point) float64 { return p.Lat }, "Lon": func(p geo.Point) float64 { return p.Lon },
	} {
		methods["double get"+name+"()"] = painless.Func1(func(v *docValues) float64 { return coordinate(asPoint(v.first())) })
		methods["double[] get"+name+"s()"] = painless.Func1(func(v *docValues) *painless.List {
			all := painless.NewArray("double", nil)
			for _, item := range v.items {
				all.Values = append(all.Values, painless.Double(coordinate(asPoint(item))))
			}
			return all
		})
	}
	distance := func(measure func(a, b geo.Point) float64, arity int) painless.Method {
		return func(_ *painless.Machine, args []painless.Value) painless.Value {
			var to geo.Point
			v := args[0].Object().(*docValues)
			if len(v.items) == 0 && len(args) > 1+arity {
				return args[1+arity]
			}
			if arity == 1 {
				to = parsePoint(args[1].Text())
			} else {
				to = geo.Point{Lat: args[1].Double(), Lon: args[2].Double()}
			}
			return painless.Double(measure(asPoint(v.first()), to))
		}
	}
	for name, measure := range map[string]func(a, b geo.Point) float64{"arc": geo.Point.Distance, "plane": geo.Point.PlaneDistance} {
		methods["double "+name+"Distance(double,double)"] = distance(measure, 2)
		methods["double "+name+"DistanceWithDefault(double,double,double)"] = distance(measure, 2)
	}
	methods["double geohashDistance(String)"] = distance(geo.Point.Distance, 1)
	methods["double geohashDistanceWithDefault(String,double)"] = distance(geo.Point.Distance, 1)
	return methods
}
