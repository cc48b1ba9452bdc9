// Package query reads Elasticsearch's query language, and compiles it into the
// engine's queries.
//
// A query is parsed once per request and compiled once per shard, against that
// shard's mapping. A query type is one file and one row of the parsers table.
package query

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

// MaxDepth is how deeply queries may nest.
const MaxDepth = 30

// Query is a parsed query. It is immutable.
type Query interface {
	options() *common
	// compile leaves boost and _name to the Compiler.
	compile(c *Compiler) (search.Query, error)
}

var parsers map[string]func(*parser) (Query, error)

// Kinds returns the name of every kind of query.
func Kinds() []string { return slices.Sorted(maps.Keys(parsers)) }

func init() { // not a plain initialiser: compound queries refer back to the table
	parsers = map[string]func(*parser) (Query, error){
		"bool":                parseBool,
		"boosting":            parseBoosting,
		"combined_fields":     parseCombinedFields,
		"constant_score":      parseConstantScore,
		"dis_max":             parseDisMax,
		"distance_feature":    parseDistanceFeature,
		"exists":              parseExists,
		"field_masking_span":  parseSpanMasking,
		"function_score":      parseFunctionScore,
		"fuzzy":               parseFuzzy,
		"geo_bounding_box":    parseGeoBoundingBox,
		"geo_distance":        parseGeoDistance,
		"geo_grid":            parseGeoGrid,
		"geo_polygon":         parseGeoPolygon,
		"geo_shape":           parseGeoShape,
		"has_child":           parseHasChild,
		"has_parent":          parseHasParent,
		"ids":                 parseIDs,
		"intervals":           parseIntervals,
		"knn":                 parseKNN,
		"kql":                 parseKQL,
		"match":               parseMatch,
		"match_all":           parseMatchAll,
		"match_bool_prefix":   parseMatch,
		"match_none":          parseMatchNone,
		"match_phrase":        parseMatch,
		"match_phrase_prefix": parseMatch,
		"more_like_this":      parseMoreLikeThis,
		"multi_match":         parseMultiMatch,
		"nested":              parseNested,
		"parent_id":           parseParentID,
		"percolate":           parsePercolate,
		"pinned":              parsePinned,
		"prefix":              parsePrefix,
		"query_string":        parseQueryString,
		"range":               parseRange,
		"rank_feature":        parseRankFeature,
		"regexp":              parseRegexp,
		"script":              parseScriptQuery,
		"script_score":        parseScriptScore,
		"simple_query_string": parseSimpleQueryString,
		"span_containing":     parseSpanContainment,
		"span_field_masking":  parseSpanMasking,
		"span_first":          parseSpanFirst,
		"span_gap":            parseSpanGap,
		"span_multi":          parseSpanMulti,
		"span_near":           parseSpanNear,
		"span_not":            parseSpanNot,
		"span_or":             parseSpanOr,
		"span_term":           parseSpanTerm,
		"span_within":         parseSpanContainment,
		"sparse_vector":       parseSparseVector,
		"term":                parseTerm,
		"terms":               parseTerms,
		"terms_set":           parseTermsSet,
		"weighted_tokens":     parseWeightedTokens,
		"wildcard":            parseWildcard,
		"wrapper":             parseWrapper,
	}
}

// missingQueries are queries of Elasticsearch that taut lacks. They are refused by name.
var missingQueries = strings.Fields(`rule semantic shape text_expansion`)

// common holds the options of every query.
type common struct {
	boost    float32
	name     string
	contents // of this query and all inside it
}

// contents is what a request must know of a query before it is compiled.
type contents struct {
	hasNames  bool // or a percolate query, whose hits also say what they matched
	lookups   []Lookup
	innerHits [][]byte
}

func (c *contents) add(inner contents) {
	c.hasNames, c.innerHits = c.hasNames || inner.hasNames, append(c.innerHits, inner.innerHits...)
	for _, l := range inner.lookups {
		c.needs(l)
	}
}

