// Package functions holds the functions and operators of ES|QL, each as one entry of a table, which
// also gives its documentation. SQL shares the kernels of those that it has too.
package functions

import (
	"time"

	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/tabular"
	"github.com/taut-search/taut/engine/table"
)

// Argument is an expression that has been checked, with the part of the query that it came from.
type Argument struct {
	table.Expr
	Origin table.Origin
	// Field is the field of an index that the argument is, perhaps under another name. It is nil for anything else.
	Field *tabular.Field
}

// Call is one use of a function or an operator.
type Call struct {
	*Environment
	Origin    table.Origin
	Arguments []Argument
	// Options is the map that some functions take last, as JSON. It is nil if there is none.
	Options []byte
	// Grouping is what an aggregate function adds to. It is nil for any other.
	Grouping *table.Grouping
	// Where, if not nil, chooses the rows that an aggregate function sees.
	Where *Argument
}

// Environment is what all the calls of a query share.
type Environment struct {
	Now    time.Time
	Locale string
	// Filtering is set in a condition that chooses among documents, which Elasticsearch would ask of the index.
	Filtering bool
	// Matches returns a column that says whether a row's document matches a query. It is for use while Filtering.
	Matches func(origin table.Origin, q query.Query) table.Expr
	// Search returns a column that says whether a row's document matches a query, which adds to its _score.
	// It fails where rows are no longer documents.
	Search func(origin table.Origin, q query.Query) (table.Expr, error)
}

// Role says where a function may be used.
type Role uint8

// The roles.
const (
	Scalar    Role = iota
	Aggregate      // in STATS, before BY
	GroupKey       // in STATS, after BY
	Search         // in a condition, on documents
)
