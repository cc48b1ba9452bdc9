package esql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/taut-search/taut/dsl/enrich"
	"github.com/taut-search/taut/dsl/functions"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// The commands in this file add columns from another index.

// lookupJoin repeats each row for each document of a lookup index that has its key.
type lookupJoin struct {
	table.Origin
	index, on *reference
}

func parseLookupJoin(p *parser) command {
	p.expectKeyword("join")
	start := p.mark
	name := p.indexName()
	j := &lookupJoin{index: &reference{Origin: p.since(start), name: name}}
	if at := strings.IndexAny(name, "*,:"); at >= 0 && !strings.HasPrefix(name, "<") {
		p.fail(start, "invalid index pattern [%s], %c is not allowed in LOOKUP JOIN", name, name[at])
	}
	p.expectKeyword("on")
	j.on = p.name()
	if p.sees(",") {
		p.fail(p.mark, "JOIN ON clause only supports one field at the moment")
	}
	j.Origin = p.since(p.command)
	return j
}

// joinKeyTypes are those that a lookup index's key can have.
var joinKeyTypes = []table.Type{
	table.Keyword, table.Integer, table.Long, table.Double, table.Boolean, tabular.IP, tabular.Date, tabular.DateNanos,
}

func (j *lookupJoin) check(c *checker) error {
	schema, err := c.catalog.Lookup(j.index.name)
	switch {
	case err != nil:
		return err
	case len(schema.Indices) == 0:
		return tabular.Problemf(j.index.Origin, "Unknown index [%s]", j.index.name)
	case len(schema.Indices) > 1:
		return tabular.Problemf(j.index.Origin, "Lookup Join requires a single lookup mode index; [%s] resolves to multiple indices",
			j.index.name)
	case schema.Joined == nil:
		return tabular.Problemf(j.index.Origin, "Lookup Join requires a single lookup mode index; [%s] resolves to [%s], "+
			"whose index.mode is not [lookup]", j.index.name, schema.Indices[0])
	}
	fields := slices.DeleteFunc(slices.Clone(schema.Fields), func(f *tabular.Field) bool { return f.Nested != "" })
	if c.find(j.on.name) < 0 {
		return tabular.Problemf(j.on.Origin, "Unknown column [%s] in left side of join%s", j.on.name,
			tabular.DidYouMean(j.on.name, c.names()))
	}
	right := schema.Field(j.on.name)
	if right == nil || right.Nested != "" {
		return tabular.Problemf(j.on.Origin, "Unknown column [%s] in right side of join%s",
			j.on.name, tabular.DidYouMean(j.on.name, namesOf(fields)))
	}
	key, err := j.key(c, right)
	if err != nil {
		return err
	}
	fields = slices.DeleteFunc(fields, func(f *tabular.Field) bool { return f == right })
	source := &tabular.Lookup{Joined: *schema.Joined, On: tabular.Mapped{Name: right.Name, Type: right.Type}}
	c.join(j.Origin, key, source, fields, namesOf(fields))
	return nil
}

// key returns the left side's key, in the type that the two sides are compared in.
func (j *lookupJoin) key(c *checker, right *tabular.Field) (table.Expr, error) {
	left, err := c.expression(j.on, scope{})
	if err != nil {
		return nil, err
	}
	isSigned := func(t table.Type) bool { return tabular.IsNumber(t) && t != table.Unsigned }
	switch t := left.Type(); {
	case !slices.Contains(joinKeyTypes, right.Type):
		return nil, tabular.Problemf(j.on.Origin, "JOIN with right field [%s] of type [%s] is not supported",
			right.Name, strings.ToUpper(right.Type.Name))
	case t == table.NullType:
		return table.Const(right.Type), nil
	case t == right.Type || t == tabular.Text && right.Type == table.Keyword:
		return table.Retype(left.Expr, right.Type), nil
	case !isSigned(t) || !isSigned(right.Type):
		return nil,
			tabular.Problemf(j.on.Origin, "JOIN left field [%s] of type [%s] is incompatible with right field [%[1]s] of type [%[3]s]",
				right.Name, strings.ToUpper(t.Name), strings.ToUpper(right.Type.Name))
	case t.Kind < right.Type.Kind:
		return table.Convert(j.Origin, left.Expr, right.Type), nil
	}
	return left.Expr, nil
}

func namesOf(fields []*tabular.Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}

