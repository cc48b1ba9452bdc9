package query

import (
	"slices"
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
