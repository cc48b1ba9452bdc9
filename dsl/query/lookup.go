package query

import (
	"slices"

	"github.com/taut-search/taut/compat"
)

// Lookup names a document that a query reads. An empty Index is the one that is
// being searched.
type Lookup struct{ Index, ID, Routing string }

// Fetched is the source of a Lookup that was found.
type Fetched struct {
	Lookup
	Source []byte
}

// Lookups returns the documents that a Compiler must be given for a query.
func Lookups(q Query) []Lookup { return q.options().lookups }

// ParseSelfContained reads a query for a use that cannot fetch documents, and refuses one that
// looks any up. What names that use in the error.
func ParseSelfContained(what string, text []byte) (Query, error) {
	q, err := ParseJSON(text)
	if err == nil && len(Lookups(q)) > 0 {
		err = compat.Unsupported("%s that reads other documents", what)
	}
	return q, err
}

func (c *contents) needs(l Lookup) {
	if !slices.Contains(c.lookups, l) {
		c.lookups = append(c.lookups, l)
	}
}

// source returns nil for a document that does not exist.
func (c *Compiler) source(l Lookup) []byte {
	if i := slices.IndexFunc(c.Documents, func(f Fetched) bool { return f.Lookup == l }); i >= 0 {
		return c.Documents[i].Source
	}
	return nil
}
