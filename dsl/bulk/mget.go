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
	Unsourced          bool `json:",omitempty"` // also fetch the terms of fields that the source lacks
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
		readEach := func(read func(*Get) error) func() error {
			return func() error {
				return r.OneOrMany(func() error {
					if len(gets) == MaxItems {
						return compat.IllegalArgument("a multi-get may ask for at most [%d] documents", MaxItems)
					}
					gets = append(gets, defaults)
					return read(&gets[len(gets)-1])
				})
			}
		}
		return r.Options("mget", parse.Options{
			parse.Func("docs", readEach(func(g *Get) error { return g.read(r) })),
			parse.Func("ids", readEach(func(g *Get) error { return r.String(&g.ID) })),
			parse.Others(func(key string) error {
				return r.Errorf("unknown key [%s] for a %s, expected [docs] or [ids]", key, r.Kind())
			}),
		})
	})
	if err != nil {
		return nil, err
	}
	return gets, validateGets(gets)
}

func (g *Get) read(r *parse.Reader) error {
	return r.Options("docs", parse.Options{
		parse.Var("_index", r.String, &g.Index),
		parse.Var("_id", r.String, &g.ID),
		parse.Var("routing", r.String, &g.Routing),
		parse.Func("version", func() error { return readOptional(r, &g.Version) }),
		parse.Func("version_type", func() error { return readVersionType(r, new(VersionType)) }),
		parse.Func("stored_fields", func() error {
			g.StoredFields = []string{}
			return r.Strings(&g.StoredFields)
		}),
		parse.Func("_source", func() error {
			g.Source = new(source.Filter)
			return g.Source.Parse(r)
		}),
		parse.Others(func(key string) (err error) {
			return r.Errorf("failed to parse multi get request. unknown field [%s]", key)
		}),
	})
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
