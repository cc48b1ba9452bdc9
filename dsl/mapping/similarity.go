package mapping

import (
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/search"
)

const (
	similarityPrefix  = "index.similarity."
	defaultSimilarity = "default"
)

// scoring is a similarity as the settings define it.
type scoring struct {
	search.Similarity
	countOverlaps bool
}

var similarityTypes = map[string]scoring{
	"BM25":    {Similarity: search.DefaultSimilarity},
	"boolean": {Similarity: search.Similarity{Boolean: true}},
}

// Similarity returns how a field's matches are scored.
func (m *Mapping) Similarity(field string) search.Similarity {
	if f := m.Field(field); f != nil && f.similarity != (search.Similarity{}) {
		return f.similarity
	}
	return m.similarities[defaultSimilarity].Similarity
}

func readSimilarities(values settings.Values) (map[string]scoring, error) {
	all := map[string]scoring{}
	for _, key := range values.Names() {
		name, option, _ := strings.Cut(strings.TrimPrefix(key, similarityPrefix), ".")
		s, begun := all[name]
		if !begun {
			var err error
			if s, err = newScoring(name, values[similarityPrefix+name+".type"].Text); err != nil {
				return nil, err
			}
		}
		if err := s.set(option, values[key].Text); err != nil {
			return nil, err
		}
		all[name] = s
	}
	if _, given := all[defaultSimilarity]; !given {
		all[defaultSimilarity] = similarityTypes["BM25"]
	}
	for name, s := range similarityTypes {
		all[name] = s
	}
	return all, nil
}

func newScoring(name, kind string) (scoring, error) {
	s, known := similarityTypes[kind]
	switch _, builtIn := similarityTypes[name]; {
	case builtIn:
		return s, compat.IllegalArgument("Cannot redefine built-in Similarity [%s]", name)
	case kind == "":
		return s, compat.IllegalArgument("Similarity [%s] must have an associated type", name)
	case !known:
		return s, compat.Unsupported("The type [%s] of similarity [%s]", kind, name)
	}
	return s, nil
}

func (s *scoring) set(option, value string) error {
	return parse.Read([]byte(quote(value)), func(r *parse.Reader) error {
		table := parse.Options{
			parse.Func("type", r.Skip),
			parse.Others(func(string) error { return compat.IllegalArgument("Unknown settings for similarity: [%s]", option) }),
		}
		if !s.Boolean {
			table = table.With(s.bm25Options(r, value))
		}
		return r.Option("similarity", option, table)
	})
}

// bm25Options reads one setting, whose text is value.
func (s *scoring) bm25Options(r *parse.Reader, value string) parse.Options {
	return parse.Options{
		parse.Func("discount_overlaps", func() error {
			var discount bool
			err := r.Bool(&discount)
			s.countOverlaps = !discount
			return err
		}),
		parse.Func("k1", func() error {
			err := r.Float32(&s.K1)
			if err == nil && !(s.K1 >= 0 && s.K1 < 1e30) {
				err = compat.IllegalArgument("illegal k1 value: %s, must be a non-negative finite value", value)
			}
			return err
		}),
		parse.Func("b", func() error {
			err := r.Float32(&s.B)
			if err == nil && !(s.B >= 0 && s.B <= 1) {
				err = compat.IllegalArgument("illegal b value: %s, must be between 0 and 1", value)
			}
			return err
		}),
	}
}
