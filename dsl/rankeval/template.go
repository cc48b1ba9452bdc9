package rankeval

import (
	"bytes"
	"encoding/json"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mustache"
	"github.com/taut-search/taut/dsl/parse"
)

// maxRendered bounds the searches that templates give, together.
const maxRendered = 100 << 20

// templates are Mustache, by id.
type templates map[string]*mustache.Template

func (all templates) parse(r *parse.Reader) error {
	var id, source string
	readSource := func() error {
		if r.Kind() != parse.Object {
			return r.String(&source)
		}
		var raw []byte
		err := r.Raw(&raw)
		source = string(raw)
		return err
	}
	err := r.Into("template", parse.Into{"id": &id, "template": func() error {
		return r.Into("script", parse.Into{
			"source": readSource, "inline": readSource, "lang": new(string),
			"id": func() error { return compat.Unsupported("A stored template in _rank_eval") },
		})
	}})
	if err == nil {
		all[id], err = mustache.Parse(source)
	}
	return err
}

// fill gives a body to each search that names a template.
func (all templates) fill(searches []*Search) error {
	size := 0
	for _, s := range searches {
		if s.template == "" {
			continue
		}
		var params map[string]any // the user's own JSON
		decoder := json.NewDecoder(bytes.NewReader(s.params))
		if decoder.UseNumber(); decoder.Decode(&params) != nil || all[s.template] == nil {
			return compat.IllegalArgument("Rated request [%s] needs [params], and a template with the id [%s]", s.id, s.template)
		}
		body, err := all[s.template].Render(params)
		if s.Body, size = []byte(body), size+len(body); err != nil {
			return err
		} else if size > maxRendered {
			return compat.IllegalArgument("The templates of _rank_eval may give at most [%s]", compat.FormatBytes(maxRendered))
		}
	}
	return nil
}
