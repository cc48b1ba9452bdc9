package sql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// relation is the rows that a FROM or a SELECT gives.
type relation struct {
	name    string // that qualifies the columns
	columns []*column
	byName  map[string][]*column // made when it is first needed
	// order is not in the Plan until a limit or the end needs it, as an outer query may add to it.
	order []sortKey

	documents bool // each row is a document, or a nested object of one
	limited   bool
}

type sortKey struct {
	value
	descending, nullsFirst bool
}

// column is a field, or else a node of a subquery, or else a value that has been computed.
type column struct {
	name  string
	field *tabular.Field
	node  *node
	of    *relation // whose columns the node reads
	value value
}

func (c *column) isSameAs(other *column) bool {
	if c.node == nil || other.node == nil {
		return c.value.Expr == other.value.Expr
	}
	return c.node.at.Text == other.node.at.Text || c.node.kind == nameNode && other.node.kind == nameNode && c.node.name == other.node.name
}

// value is an expression that has been checked.
type value struct {
	table.Expr
	at table.Origin
	// field is set if the value is a field as it stands, and so may be several.
	field *tabular.Field
	// key is set for a key of a grouping, and for what is computed from keys alone.
	key bool
	// text is set for a text that is read through its keyword.
	text bool
	// bucketing, if not empty, is the source of a composite aggregation that groups by the value, without its last two braces.
	bucketing string
}

func (v value) shownType() table.Type {
	if v.text {
		return tabular.Text
	}
	return v.Type()
}

// scope is where an expression stands.
type scope struct {
	*relation
	// exact is set where a text stands for its keyword: in conditions, keys, aggregates and orders.
	exact bool
	// grouping is set if the expression is one of groups. The relation has their rows.
	grouping *grouping
	// forKeys is set in and for a GROUP BY.
	forKeys bool
}

func (r *relation) named(name string) []*column {
	if r.byName == nil {
		r.byName = map[string][]*column{}
		for _, column := range r.columns {
			if known := r.byName[column.name]; known == nil || !known[0].isSameAs(column) {
				r.byName[column.name] = append(known, column)
			}
		}
	}
	if found := r.byName[name]; found != nil || r.name == "" {
		return found
	}
	return r.byName[strings.TrimPrefix(name, r.name+".")]
}

func (r *relation) resolve(n *node) *column {
	if n.column != nil {
		return n.column
	}
	found := r.named(n.name)
	if len(found) == 0 {
		r.unknown(n)
	}
	if len(found) > 1 {
		problem(n.at, "Reference [%s] is ambiguous (to disambiguate use quotes or qualifiers)", n.name)
	}
	return found[0]
}

func (r *relation) unknown(n *node) {
	names := make([]string, len(r.columns))
	for i, column := range r.columns {
		names[i] = column.name
		if strings.HasPrefix(column.name, n.name+".") {
			problem(n.at, "Cannot use field [%s] type [object] only its subfields", n.name)
		}
	}
	problem(n.at, "Unknown column [%s]%s", n.name, tabular.DidYouMean(n.name, names))
}

// star returns the columns that * or name.* stands for.
func (r *relation) star(n *node) (columns []*column) {
	prefix := strings.TrimPrefix(strings.TrimPrefix(n.name+".", r.name+"."), ".")
	for _, column := range r.columns {
		f := column.field
		unlisted := f != nil && (f.Multi || f.Type == tabular.Unsupported || f.Nested != "" && prefix == "")
		if !unlisted && strings.HasPrefix(column.name, prefix) {
			columns = append(columns, column)
		}
	}
	if columns == nil {
		problem(n.at, "Cannot determine columns for [%s]", n.at.Text)
	}
	return columns
}

// fieldOf returns the field that a node is, perhaps under another name, or nil.
func (r *relation) fieldOf(n *node) *tabular.Field {
	if n.kind != nameNode {
		return nil
	}
	column := r.resolve(n)
	if column.node != nil {
		return column.of.fieldOf(column.node)
	}
	return column.field
}

