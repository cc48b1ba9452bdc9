package query

import (
	"slices"

	"github.com/taut-search/taut/compat"
)

// Lookup names a document that a query reads. An empty Index is the one that is
// being searched.
type Lookup struct {
	Index, ID, Routing string
	// IsExample marks a document of more_like_this. It is fetched with its Unsourced fields, and counts
	// as missing if its index does not exist, or if it lacks the Version.
	IsExample bool  `json:",omitempty"`
	Version   int64 `json:",omitempty"` // 0 for any
}

// Fetched is the source of a Lookup that was found.
type Fetched struct {
	Lookup
	Source    []byte
	Unsourced map[string]Unsourced `json:",omitempty"` // by field
}

// Unsourced is a field that the mapping keeps out of a document's source. It has either of two forms.
type Unsourced struct {
	Texts  []string       `json:",omitempty"`
	Counts map[string]int `json:",omitempty"` // of its terms
}

// Lookups returns the documents that a Compiler must be given for a query.
func Lookups(q Query) []Lookup {
	if q == nil {
		return nil
	}
	return q.options().lookups
}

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

// fetched is empty for a document that does not exist.
func (c *Compiler) fetched(l Lookup) Fetched {
	if i := slices.IndexFunc(c.Documents, func(f Fetched) bool { return f.Lookup == l }); i >= 0 {
		return c.Documents[i]
	}
	return Fetched{}
}
