package suggest

import (
	"bytes"
	"encoding/json"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mustache"
	"github.com/taut-search/taut/dsl/parse"
)

// collate tries each correction in a query, on the shard that proposed it.
type collate struct {
	template *mustache.Template
	params   map[string]any // the user's own JSON
	prune    bool           // keep those that find nothing, and mark them
}

func parseCollate(r *parse.Reader) (c *collate, err error) {
	c = new(collate)
	var source string
	readSource := func() error {
		if r.Kind() != parse.Object {
			return r.String(&source)
		}
		var raw []byte
		err := r.Raw(&raw)
		source = string(raw)
		return err
	}
	err = r.Into("collate", parse.Into{
		"prune":  &c.prune,
		"params": func() error { return c.readParams(r) },
		"query": func() error {
			if r.Kind() != parse.Object {
				return readSource()
			}
			return r.Into("script", parse.Into{
				"source": readSource, "inline": readSource, "lang": new(string),
				"id": func() error { return compat.Unsupported("A stored template in [collate]") },
			})
		},
	})
	if err == nil {
		c.template, err = mustache.Parse(source)
	}
	return c, err
}

func (c *collate) readParams(r *parse.Reader) error {
	var raw []byte
	if r.Kind() != parse.Object {
		return r.Expected(parse.Object.String())
	}
	if err := r.Raw(&raw); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	return decoder.Decode(&c.params)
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
	text, err := c.template.Render(map[string]string{"suggestion": suggestion}, c.params)
	if err != nil {
		return false, err
	}
	q, err := hits.ParseFilter([]byte(text))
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