// read lowers a column.
func (c *compiler) read(column *column, s *scope) value {
	switch {
	case column.node != nil:
		return c.lower(column.node, &scope{relation: column.of, exact: s.exact})
	case column.field == nil:
		return column.value
	}
	return c.field(column.value.at, column.field, s.exact)
}

func (c *compiler) field(at table.Origin, f *tabular.Field, exact bool) value {
	v := value{at: at, field: f, text: f.Type == tabular.Text}
	if exact {
		v.field = c.exactField(at, f)
	}
	f = v.field
	t := typeOf(at, f)
	if f.Nested != "" {
		v.Expr = c.nestedField(at, f, t)
		return v
	}
	if c.loaded[f.Name] == nil {
		c.loaded[f.Name] = c.plan.Field(f.Name, t, tabular.Mapped{Name: f.Name, Type: f.Type})
	}
	v.Expr = c.loaded[f.Name]
	return v
}

// typeOf returns the type of a field that can be used.
func typeOf(at table.Origin, f *tabular.Field) table.Type {
	if f.Type == tabular.Unsupported {
		var mapped []string
		for _, v := range f.Variants {
			mapped = append(mapped, v.Mapped)
		}
		if len(mapped) > 1 {
			problem(at, "Cannot use field [%s] due to ambiguities being mapped as [%d] incompatible types: %v", f.Name, len(mapped), mapped)
		}
		problem(at, "Cannot use field [%s] with unsupported type %v", f.Name, mapped)
	}
	t := fieldType(f.Variants[0])
	for _, v := range f.Variants[1:] {
		t, _ = commonType(t, fieldType(v))
	}
	return t
}

// exactField returns the keyword that has the values of a text, and any other field itself.
func (c *compiler) exactField(at table.Origin, f *tabular.Field) *tabular.Field {
	if f.Type != tabular.Text {
		return f
	}
	var exact []*tabular.Field
	first, _ := slices.BinarySearchFunc(c.schema.Fields, f.Name+".", func(f *tabular.Field, name string) int {
		return strings.Compare(f.Name, name)
	})
	for _, other := range c.schema.Fields[first:] {
		if !strings.HasPrefix(other.Name, f.Name+".") {
			break
		}
		if other.Type == table.Keyword && !other.Normalized {
			exact = append(exact, other)
		}
	}
	switch len(exact) {
	case 0:
		problem(at, "[%s] cannot operate on field of data type [text]: No keyword/multi-field defined exact matches for [%s]; "+
			"define one or use MATCH/QUERY instead", at.Text, f.Name)
	case 1:
	default:
		problem(at, "Multiple exact keyword candidates available for [%s]; specify which one to use", f.Name)
	}
	return exact[0]
}

// single returns a value as one that has no more than one in a row.
func (c *compiler) single(v value) table.Expr {
	if v.field == nil {
		return v.Expr
	}
	kind := v.Type().Kind
	several := fmt.Errorf("Arrays (returned by [%s]) are not supported", v.field.Name) //nolint:staticcheck // Elasticsearch's words
	first := &table.Function{Name: "single", Type: v.Type(), Takes: table.WholeCells, Row: func(r *table.Row) error {
		switch {
		case r.Count(0) == 0:
			return nil
		case r.Count(0) > 1 && !c.lenient:
			return several
		}
		return r.Add(kind, r.Value(0, 0))
	}}
	if kind != table.Bytes {
		first.Block = func(out []int64, in [][]int64) bool { return copy(out, in[0]) == len(out) }
	}
	return table.Call(v.at, first, v.Expr)
}

// withAliases returns a node in which names of the items of a SELECT are replaced by their expressions.
// A name that is also a column's stands for the item only if preferred, and then not inside an aggregate.
func (c *compiler) withAliases(n *node, aliases map[string]*node, from *relation, preferred bool) *node {
	c.step(n)
	defer c.leave()
	if n.kind == nameNode && aliases[n.name] != nil && (preferred || from.named(n.name) == nil) {
		return aliases[n.name]
	}
	replaced := *n
	replaced.args = make([]*node, len(n.args))
	for i, arg := range n.args {
		replaced.args[i] = c.withAliases(arg, aliases, from, preferred && !n.isAggregate())
	}
	replaced.measure()
	return &replaced
}
