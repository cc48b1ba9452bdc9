package mapping

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
	"unicode/utf16"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/document"
)

// KeySeparator stands between the tokens of a suggestion's key.
const KeySeparator = 0x1F

// maxKeys bounds the keys that synonyms can make of one input.
const maxKeys = 10_000

var (
	completionAnalyzer = (&parameter{name: "analyzer", fallback: `"simple"`, read: readString}).alwaysShown()
	keepSeparators     = flag("preserve_separators", true).alwaysShown()
	keepGaps           = flag("preserve_position_increments", true).alwaysShown()
	maxInputLength     = (&parameter{name: "max_input_length", fallback: "50", read: readCount, mayChange: freely}).alwaysShown()

	completionType = &fieldType{name: "completion", build: buildCompletion, parameters: []*parameter{
		completionAnalyzer, searchAnalyzer, keepSeparators, keepGaps, maxInputLength, contexts, copyTo, meta,
	}}
)

// Completions is the Values of a completion field. Each key of each input is
// one term, so the suggestions for a prefix are neighbours in the dictionary:
//
//	term = key 0x00 weight:u32 text (contextName contextValue)*
//
// Texts come after their length, as a varint.
type Completions struct {
	opaque
	Contexts []Context

	analyzers                *Text
	keepSeparators, keepGaps bool
	maxInputLength           int // UTF-16 code units
}

// Suggestion is a term of a completion field.
type Suggestion struct {
	Key      []byte
	Text     string
	Weight   int32
	Contexts []ContextValue
}

// PeekSuggestion reads the start of a term, without allocating.
func PeekSuggestion(term []byte) (key []byte, weight int32) {
	key, term, _ = bytes.Cut(term, []byte{0})
	return key, int32(binary.BigEndian.Uint32(term))
}

// DecodeSuggestion reads a term. The Key is part of it.
func DecodeSuggestion(term []byte) (s Suggestion) {
	s.Key, s.Weight = PeekSuggestion(term)
	term = term[len(s.Key)+5:]
	next := func() string {
		size, n := binary.Uvarint(term)
		text := term[n : n+int(size)]
		term = term[n+int(size):]
		return string(text)
	}
	for s.Text = next(); len(term) > 0; {
		s.Contexts = append(s.Contexts, ContextValue{next(), next()})
	}
	return s
}

func (s *Suggestion) appendTerm(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint32(append(append(dst, s.Key...), 0), uint32(s.Weight))
	put := func(text string) { dst = append(binary.AppendUvarint(dst, uint64(len(text))), text...) }
	put(s.Text)
	for _, c := range s.Contexts {
		put(c.Name)
		put(c.Value)
	}
	return dst
}

func buildCompletion(d *definition, f *Field, m *Mapping) (_ Values, err error) {
	f.takesObjects, f.DocValues, f.engine.Postings = true, false, document.Docs
	c := &Completions{keepSeparators: d.flag(keepSeparators), keepGaps: d.flag(keepGaps), maxInputLength: d.count(maxInputLength)}
	if c.maxInputLength == 0 {
		return nil, compat.IllegalArgument("[max_input_length] must be > 0 but was [0]")
	}
	if c.Contexts, err = parseContexts(d.value(contexts)); err != nil {
		return nil, err
	}
	c.analyzers, err = m.newText(d, d.text(completionAnalyzer))
	return c, err
}

// Keys spells out each path through a text's tokens.
func (c *Completions) Keys(analyzer *analysis.Analyzer, text string) (keys [][]byte, err error) {
	var tokens analysis.Tokens
	if err := analyzer.Analyze(text, &tokens); err != nil {
		return nil, compat.IllegalArgument("%v", err)
	}
	for path := range tokens.Paths() {
		if len(keys) == maxKeys {
			return nil, compat.IllegalArgument("the text [%.50s] can be read in more than %d ways", text, maxKeys)
		}
		key, end := []byte{}, uint32(0)
		for i, token := range path {
			separators := min(i, 1)
			if c.keepGaps {
				separators += int(token.Position - end)
			}
			if c.keepSeparators {
				key = append(key, bytes.Repeat([]byte{KeySeparator}, separators)...)
			}
			key, end = append(key, tokens.Term(token)...), token.Position+token.PositionLength
		}
		keys = append(keys, bytes.ReplaceAll(key, []byte{0}, nil))
	}
	return keys, nil
}

