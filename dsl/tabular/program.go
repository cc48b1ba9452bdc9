package tabular

import (
	"time"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/engine/table"
)

// Statement is a request in one of the languages. It is plain data. A Plan cannot travel, so each
// node that holds shards compiles the Statement again, with the schemas that the coordinator used.
type Statement struct {
	Language string
	Body     []byte
	Now      time.Time

	// What ES|QL needs of the coordinator's settings:
	DefaultRows, MaxRows int
	Build                Build

	// What SQL needs to know. There is no User without security.
	Cluster, User string
}

// Build is what SHOW INFO tells.
type Build struct{ Version, Date, Hash string }

// Catalog tells a compiler about indices.
type Catalog interface {
	// Indices returns the schema of a list of names and patterns, with a request's runtime fields.
	// If that stands for no index, the schema has none.
	Indices(expression string, runtime mapping.RuntimeMappings) (*Schema, error)
	// Lookup returns the schema of an index or an alias that is to be joined. Its Joined is nil unless that is one lookup index.
	Lookup(name string) (*Schema, error)
	// Policy returns the schema of an enrich policy's index. Its Joined is nil if there is no such policy.
	Policy(name string) (*Schema, error)
}

// Lister is a Catalog that can list names. The coordinator's is, and only it compiles statements that read no shard.
type Lister interface {
	// Names returns the indices, and the aliases and data streams, that some patterns match and the caller may read.
	Names(expression string) (indices, views []string, err error)
}

// Compiler compiles the statements of a language. Its result must follow from its arguments alone.
type Compiler func(s *Statement, c Catalog) (*Program, error)

// Program is a compiled Statement.
type Program struct {
	Plan     *table.Plan
	Headings []Heading // of the Plan's output
	// From is the expression whose shards the Plan reads, if it reads any.
	From    string
	Runtime mapping.RuntimeMappings
	// Filter, if not nil, chooses the documents that are rows at all.
	Filter query.Query
	// Fatal makes the failure of a row that of the query.
	Fatal   bool
	Profile bool
	// Paged says that the Plan gives the first page of its rows, and can be run again for the next.
	// See table.Options.After. Limit then bounds the rows of all pages together.
	Paged bool
	Limit int
	// Zone is the id of the time zone in which the rows are printed, if the language has one.
	Zone string
	// Warnings are about the query itself.
	Warnings []string
}

// Heading describes a column of a result.
type Heading struct {
	Name string
	Type table.Type
	// Mapped lists the types that a field has in the mappings, if the Type is Unsupported.
	Mapped []string `json:",omitempty"`
}
