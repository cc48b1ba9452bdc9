package bulk

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/source"
)

// Get asks for one document.
type Get struct {
	Index, ID, Routing string
	Version            Optional       // fail unless the document has this version
	Source             *source.Filter // nil if the request does not say
	StoredFields       []string
}

// SourceFilter returns what is wanted of the source. Naming stored fields turns
// it off, unless _source is one of them.
func (g *Get) SourceFilter() source.Filter {
	if g.Source != nil {
		return *g.Source
	}
	return source.Filter{Disabled: g.StoredFields != nil && !slices.Contains(g.StoredFields, "_source")}
}

// ParseMultiGet reads an _mget body. Each Get starts as a copy of defaults.
func ParseMultiGet(body []byte, defaults Get) ([]Get, error) {
	var gets []Get
	err := parse.Read(body, func(r *parse.Reader) error {
		return r.Object(func(key string) error {
			if key != "docs" && key != "ids" {
				return r.Errorf("unknown key [%s] for a %s, expected [docs] or [ids]", key, r.Kind())
			}
			return r.Array(func() error {
				if len(gets) == MaxItems {
					return compat.IllegalArgument("a multi-get may ask for at most [%d] documents", MaxItems)
				}
				gets = append(gets, defaults)
				g := &gets[len(gets)-1]
				if key == "ids" {
					return r.String(&g.ID)
				}
				return r.Object(func(key string) error { return g.read(r, key) })
			})
		})
	})
	if err != nil {
		return nil, err
	}
	return gets, validateGets(gets)
}

func (g *Get) read(r *parse.Reader, key string) error {
	switch key {
	case "_index":
		return r.String(&g.Index)
	case "_id":
		return r.String(&g.ID)
	case "routing":
		return r.String(&g.Routing)
	case "version":
		return readOptional(r, &g.Version)
	case "version_type": // every type compares for equality on a read
		return readVersionType(r, new(VersionType))
	case "stored_fields":
		g.StoredFields = []string{}
		return r.Strings(&g.StoredFields)
	case "_source":
		g.Source = new(source.Filter)
		return g.Source.Parse(r)
	default:
		return r.Errorf("failed to parse multi get request. unknown field [%s]", key)
	}
}

func validateGets(gets []Get) error {
	if len(gets) == 0 {
		return compat.ValidationFailed("no documents to get")
	}
	for i, g := range gets {
		if g.Index == "" {
			return compat.ValidationFailed(fmt.Sprintf("index is missing for doc %d", i))
		} else if g.ID == "" {
			return compat.ValidationFailed(fmt.Sprintf("id is missing for doc %d", i))
		}
	}
	return nil
}

// EstimateEntries tells, without parsing it, about how many documents the body of a
// multi-get or of _mtermvectors names. Each is an object in "docs", or an item of "ids".
func EstimateEntries(body []byte) int {
	entries := bytes.Count(body, []byte{'{'})
	if bytes.Contains(body, []byte(`"ids"`)) {
		entries += bytes.Count(body, []byte{','})
	}
	return min(entries, MaxItems)
}
