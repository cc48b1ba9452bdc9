package hits

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// MaxSortFields bounds the keys of a sort, each of which every hit carries.
const MaxSortFields = 64

const (
	scoreField    = "_score"
	docField      = "_doc"
	shardDocField = "_shard_doc"
)

// sortField is one key of a sort, as the request has it.
type sortField struct {
	name         string
	descending   bool
	mode         *values.Mode
	missing      parse.Scalar // a stand-in; if absent, missingFirst decides
	missingFirst bool
	unmappedType string
	numericType  string
	format       string
	nested       *nestedSort
	distance     *distanceSort
	script       *scriptSort
}

// SortModes are the ways to make one value of several.
var SortModes = map[string]values.Mode{"min": values.Min, "max": values.Max, "sum": values.Sum, "avg": values.Avg, "median": values.Median}

func newSortField(name string) sortField {
	return sortField{name: name, descending: name == scoreField}
}

func (o *Options) addSort(f sortField) error {
	o.sort = append(o.sort, f)
	if len(o.sort) > MaxSortFields {
		return compat.IllegalArgument("A sort may have at most [%d] fields", MaxSortFields)
	}
	return nil
}

// parseSort reads "field", {"field": "desc"} or {"field": {options}}.
func (o *Options) parseSort(r *parse.Reader) error {
	if r.Kind() == parse.String {
		var name string
		if err := r.String(&name); err != nil {
			return err
		}
		return o.addSort(newSortField(name))
	}
	return r.Object(func(name string) error {
		if err := o.addSort(newSortField(name)); err != nil {
			return err
		}
		switch f := &o.sort[len(o.sort)-1]; {
		case name == "_geo_distance" || name == "_geoDistance":
			return f.parseDistance(r)
		case name == scriptField:
			return f.parseScript(r)
		case r.Kind() != parse.Object:
			return r.StringTo(f.setOrder)
		case name == scoreField:
			return r.Options(scoreField, parse.Options{r.StringFunc("order", f.setOrder)})
		default:
			return f.parseOptions(r)
		}
	})
}

// parseSortParam reads "field,field:desc".
func (o *Options) parseSortParam(value string) error {
	for _, item := range compat.SplitList(value) {
		f := newSortField(item)
		if colon := strings.LastIndexByte(item, ':'); colon >= 0 {
			f = newSortField(item[:colon])
			if err := f.setOrder(item[colon+1:]); err != nil {
				return err
			}
		}
		if err := o.addSort(f); err != nil {
			return err
		}
	}
	return nil
}

func (f *sortField) parseOptions(r *parse.Reader) error {
	return r.Options("field_sort", parse.Options{
		r.StringFunc("order", f.setOrder),
		r.StringFunc("mode", f.setMode),
		parse.Var("unmapped_type", r.String, &f.unmappedType),
		parse.Var("numeric_type", r.String, &f.numericType),
		parse.Var("format", r.String, &f.format),
		parse.Func("nested", func() error { return f.parseNested(r) }),
		parse.Func("missing", func() error {
			err := r.Scalar(&f.missing)
			f.missingFirst = f.missing.Text == "_first"
			if f.missingFirst || f.missing.Text == "_last" {
				f.missing = parse.Scalar{}
			}
			return err
		}),
	})
}

func (f *sortField) parseNested(r *parse.Reader) error {
	f.nested = &nestedSort{maxChildren: math.MaxInt32}
	return f.nested.parse(r)
}

func (f *sortField) setOrder(order string) error {
	f.descending = strings.EqualFold(order, "desc")
	if !f.descending && !strings.EqualFold(order, "asc") {
		return compat.IllegalArgument("Unknown SortOrder [%s]", order)
	}
	return nil
}

func (f *sortField) setMode(name string) error {
	mode, known := SortModes[strings.ToLower(name)]
	f.mode = &mode
	if !known {
		return compat.IllegalArgument("Unknown SortMode [%s]", name)
	}
	return nil
}

// SortKeys returns how many values a hit is sorted by: none if by score alone.
func (o *Options) SortKeys() int { return len(o.sort) }

// SortLike takes the sort of other options.
func (o *Options) SortLike(other *Options) { o.sort = other.sort }

// SortsFirstBy returns the field that leads the sort, or "".
func (o *Options) SortsFirstBy() string {
	if len(o.sort) == 0 || o.sort[0].name == scoreField {
		return ""
	}
	return o.sort[0].name
}

// SortsByShardDoc reports whether the sort needs a point in time.
func (o *Options) SortsByShardDoc() bool {
	return slices.ContainsFunc(o.sort, func(f sortField) bool { return f.name == shardDocField })
}

// BreakTies ends a sort with _shard_doc, which no two hits of a point in time share.
func (o *Options) BreakTies() {
	if n := len(o.sort); n > 0 && o.sort[n-1].name != shardDocField {
		o.sort = append(o.sort, newSortField(shardDocField))
	}
}

// order returns as much of the engine's key as comparing two hits needs.
func (f *sortField) order(terms bool) search.SortKey {
	key := search.SortKey{By: search.ByValue, Descending: f.descending, NullsFirst: f.missingFirst}
	switch {
	case f.name == scoreField:
		key.By = search.ByScore
	case f.name == docField || f.name == shardDocField:
		key.By = search.ByDoc
	case terms:
		key.Source = values.Empty(values.Terms)
	}
	return key
}

// Order compares hits from different shards.
type Order []search.SortKey

// Order takes what BindSort returned on each shard that has hits. Indices that
// map a sort field differently cannot be merged.
func (o *Options) Order(kinds [][]mapping.Kind) (Order, error) {
	order := make(Order, len(o.sort))
	for i := range o.sort {
		common := mapping.Unmapped
		for _, shard := range kinds {
			common = cmp.Or(common, shard[i])
		}
		common = cmp.Or(common, mapping.Keyword)
		for _, shard := range kinds {
			onlyNulls := shard[i] == mapping.Unmapped
			if onlyNulls && !common.HasTerms() || !onlyNulls && !Comparable(common, shard[i]) {
				return nil, compat.IllegalArgument("Can't sort on field [%s]; the field has incompatible sort types across shards!",
					o.sort[i].name)
			}
		}
		order[i] = o.sort[i].order(common.HasTerms())
	}
	return order, nil
}

// Comparable reports whether two kinds of columns hold their values alike. The term of a version is not its text.
func Comparable(a, b mapping.Kind) bool {
	return a.HasTerms() == b.HasTerms() && a.Encoding() == b.Encoding() && (a == mapping.Version) == (b == mapping.Version)
}

// Compare returns a negative number if a comes before b.
func (o Order) Compare(a, b *Hit) int {
	if len(o) == 0 {
		return cmp.Compare(b.Score, a.Score)
	}
	for k := range o {
		if order := o[k].Compare(a.Values[k], b.Values[k]); order != 0 {
			return order
		}
	}
	return 0
}

// Unsorted returns the options for documents that no query found or ranked, such as completions.
func (o *Options) Unsorted() *Options {
	plain := *o
	plain.sort, plain.Explain, plain.Grouped = nil, false, false
	return &plain
}
