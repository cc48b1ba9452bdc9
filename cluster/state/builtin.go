package state

import (
	_ "embed"
	"encoding/json"
	"time"

	"github.com/taut-search/taut/dsl/policy"
	"github.com/taut-search/taut/dsl/template"
)

//go:embed builtin.json
var builtIn []byte

// BuiltIn returns the templates that log and metric shippers expect, with their policies and
// pipeline. They have Elasticsearch's names.
func BuiltIn(now time.Time) (definitions []Definition) {
	must := func(err error) {
		if err != nil {
			panic("BUG: builtin.json: " + err.Error())
		}
	}
	must(json.Unmarshal(builtIn, &definitions))
	for i, d := range definitions {
		if d.Kind == Policies {
			p, err := policy.Parse(d.Name, d.Body)
			must(err)
			p.Version, p.Modified = 1, now
			definitions[i].Body, err = p.Encode()
			must(err)
		}
	}
	return definitions
}

// addBuiltIn adds a built-in definition, unless its name is taken or it would clash with a template.
func (s *State) addBuiltIn(d Definition) {
	added := *s
	if s.Definition(d.Kind, d.Name) != nil || added.define(d) != nil {
		return
	}
	if t := added.Definition(d.Kind, d.Name).template; t != nil {
		for other := range s.Templates(template.Index) {
			if t.Clashes(other) {
				return
			}
		}
	}
	s.Catalog = added.Catalog
}
