package tabular

import (
	"bytes"
	"fmt"
	"slices"
	"sort"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/enrich"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/table"
	"github.com/taut-search/taut/engine/values"
)

// Joined is an index of one shard that can be joined, as the coordinator has resolved it.
type Joined struct {
	Index, UUID string
	Resolved    reading.Resolved
	// These are set for the index of an enrich policy, which is read on the cluster's authority.
	PolicyType   string   `json:",omitempty"`
	MatchField   string   `json:",omitempty"`
	EnrichFields []string `json:",omitempty"`
}

// Lookup is the Source of a table.Join. It is plain data.
type Lookup struct {
	Joined
	On      Mapped
	KeyType table.Type // of the keys that are looked up
	Fields  []Mapped
}

// ByEquality reports whether the rows of a key are those that have it.
func (l *Lookup) ByEquality() bool { return l.PolicyType == "" || l.PolicyType == enrich.Match }

// Plan returns what makes the Table of a table.Found out of the joined shard, and the Failures.
func (l *Lookup) Plan(s *Shard, wanted table.Wanted, account *memory.Account) (_ *table.Plan, failures []string, err error) {
	f := &finder{Lookup: l, shard: s, plan: table.FromShards(), keys: wanted.Keys, account: account}
	var keys table.Expr
	switch field := s.Mapping.Field(l.On.Name); {
	case l.ByEquality() || field == nil:
		keys = f.equalKeys()
	case isRange(field):
		keys = f.keysWithin(field)
	default:
		keys, err = f.matchingKeys(field)
	}
	if err != nil {
		return nil, nil, err
	}
	cells := []table.Expr{keys, f.plan.Position()}
	for _, at := range wanted.Fields {
		cells = append(cells, f.plan.Field(l.Fields[at].Name, l.Fields[at].Type, l.Fields[at]))
	}
	f.plan.Output(cells...)
	return f.plan, f.failures, nil
}

func isRange(f *mapping.Field) bool {
	_, is := f.Values.(*mapping.Ranges)
	return is
}

// finder has a method for each way of matching. Each filters the plan, and returns the keys that a row matches.
type finder struct {
	*Lookup
	shard    *Shard
	plan     *table.Plan
	keys     []table.Value
	account  *memory.Account
	failures []string
}

func (f *finder) fail(err error) {
	if len(f.failures) < table.MaxWarnings {
		f.failures = append(f.failures, compat.AsError(err).Reason)
	}
}

func (f *finder) equalKeys() table.Expr {
	keys := table.Expr(f.plan.Field(f.On.Name, f.On.Type, f.On))
	if IsNumber(f.KeyType) {
		keys = table.Convert(table.Origin{}, keys, f.KeyType)
	}
	if f.keys != nil {
		f.plan.Filter(table.Origin{}, table.AnyIn(keys, f.keys))
	}
	return keys
}

// bound is the Binder of a Binding that is already known.
type bound table.Binding

func (b *bound) Bind(*Shard, *table.Column) (table.Binding, error) { return table.Binding(*b), nil }

// keysWithin goes through the ranges once, and finds the keys of each by bisection.
func (f *finder) keysWithin(field *mapping.Field) table.Expr {
	type point struct {
		at  []byte
		key table.Value
	}
	var points []point
	for _, key := range f.keys {
		value := mapping.Bound{Value: parse.Scalar{Kind: parse.String, Text: string(PrinterOf(f.KeyType).AppendText(nil, key))}}
		if IsDate(f.KeyType) {
			value.Dates.Format = nanosFormat
		}
		if at, err := field.Values.(*mapping.Ranges).Point(value); err != nil {
			f.fail(err)
		} else if at != nil {
			points = append(points, point{at, key})
		}
	}
	slices.SortFunc(points, func(a, b point) int { return bytes.Compare(a.at, b.at) })
	within := &table.Function{Name: "keys_within", Type: f.KeyType, Takes: table.WholeCells, Row: func(r *table.Row) error {
		covered := 0 // A cell's ranges are in order of their starts.
		for _, term := range r.Terms(0) {
			first, last := term[:len(term)/2], term[len(term)/2:]
			covered = max(covered, sort.Search(len(points), func(i int) bool { return string(points[i].at) >= first }))
			for ; covered < len(points) && string(points[covered].at) <= last; covered++ {
				_ = r.Add(f.KeyType.Kind, points[covered].key) // which never fails
			}
		}
		return nil
	}}
	ranges := f.plan.Field(field.Name, table.Keyword, &bound{Values: new(values.Column(field.Name, values.Terms))})
	keys := f.plan.Compute(table.Call(table.Origin{}, within, ranges))
	f.plan.Filter(table.Origin{}, table.Not(table.Origin{}, table.IsNull(keys)))
	return keys
}

// matchingKeys runs a query for each key.
func (f *finder) matchingKeys(field *mapping.Field) (table.Expr, error) {
	var either search.Bool
	matched := map[int64][]table.Value{} // by document
	for _, key := range f.keys {
		q, err := f.queryFor(field, key)
		if err != nil {
			f.fail(err)
			continue
		}
		var found []*documents
		_, err = f.shard.Search(&search.Request{Query: q, NewCollector: func() search.Collector {
			found = append(found, &documents{account: f.account})
			return found[len(found)-1]
		}})
		if err != nil {
			return nil, err
		}
		hasAny := false
		for _, part := range found {
			for _, doc := range part.list {
				matched[doc], hasAny = append(matched[doc], key), true
			}
		}
		if hasAny {
			either.Should = append(either.Should, q)
		}
	}
	either.Should = append(either.Should, search.None{})
	f.plan.Filter(table.Origin{}, f.plan.Field("matches", table.Boolean, &bound{Query: either}))
	return table.Call(table.Origin{}, &table.Function{Name: "keys_matched", Type: f.KeyType, Row: func(r *table.Row) error {
		for _, key := range matched[r.Int(0)] {
			_ = r.Add(f.KeyType.Kind, key) // which never fails
		}
		return nil
	}}, f.plan.Position()), nil
}

func (f *finder) queryFor(field *mapping.Field, key table.Value) (search.Query, error) {
	name, value := compat.AppendString(nil, field.Name), PrinterOf(f.KeyType).AppendJSON(nil, key)
	body := fmt.Appendf(nil, `{"term":{%s:%s}}`, name, value)
	switch {
	case f.PolicyType == enrich.GeoMatch:
		body = fmt.Appendf(nil, `{"geo_shape":{%s:{"shape":%s}}}`, name, value)
	case IsDate(f.KeyType) && field.Type == "date":
		body = fmt.Appendf(nil, `{"range":{%s:{"gte":%s,"lte":%[2]s,"format":"strict_date_optional_time"}}}`, name, value)
	}
	q, err := query.ParseJSON(body)
	if err != nil {
		return nil, err
	}
	compiled, err := f.shard.Compile(q, nil)
	return compiled.Query, err
}

// documents is the search.Collector that lists its matches.
type documents struct {
	account *memory.Account
	rows    []uint16
	list    []int64
}

func (d *documents) Collect(leaf *search.Leaf, block int, matches *search.Bits) error {
	const bytesPerMatch = 96 // in the list, and in the map of keys
	d.rows = matches.AppendRows(d.rows[:0])
	for _, row := range d.rows {
		d.list = append(d.list, int64(leaf.Base)+int64(block*codec.BlockDocs)+int64(row))
	}
	return d.account.Reserve(bytesPerMatch * len(d.rows))
}