// pendingSuggestion waits for the end of its document, whose other fields can be its contexts.
type pendingSuggestion struct {
	field    *Field
	inputs   []string
	weight   int32
	contexts []ContextValue
}

func (c *Completions) read(value parse.Scalar) (s pendingSuggestion, err error) {
	s.weight = 1
	switch value.Kind {
	case parse.String:
		s.inputs = []string{strings.Clone(value.Text)}
		return s, nil
	case parse.Object:
	default:
		return s, compat.IllegalArgument("expected text or object, but got %s", value.Kind)
	}
	err = readJSON(value, func(r *parse.Reader) error {
		return r.Options("completion", parse.Options{
			parse.Var("input", r.Strings, &s.inputs).Nullable(),
			parse.Func("weight", func() error { return readWeight(r, &s.weight) }).Nullable(),
			parse.Func("contexts", func() (err error) {
				s.contexts, err = c.readContextValues(r)
				return err
			}).Nullable(),
			parse.Others(func(key string) error {
				return compat.IllegalArgument("unknown field name [%s], must be one of [input, weight, contexts]", key)
			}),
		})
	})
	return s, err
}

func readWeight(r *parse.Reader, into *int32) error {
	var text string
	if err := r.String(&text); err != nil {
		return err
	}
	switch d, err := compat.ParseDecimal(text); {
	case err != nil || d.Fraction != 0:
		return compat.IllegalArgument("weight must be an integer, but was [%s]", text)
	case d.Whole < 0 || d.Whole > math.MaxInt32:
		return compat.IllegalArgument("weight must be in the interval [0..2147483647], but was [%s]", text)
	default:
		*into = int32(d.Whole)
		return nil
	}
}

func (c *Completions) add(w *writer, f *Field, value parse.Scalar) error {
	s, err := c.read(value)
	if err != nil {
		return err
	}
	for _, input := range s.inputs {
		if at := strings.IndexAny(input, "\x00\x1e\x1f"); at >= 0 {
			return compat.IllegalArgument("Illegal input [%s] UTF-16 codepoint [0x%x] at position %d is a reserved character",
				input, input[at], at)
		}
		if strings.TrimSpace(input) == "" {
			w.root().ignore(f)
		}
	}
	s.field = f
	w.suggestions = append(w.suggestions, s)
	return nil
}

func (c *Completions) summarize(value parse.Scalar) []string {
	s, _ := c.read(value)
	return s.inputs
}

func (p *pendingSuggestion) add(w *writer) error {
	c := p.field.Values.(*Completions)
	s := Suggestion{Weight: p.weight, Contexts: append(p.contexts, c.contextsIn(w)...)}
	if len(c.Contexts) > 0 && len(s.Contexts) == 0 {
		return compat.IllegalArgument("Contexts are mandatory in context enabled completion field [%s]", p.field.Name)
	}
	for _, input := range p.inputs {
		if strings.TrimSpace(input) == "" {
			continue
		}
		s.Text = truncate(input, c.maxInputLength)
		keys, err := c.Keys(c.analyzers.index, s.Text)
		if err != nil {
			return err
		}
		for _, s.Key = range keys {
			w.scratch = s.appendTerm(w.scratch[:0])
			if len(w.scratch) > document.MaxTermLength {
				return immenseTerm(p.field)
			}
			w.addTerm(p.field, w.scratch)
		}
	}
	return nil
}

// truncate cuts a text after the character that reaches a count of UTF-16 code units.
func truncate(text string, units int) string {
	for i, r := range text {
		if units <= 0 {
			return text[:i]
		}
		units -= utf16.RuneLen(r)
	}
	return text
}
