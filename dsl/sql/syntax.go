package sql

import "github.com/taut-search/taut/engine/table"

type nodeKind uint8

const (
	literalNode  nodeKind = iota
	nameNode              // a column
	starNode              // all columns, or those under a name
	operatorNode          // named by its symbol or its keyword
	callNode              // named in upper case
	castNode
)

// node is an expression as it was written.
type node struct {
	kind     nodeKind
	at       table.Origin
	name     string
	args     []*node
	constant *table.Constant // of a literal
	to       table.Type      // of a cast
	distinct bool            // of a call
	column   *column         // of a name that a star has given
	height   int
	// aggregates says that the node calls an aggregate function, or has one below it.
	aggregates bool
}

// measure sets what follows from a node's arguments.
func (n *node) measure() {
	n.aggregates = n.isAggregate()
	for _, arg := range n.args {
		n.height, n.aggregates = max(n.height, arg.height+1), n.aggregates || arg.aggregates
	}
}

func (n *node) isAggregate() bool {
	return n.kind == callNode && functionsByName[n.name] != nil && functionsByName[n.name].role == aggregateRole
}

// item is an expression with an optional name.
type item struct {
	*node
	alias string
}

type ordering struct {
	*node
	descending bool
	nullsFirst *bool // nil for the default
}

const noLimit = -1

type selectStatement struct {
	items   []item
	from    *source // may be nil
	where   *node
	groupBy []*node
	having  *node
	orderBy []ordering
	limit   int
}

// source is what follows FROM: indices or a subquery.
type source struct {
	tableName
	subquery *selectStatement
	alias    string
	pivot    *pivot
}

type tableName struct {
	at      table.Origin
	catalog string
	indices string
}

type pivot struct {
	aggregates []item
	column     *node
	values     []item
}

// showStatement lists tables, columns, functions or catalogs.
type showStatement struct {
	subject string
	tableName
	like *likePattern // chooses the names, if indices does not
}

// statement has exactly one of its fields set.
type statement struct {
	query *selectStatement
	show  *showStatement
}
