package suggest

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mustache"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/script"
)

// collate tries each correction in a query, on the shard that proposed it.
type collate struct {
	query  *script.Script
	params []byte
	prune  bool // keep those that find nothing, and mark them
}

func parseCollate(r *parse.Reader) (c *collate, err error) {
	c = new(collate)
	err = r.Options("collate", parse.Options{
		parse.Var("prune", r.Bool, &c.prune),
		parse.Var("params", r.Raw, &c.params),
		parse.Func("query", func() error { return script.Read(r, &c.query) }),
	})
	if err == nil && c.query == nil {
		err = compat.IllegalArgument("[collate] needs a [query]")
	}
	return c, err
}

func (c *collate) apply(s *shard, options []Option) (kept []Option, err error) {
	for _, option := range options {
		found, err := c.finds(s, option.Text)
		if err != nil {
			return nil, err
		}
		if c.prune {
			option.Collated = &found
		}
		if found || c.prune {
			kept = append(kept, option)
		}
	}
	return kept, nil
}

func (c *collate) finds(s *shard, suggestion string) (bool, error) {
	template, err := mustache.Compile(c.query, s.StoredScripts)
	if err != nil {
		return false, err
	}
	params, _ := painless.ParseJSON(c.params) // without params, the value is null
	own := painless.NewMap()
	own.Put("suggestion", painless.String(suggestion))
	text, err := template.Render(params, painless.Ref(own))
	if err != nil {
		return false, err
	}
	q, err := query.ParseSelfContained("A [collate] query", []byte(text))
	if err != nil {
		return false, err
	}
	compiled, err := s.Compile(q, nil)
	if err != nil {
		return false, err
	}
	request := s.Request(compiled.Query)
	request.CountUpTo = 1
	result, err := s.Search(&request)
	return result.Total > 0, err
}
