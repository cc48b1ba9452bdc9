// Package enrich reads enrich policies, and words the requests that build and search their indices.
//
// Executing a policy copies some fields of its sources into an index of its own, where the enrich
// processor looks documents up by one of them.
package enrich

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
)

// The types of policies.
const (
	Match    = "match"
	Range    = "range"
	GeoMatch = "geo_match"
)

// Policy says what to copy, and what to look it up by.
type Policy struct {
	Type         string          `json:"-"`
	Name         string          `json:"name"`
	Query        json.RawMessage `json:"query,omitempty"`
	Indices      []string        `json:"indices"`
	MatchField   string          `json:"match_field"`
	EnrichFields []string        `json:"enrich_fields"`
}

// Parse reads a policy, as a user sends it or as JSON has written it.
func Parse(name string, body []byte) (*Policy, error) {
	p := &Policy{Name: name}
	err := parse.Read(body, func(r *parse.Reader) error {
		return r.Object(func(policyType string) error {
			if p.Type != "" || !slices.Contains([]string{Match, Range, GeoMatch}, policyType) {
				return compat.IllegalArgument("unsupported policy type [%s], supported types are [match, geo_match, range]", policyType)
			}
			p.Type = policyType
			return r.Options("policy", parse.Options{
				parse.Var("indices", r.Strings, &p.Indices),
				parse.Var("match_field", r.String, &p.MatchField),
				parse.Var("enrich_fields", r.Strings, &p.EnrichFields),
				parse.Var("query", r.Raw, (*[]byte)(&p.Query)),
				parse.Func("name", r.Skip), // The URL names the policy.
				parse.Func("elasticsearch_version", r.Skip),
			})
		})
	})
	if err == nil && (len(p.Indices) == 0 || p.MatchField == "" || p.EnrichFields == nil) {
		err = compat.IllegalArgument("an enrich policy requires [indices], [match_field] and [enrich_fields]")
	}
	return p, err
}

// JSON returns the policy as it is stored and shown.
func (p *Policy) JSON() []byte { return encode(map[string]*Policy{p.Type: p}) }

func encode(v any) []byte {
	data, _ := json.Marshal(v) // It is given only strings, and JSON that has been read.
	return data
}

// fieldDefinition is as much of a field's mapping as matching depends on.
type fieldDefinition struct {
	Type   string `json:"type"`
	Format string `json:"format,omitempty"`
}

var rangeTypes = strings.Fields(`integer_range long_range float_range double_range date_range ip_range
	integer long float double date ip`)

// IndexDefinition returns the body that creates the policy's index. It is given the mapping of each source, by name.
func (p *Policy) IndexDefinition(sources map[string]*mapping.Mapping) ([]byte, error) {
	field := map[string]fieldDefinition{Match: {Type: "keyword"}, GeoMatch: {Type: "geo_shape"}}[p.Type]
	for _, index := range slices.Sorted(maps.Keys(sources)) {
		own, err := p.matchFieldIn(index, sources[index])
		field = cmp.Or(field, own)
		switch {
		case err != nil:
			return nil, err
		case p.Type != Range:
		case !slices.Contains(rangeTypes, own.Type):
			return nil, compat.IllegalArgument("Field '%s' has type [%s] which doesn't appear to be a range type", p.MatchField, own.Type)
		case own != field:
			return nil, compat.IllegalArgument("Multiple distinct mapping types or date formats for match field '%s' - indices(%s)",
				p.MatchField, strings.Join(p.Indices, ","))
		}
	}
	meta := map[string]string{"enrich_policy_name": p.Name, "enrich_policy_type": p.Type, "enrich_match_field": p.MatchField}
	properties := p.enrichColumns(sources)
	properties[p.MatchField] = columnDefinition{fieldDefinition: field}
	return fmt.Appendf(nil, `{"settings":{"hidden":true,"number_of_shards":1,"number_of_replicas":0,"refresh_interval":"-1"},`+
		`"mappings":{"dynamic":false,"_meta":%s,"properties":%s}}`, encode(meta), encode(properties)), nil
}

func (p *Policy) matchFieldIn(index string, m *mapping.Mapping) (none fieldDefinition, err error) {
	for _, name := range append([]string{p.MatchField}, p.EnrichFields...) {
		if m.NestedOf(name) != nil || m.Nested(name) != nil {
			return none, compat.IllegalArgument("Enrich policy execution for [%s] failed: the field [%s] of [%s] is nested, "+
				"and only regular objects are supported", p.Name, name, index)
		}
	}
	var fields map[string]struct {
		Mapping map[string]fieldDefinition `json:"mapping"`
	}
	if err := json.Unmarshal(m.AppendFieldMappings(nil, []string{p.MatchField}, false), &fields); err != nil {
		return none, err
	}
	for _, definition := range fields[p.MatchField].Mapping {
		return definition, nil
	}
	return none, compat.IllegalArgument("Enrich policy execution for [%s] failed: could not find the field [%s] in the mapping of [%s]",
		p.Name, p.MatchField, index)
}

// ReindexBody returns the request that fills an index. It drops the ids, as those of different sources may be the same.
func (p *Policy) ReindexBody(sources []string, index string) []byte {
	query := cmp.Or(string(p.Query), `{"match_all":{}}`)
	return fmt.Appendf(nil, `{"source":{"index":%s,"query":%s,"_source":%s},"dest":{"index":%s,"routing":"discard"},`+
		`"script":{"source":"ctx._id = null"}}`, encode(sources), query, encode(append([]string{p.MatchField}, p.EnrichFields...)), encode(index))
}

// Lookup asks for the documents of a policy that match a value.
type Lookup struct {
	Policy   string
	Value    string // as JSON
	Relation string // of a shape to the value
	Size     int
}

// SearchBody returns the search of a Lookup. The documents come in the order in which they were copied.
func (p *Policy) SearchBody(l Lookup) []byte {
	field := encode(p.MatchField)
	var query string
	switch isList := strings.HasPrefix(l.Value, "["); {
	case p.Type == GeoMatch:
		query = fmt.Sprintf(`{"geo_shape":{%s:{"shape":%s,"relation":%q}}}`, field, shapeOf(l.Value), l.Relation)
	case isList:
		query = fmt.Sprintf(`{"terms":{%s:%s}}`, field, l.Value)
	default:
		query = fmt.Sprintf(`{"term":{%s:{"value":%s}}}`, field, l.Value)
	}
	return fmt.Appendf(nil, `{"size":%d,"track_total_hits":false,"query":{"constant_score":{"filter":%s}}}`, l.Size, query)
}

// shapeOf turns a point in any of its forms, or a list of points, into GeoJSON. Anything else is taken for a shape already.
func shapeOf(value string) string {
	var positions [][2]float64
	readPoint := func(r *parse.Reader) error {
		point, err := mapping.ReadGeoPoint(r)
		positions = append(positions, [2]float64{point.Lon, point.Lat})
		return err
	}
	err := parse.Read([]byte(value), func(r *parse.Reader) error {
		if r.Kind() == parse.Array && !r.StartsWithNumber() {
			return r.Array(func() error { return readPoint(r) })
		}
		return readPoint(r)
	})
	switch {
	case err != nil:
		return value
	case len(positions) == 1:
		return fmt.Sprintf(`{"type":"Point","coordinates":%s}`, encode(positions[0]))
	}
	return fmt.Sprintf(`{"type":"MultiPoint","coordinates":%s}`, encode(positions))
}