var plain = common{boost: 1}

func (c *common) options() *common { return c }

type parser struct {
	*parse.Reader
	depth    int
	kind     string // of the query being read
	contents        // of what has been read inside it
}

// Parse reads a query such as {"term":{"a":1}}.
func Parse(r *parse.Reader) (Query, error) { return (&parser{Reader: r}).query() }

// ParseJSON is Parse for JSON that holds nothing else.
func ParseJSON(data []byte) (q Query, err error) {
	err = parse.Read(data, func(r *parse.Reader) error {
		q, err = Parse(r)
		return err
	})
	return q, err
}

func (p *parser) query() (q Query, err error) {
	if p.depth >= MaxDepth {
		return nil, tooDeep()
	}
	if kind := p.Kind(); kind != parse.Object && kind != parse.Invalid {
		return nil, p.Errorf("[_na] query malformed, must start with start_object")
	}
	inner := parser{Reader: p.Reader, depth: p.depth + 1}
	err = p.Object(func(kind string) (err error) {
		if q != nil {
			return p.Errorf("[%s] malformed query, expected [END_OBJECT] but found [FIELD_NAME]", inner.kind)
		}
		inner.kind = kind
		q, err = inner.body()
		return err
	})
	if err != nil {
		return nil, err
	}
	if q == nil {
		return nil, compat.IllegalArgument("query malformed, empty clause found at %s", p.Position())
	}
	inner.hasNames = inner.hasNames || q.options().name != ""
	q.options().contents = inner.contents
	p.add(inner.contents)
	return q, nil
}

// Annotates reports whether compiling a query gives anything to add to its hits.
func Annotates(q Query) bool { return q.options().hasNames || q.options().innerHits != nil }

func (p *parser) body() (Query, error) {
	read := parsers[p.kind]
	switch {
	case p.Kind() != parse.Object:
		return nil, p.Errorf("[%s] query malformed, no start_object after query name", p.kind)
	case read != nil:
		return read(p)
	case slices.Contains(missingQueries, p.kind):
		return nil, compat.Unsupported("The [%s] query", p.kind)
	}
	return nil, p.Errorf("unknown query [%s]", p.kind).
		CausedBy(compat.Errorf(http.StatusBadRequest, "named_object_not_found_exception", "%s unknown field [%s]", p.Position(), p.kind))
}

func (p *parser) boost(into *float32) error {
	if err := p.Float32(into); err != nil || *into >= 0 {
		return err
	}
	return compat.IllegalArgument("negative [boost] are not allowed in [%s] query, use a value between 0 and 1 to deboost", p.kind)
}

// fieldQuery reads {"field": {options}}, or {"field": value} if value is not nil.
func (p *parser) fieldQuery(field *string, value *parse.Scalar, readOptions func() error) error {
	err := p.Object(func(name string) error {
		if *field != "" {
			return p.Errorf("[%s] query doesn't support multiple fields, found [%s] and [%s]", p.kind, *field, name)
		}
		*field = name
		switch kind := p.Kind(); {
		case kind == parse.Object:
			return readOptions()
		case kind == parse.Array:
			return p.Errorf("[%s] query does not support array of values", p.kind)
		case value == nil:
			return p.unsupported(name)
		}
		return p.Scalar(value)
	})
	switch {
	case err != nil:
		return err
	case value != nil && !value.Given() && strings.HasPrefix(p.kind, "match"):
		return p.Errorf("No text specified for text query")
	case *field == "":
		return compat.IllegalArgument("field name is null or empty")
	case value != nil && !value.Given():
		return compat.IllegalArgument("[%s] requires a value that is not null", p.kind)
	}
	return nil
}

func tooDeep() error {
	return compat.IllegalArgument("The nested depth of the query exceeds the maximum nested depth for queries, which is [%d]", MaxDepth)
}
