package table

import (
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// Shard is what a Run needs of one shard. Its methods may be called from several goroutines.
type Shard interface {
	// String names the shard in a profile.
	String() string
	// Ordinal is the shard's position among those of the query. It must be the same on all nodes.
	Ordinal() int
	Reader() *search.Reader
	// Filter matches the documents that are rows at all. It may be nil.
	Filter() search.Query
	// Search runs a request on the Reader, with the shard's way of scoring.
	Search(request *search.Request) (search.Result, error)
	// Prepare is search.Prepare, likewise.
	Prepare(q search.Query, scoring bool) *search.Prepared
	// Bind says where the cells of a column that has a Field come from.
	Bind(c *Column) (Binding, error)
	// Extractor returns, for one goroutine, what reads columns that are bound as Stored.
	Extractor(columns []*Column) Extractor
}

// Extractor reads columns from stored documents.
type Extractor interface {
	// Wants reports whether the values at a path of the source are read.
	Wants(path string) bool
	// Extract adds a document's values of each of its columns to that column's Builder. It does not end the rows.
	Extract(doc *search.Stored, out []*Builder) error
}

// Binding is where a shard has the cells of a column. At most one of the first five fields is set.
// If none is, all cells are null.
type Binding struct {
	// Values must be terms, or numbers in the encoding of the column's Kind.
	Values *values.Source
	// Stored cells are cut out of the stored document.
	Stored bool
	// Query gives a Bool: whether the document matches.
	Query search.Query
	// Scores gives a Float64: the sum of the scores of those of some columns' queries that match.
	Scores []*Column
	// Constant is the cell of every document.
	Constant []Value

	// Exists, if not nil, matches exactly the documents whose Stored cell is not null.
	Exists search.Query
	// Candidates, if not nil, returns a query that matches every document that has a Stored value which
	// passes a test, and perhaps others. It may return nil.
	Candidates func(test *Test) search.Query
}

func (b *Binding) isConstant() bool {
	return b.Values == nil && !b.Stored && b.Query == nil && b.Scores == nil
}
