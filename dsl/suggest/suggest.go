// Package suggest is the "suggest" section of a search: corrections of words and
// phrases, and completions. Each shard makes a Result, and Reduce merges them.
package suggest

import (
	"cmp"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine/analysis"
	"github.com/taut-search/taut/engine/memory"
)

// maxSize bounds the options of one entry.
const maxSize = 10_000

// Request is the parsed "suggest" section. It is immutable.
type Request struct{ suggestions []*suggestion }

// suggestion is one named entry of a Request, with the options that all suggesters share.
type suggestion struct {
	name, kind          string
	text, prefix, regex *string
	field, analyzer     string
	size, shardSize     int
	suggester
}

type suggester interface {
	// members returns the table of the suggester's own options.
	members(r *parse.Reader) parse.Options
	check() error
	run(s *shard, sg *suggestion) ([]Entry, error)
	// reduce orders the options of all shards, and drops repeats.
	reduce(options []Option) []Option
}

var suggesters = map[string]func() suggester{"term": newTerm, "phrase": newPhrase, "completion": newCompletion}

// Parse reads the value of "suggest".
func Parse(r *parse.Reader) (*Request, error) {
	var (
		q    Request
		text *string
	)
	err := r.Object(func(name string) error {
		if name == "text" && r.Kind() != parse.Object {
			return r.Option("suggest", name, parse.Options{parse.Optional("text", r.String, &text)})
		}
		q.suggestions = append(q.suggestions, &suggestion{name: name, size: 5})
		return q.suggestions[len(q.suggestions)-1].parse(r)
	})
	for _, sg := range q.suggestions {
		sg.text = cmp.Or(sg.text, sg.prefix, text)
		if err == nil && sg.text == nil && (sg.regex == nil || sg.kind != "completion") {
			err = compat.IllegalArgument("The required text option is missing")
		}
	}
	slices.SortFunc(q.suggestions, func(a, b *suggestion) int { return strings.Compare(a.name, b.name) })
	return &q, err
}

func (sg *suggestion) parse(r *parse.Reader) error {
	members := parse.Options{
		parse.Optional("text", r.String, &sg.text),
		parse.Optional("prefix", r.String, &sg.prefix),
		parse.Optional("regex", r.String, &sg.regex),
	}
	for kind, create := range suggesters {
		members = append(members, parse.Func(kind, func() error {
			sg.kind, sg.suggester = kind, create()
			own := sg.members(r)
			own = append(own,
				parse.Var("field", r.String, &sg.field),
				parse.Var("analyzer", r.String, &sg.analyzer),
				parse.Var("size", r.Int, &sg.size),
				parse.Var("shard_size", r.Int, &sg.shardSize),
			)
			return r.Options(kind, own)
		}))
	}
	switch err := r.Options("suggest", members); {
	case err != nil:
		return err
	case sg.suggester == nil:
		return r.Errorf("missing suggestion object")
	case sg.field == "":
		return r.Errorf("the required field option [field] is missing")
	case sg.size <= 0 || sg.shardSize < 0 || max(sg.size, sg.shardSize) > maxSize:
		return compat.IllegalArgument("size must be positive, and at most [%d]", maxSize)
	}
	sg.shardSize = cmp.Or(sg.shardSize, max(sg.size, 5))
	return sg.check()
}

// FromParams reads the term suggestion of a URL.
func FromParams(params map[string]string) (*Request, error) {
	t, field := &term{newSpeller()}, params["suggest_field"]
	t.mode = cmp.Or(params["suggest_mode"], t.mode)
	size, err := parse.ToInt(cmp.Or(params["suggest_size"], "5"))
	if err != nil || size <= 0 || size > maxSize {
		return nil, compat.IllegalArgument("[suggest_size] must be positive, and at most [%d]", maxSize)
	}
	text := cmp.Or(params["suggest_text"], params["q"])
	return &Request{
		[]*suggestion{{name: field, kind: "term", text: &text, field: field, size: size, shardSize: max(size, 5), suggester: t}},
	}, t.check()
}

// Result holds a shard's entries for each suggestion.
type Result [][]Entry

// Entry is a part of the text, and what is suggested for it.
type Entry struct {
	Text           string
	Offset, Length int
	Cutoff         float64 // a phrase must score above it
	Options        []Option
}

// Option is one thing suggested.
type Option struct {
	Text        string
	Score       float32
	Freq        int    // of a term
	Highlighted string // of a phrase
	Collated    *bool  // whether a phrase finds any document
	Hit         []byte // of a completion: the other members of its JSON
}

// shard is where suggesters run.
type shard struct {
	*reading.Session
	fetch   func(found []hits.Hit) ([][]byte, error)
	entries *memory.Account // for the tokens of all suggestions
}

// Run suggests from one shard. It calls fetch for the JSON of the documents that completions show.
func (q *Request) Run(session *reading.Session, fetch func([]hits.Hit) ([][]byte, error)) (result Result, err error) {
	s := &shard{Session: session, fetch: fetch, entries: session.Memory.Open("suggestions")}
	defer s.entries.ReleaseAll()
	result = make(Result, len(q.suggestions))
	for i, sg := range q.suggestions {
		if result[i], err = sg.run(s, sg); err != nil {
			return nil, err
		}
	}
	return result, session.Context.Err()
}

func (s *shard) field(name string) (*mapping.Field, error) {
	if f := s.Mapping.Field(name); f != nil {
		return f, nil
	}
	return nil, compat.IllegalArgument("no mapping found for field [%s]", name)
}

// analyzer returns the suggestion's own, or else its field's.
func (s *shard) analyzer(sg *suggestion, f *mapping.Field) (*analysis.Analyzer, error) {
	if sg.analyzer != "" {
		return s.Mapping.Analyzer(sg.analyzer)
	}
	if a := f.SearchAnalyzer(); a != nil {
		return a, nil
	}
	return nil, compat.IllegalArgument("field [%s] of type [%s] holds no words to suggest", f.Name, f.Type)
}

// bytesPerEntry covers a token, its Entry, and that entry's JSON.
const bytesPerEntry = 256

func (s *shard) analyze(a *analysis.Analyzer, text string) (*analysis.Tokens, error) {
	before := s.entries.Held()
	var refusal error
	tokens := &analysis.Tokens{Reserve: func(count int) error {
		refusal = s.entries.Ensure(before + bytesPerEntry*count)
		return refusal
	}}
	if err := a.Analyze(text, tokens); err != nil {
		return nil, cmp.Or[error](refusal, compat.IllegalArgument("%v", err))
	}
	return tokens, nil
}

func wholeText(text string) Entry { return Entry{Text: text, Length: analysis.Length(text)} }
