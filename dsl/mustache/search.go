package mustache

import (
	"cmp"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
)

// Search is a request to search by a template.
type Search struct {
	script.Script
	Explain, Profile bool
}

// ParseSearch reads the body of _search/template. An id from the URL may stand in for its own.
func ParseSearch(body []byte, id string) (*Search, error) {
	s := &Search{Script: script.Script{ID: id}}
	if !parse.IsBlank(body) {
		err := parse.Read(body, func(r *parse.Reader) error {
			_, err := s.ReadOptions(r, parse.Options{
				parse.Var("explain", r.Bool, &s.Explain),
				parse.Var("profile", r.Bool, &s.Profile),
			})
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if s.ID == "" && s.Source == "" {
		return nil, compat.ValidationFailed("template is missing")
	}
	return s, nil
}

// Compile reads the template of a script, which may be a stored one.
func Compile(s *script.Script, store script.Store) (*Template, error) {
	s, err := s.Resolve(store)
	if err != nil {
		return nil, err
	}
	if cmp.Or(s.Lang, script.Mustache) != script.Mustache {
		return nil, compat.IllegalArgument("[%s] is not a language for templates", s.Lang)
	}
	return Parse(s.Source, s.Options["content_type"])
}

// Fill renders a template with a JSON object of parameters, which may be nil.
func (t *Template) Fill(params []byte) ([]byte, error) {
	scope, _ := painless.ParseJSON(params) // without any, it is null
	text, err := t.Render(scope)
	return []byte(text), err
}

// Body returns the search that the template makes.
func (s *Search) Body(store script.Store) ([]byte, error) {
	t, err := Compile(&s.Script, store)
	if err != nil {
		return nil, err
	}
	text, err := t.Fill(s.Params)
	if err != nil {
		return nil, err
	}
	body, err := painless.ParseJSON(text)
	switch {
	case err != nil || !s.Explain && !s.Profile:
		return text, err
	case body.Map() == nil:
		return nil, compat.IllegalArgument("a search template must make an object")
	}
	for key, wanted := range map[string]bool{"explain": s.Explain, "profile": s.Profile} {
		if wanted {
			body.Map().Put(key, painless.Bool(true))
		}
	}
	return painless.AppendJSON(nil, body)
}