// join defines a column for each field, under the given names.
func (c *checker) join(origin table.Origin, key table.Expr, source *tabular.Lookup, fields []*tabular.Field, names []string) {
	source.KeyType = key.Type()
	join := &table.Join{
		Origin: origin, Source: source, Name: source.Index + "." + source.On.Name, Merge: source.PolicyType != "",
		Listable: source.ByEquality(),
	}
	for _, f := range fields {
		if f.Type != tabular.Unsupported {
			source.Fields = append(source.Fields, tabular.Mapped{Name: f.Name, Type: f.Type})
			join.Fields = append(join.Fields, table.Piece{Name: f.Name, Type: f.Type})
		}
	}
	joined := c.Plan.Join(key, join)
	for i, f := range fields {
		if f.Type == tabular.Unsupported {
			c.define(column{name: names[i], cells: table.Const(tabular.Unsupported), field: f})
			continue
		}
		c.define(column{name: names[i], cells: joined[0]})
		joined = joined[1:]
	}
}

// enrichment gives each row the fields of all the documents of a policy that match it.
type enrichment struct {
	table.Origin
	policy, on *reference
	with       []renaming
}

// enrichModes say in which cluster a policy is applied. With one cluster, they are all the same.
var enrichModes = []string{"_any", "_coordinator", "_remote"}

func parseEnrich(p *parser) command {
	start := p.mark
	name := p.indexName()
	if mode, rest, found := strings.Cut(name, ":"); found {
		if !slices.Contains(enrichModes, strings.ToLower(mode)) {
			p.fail(start, "Unrecognized value [%s], ENRICH policy qualifier needs to be one of [_ANY, _COORDINATOR, _REMOTE]", mode)
		}
		name = rest
	}
	e := &enrichment{policy: &reference{Origin: p.since(start), name: name}}
	if p.keyword("on") {
		e.on = p.name()
	}
	if p.keyword("with") {
		e.with = separated(p, func() renaming {
			first := p.name()
			if p.accept("=") {
				return renaming{from: p.name(), to: first}
			}
			return renaming{from: first, to: first}
		})
	}
	e.Origin = p.since(p.command)
	return e
}

func (e *enrichment) check(c *checker) error {
	schema, err := c.catalog.Policy(e.policy.name)
	if err != nil {
		return err
	}
	if schema.Joined == nil {
		return tabular.Problemf(e.policy.Origin, "cannot find enrich policy [%s]", e.policy.name)
	}
	source := &tabular.Lookup{Joined: *schema.Joined, On: tabular.Mapped{Name: schema.Joined.MatchField, Type: table.Keyword}}
	key, err := e.key(c, source)
	if err != nil {
		return err
	}
	with := e.with
	if with == nil {
		for _, name := range source.EnrichFields {
			if r := (&reference{Origin: e.Origin, name: name}); schema.Field(name) != nil {
				with = append(with, renaming{from: r, to: r})
			}
		}
	}
	var fields []*tabular.Field
	var names []string
	for _, r := range with {
		f := schema.Field(r.from.name)
		if f == nil {
			return tabular.Problemf(r.from.Origin, "Enrich field [%s] not found in enrich policy [%s]%s",
				r.from.name, e.policy.name, tabular.DidYouMean(r.from.name, namesOf(schema.Fields)))
		}
		fields, names = append(fields, f), append(names, r.to.name)
	}
	c.join(e.Origin, key, source, fields, names)
	return nil
}

var (
	enrichKeyTypes = []table.Type{table.Keyword, tabular.Text, tabular.IP, table.Long, table.Integer, table.Double, tabular.Date}
	geoKeyTypes    = []table.Type{tabular.GeoPoint, tabular.GeoShape}
)

func (e *enrichment) key(c *checker, source *tabular.Lookup) (table.Expr, error) {
	on := cmp.Or(e.on, &reference{Origin: e.Origin, name: source.MatchField})
	key, err := c.expression(on, scope{})
	if err != nil {
		return nil, err
	}
	allowed := enrichKeyTypes
	if source.PolicyType == enrich.GeoMatch {
		allowed = geoKeyTypes
	}
	switch t := key.Type(); {
	case t == table.NullType:
		return table.Const(table.Keyword), nil
	case !slices.Contains(allowed, t):
		return nil, tabular.Problemf(on.Origin, "Unsupported type [%s] for enrich matching field [%s]; only %v allowed for type [%s]",
			t, on.name, allowed, source.PolicyType)
	case source.ByEquality(): // The policy's index has its keys as keywords.
		return functions.Convert(e.Origin, key.Expr, table.Keyword), nil
	}
	return key.Expr, nil
}
