package script

import (
	"encoding/json"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
)

// stored is a script as the cluster keeps and shows it.
type stored struct {
	Lang    string            `json:"lang"`
	Source  string            `json:"source"`
	Options map[string]string `json:"options,omitempty"`
}

// ParseStored checks the body of a request to store a script, and returns what to keep.
// As in Elasticsearch, that has no parameters. With a context it compiles the script; without one it can only check the syntax.
func ParseStored(body []byte, context string, contexts Contexts) ([]byte, error) {
	var s *Script
	err := parse.Read(body, func(r *parse.Reader) error {
		return r.Options("script", parse.Options{
			parse.Func("script", func() error { return Read(r, &s) }),
			parse.Others(func(key string) error { return r.Errorf("unexpected field [%s], expected [script]", key) }),
		})
	})
	switch {
	case err != nil:
		return nil, err
	case s == nil || s.Source == "":
		return nil, compat.IllegalArgument("must specify source for stored script")
	case s.Lang == "":
		return nil, compat.IllegalArgument("must specify lang for stored script")
	case len(s.Source) > MaxSize:
		return nil, compat.IllegalArgument("exceeded max allowed stored script size in bytes [%d] with size [%d]", MaxSize, len(s.Source))
	case s.Lang == Mustache:
	case context == "" && s.Lang == Painless:
		err = painless.CheckSyntax(s.Source, contexts.classes())
	case context == "" && s.Lang == Expression:
		_, err = s.Compile(anyExpression, nil)
	case context != "" && contexts[context] == nil:
		err = compat.IllegalArgument("Unknown context [%s]", context)
	default:
		_, err = s.Compile(contexts[context], nil)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(stored{s.Lang, s.Source, s.Options})
}

func (contexts Contexts) classes() (classes []*painless.Class) {
	for _, c := range contexts {
		classes = append(classes, c.Classes...)
	}
	return classes
}
