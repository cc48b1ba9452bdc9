package mapping

import (
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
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
	number, err := compat.ParseFloat(value, 32)
	switch {
	case option == "type":
		return nil
	case s.Boolean:
	case option == "discount_overlaps":
		discount, err := compat.ParseBool(value)
		s.countOverlaps = !discount
		return err
	case option == "k1":
		s.K1 = float32(number)
		if err == nil && !(number >= 0 && number < 1e30) {
			err = compat.IllegalArgument("illegal k1 value: %s, must be a non-negative finite value", value)
		}
		return err
	case option == "b":
		s.B = float32(number)
		if err == nil && !(number >= 0 && number <= 1) {
			err = compat.IllegalArgument("illegal b value: %s, must be between 0 and 1", value)
		}
		return err
	}
	return compat.IllegalArgument("Unknown settings for similarity: [%s]", option)
}
