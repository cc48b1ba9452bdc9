package extract

import (
	"sync"

	"github.com/taut-search/taut/dsl/painless"
)

// extractor is what a script gets from grok(pattern) or dissect(pattern).
type extractor struct {
	match func(text string) ([]Field, bool, error)
}

var extractorClass = painless.NewClass("org.elasticsearch.runtimefields.NamedGroupExtractor", func() painless.Methods {
	return painless.Methods{"Map extract(String)": painless.Run2(func(m *painless.Machine, e *extractor,
		text string) (result painless.Value) {
		m.Timed(func() error {
			fields, found, err := e.match(text)
			if all := painless.NewHashMap(); found {
				for _, f := range fields {
					all.Put(f.Name, f.Value)
				}
				result = painless.Ref(all)
			}
			return err
		})
		return result
	})}
})

func (*extractor) Class() *painless.Class { return extractorClass }

// extractors caches compiled patterns, because a script asks for its pattern again for each document.
var extractors = struct {
	sync.Mutex
	known map[[3]string]*extractor
}{known: map[[3]string]*extractor{}}

func cached(m *painless.Machine, key [3]string, compile func() (*extractor, error)) (e *extractor) {
	const kept = 64
	extractors.Lock()
	defer extractors.Unlock()
	e = extractors.known[key]
	if e == nil {
		m.Timed(func() (err error) {
			e, err = compile()
			return err
		})
		if len(extractors.known) == kept {
			clear(extractors.known)
		}
		extractors.known[key] = e
	}
	return e
}

func dissecting(m *painless.Machine, pattern, separator string) *extractor {
	return cached(m, [3]string{"dissect", pattern, separator}, func() (*extractor, error) {
		d, err := NewDissect(pattern, separator)
		return &extractor{func(text string) ([]Field, bool, error) {
			fields, found := d.Match(nil, text)
			return fields, found, nil
		}}, err
	})
}

// Functions are for the scripts of runtime fields.
var Functions = painless.Methods{
	"def dissect(String)":        painless.Run1(func(m *painless.Machine, pattern string) *extractor { return dissecting(m, pattern, "") }),
	"def dissect(String,String)": painless.Run2(dissecting),
	"def grok(String)": painless.Run1(func(m *painless.Machine, pattern string) *extractor {
		return cached(m, [3]string{"grok", pattern}, func() (*extractor, error) {
			g, err := NewGrok(pattern, nil, false)
			return &extractor{func(text string) ([]Field, bool, error) { return g.Match(nil, text) }}, err
		})
	}),
}

// CheckPatterns compiles the patterns that a valid script spells out for the Functions.
func CheckPatterns(source string) error {
	for _, pattern := range painless.LiteralArguments(source, "grok") {
		if _, err := NewGrok(pattern, nil, false); err != nil {
			return err
		}
	}
	for _, pattern := range painless.LiteralArguments(source, "dissect") {
		if _, err := NewDissect(pattern, ""); err != nil {
			return err
		}
	}
	return nil
}
