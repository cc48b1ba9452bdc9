package suggest

import (
	"bytes"
	"cmp"
	"slices"
	"sort"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/lexicon"
)

// completion finds the inputs of a completion field that start with a text and have the highest weights.
type completion struct {
	skipDuplicates bool
	fuzzy          *fuzzyOptions
	regex          regexOptions
	contexts       []byte // JSON, which can only be parsed with the shard's mapping
}

func newCompletion() suggester { return &completion{regex: regexOptions{flags: "ALL"}} }

func (c *completion) members(r *parse.Reader) parse.Options {
	return parse.Options{
		parse.Var("skip_duplicates", r.Bool, &c.skipDuplicates),
		parse.Var("contexts", r.Raw, &c.contexts),
		parse.Var("context", r.Raw, &c.contexts),
		parse.Func("fuzzy", func() (err error) {
			c.fuzzy, err = parseFuzzy(r)
			return err
		}),
		parse.Func("regex", func() error {
			return r.Options("regex", parse.Options{
				parse.Var("flags", r.String, &c.regex.flags),
				parse.Var("flags_value", r.String, &c.regex.flags),
				parse.Var("max_determinized_states", r.Int, &c.regex.maxStates),
			})
		}),
	}
}

func (c *completion) check() error { return nil }

func (c *completion) reduce(options []Option) []Option {
	slices.SortStableFunc(options, byScore)
	if c.skipDuplicates {
		return combine(options)
	}
	return options
}

func (c *completion) run(s *shard, sg *suggestion) ([]Entry, error) {
	f, err := s.field(sg.field)
	if err != nil {
		return nil, err
	}
	values, isCompletion := f.Values.(*mapping.Completions)
	if !isCompletion {
		return nil, compat.IllegalArgument("Field [%s] is not a completion suggest field", sg.field)
	}
	wanted, err := parseContexts(c.contexts, values.Contexts)
	if err != nil {
		return nil, err
	}
	matchers, err := c.matchers(s, sg, f)
	if err != nil {
		return nil, err
	}
	top := topCompletions{size: sg.shardSize, distinct: c.skipDuplicates}
	for _, m := range matchers {
		top.collect(s, lexicon.Open(s.Reader, f.Name), m, wanted)
	}
	entry := wholeText(*cmp.Or(sg.regex, sg.text))
	entry.Options, err = top.options(s)
	return []Entry{entry}, err
}

// completionHit is a document with its best matching input.
type completionHit struct {
	hits.Hit
	text     string
	contexts []mapping.ContextValue
}

// topCompletions keeps the best documents in order, each at most once.
type topCompletions struct {
	size     int
	distinct bool // skip_duplicates: keep each text at most once
	best     []completionHit
}

func (l *topCompletions) competitive(score float32) bool {
	return len(l.best) < l.size || score >= l.best[l.size-1].Score
}

func (l *topCompletions) collect(s *shard, words *lexicon.Lexicon, m matcher, wanted contextQueries) {
	for e := range words.From(m.start) {
		term := e.Term()
		if !bytes.HasPrefix(term, m.start) || s.Context.Err() != nil {
			e.EndSegment()
			continue
		}
		key, weight := mapping.PeekSuggestion(term)
		boost, read, matches := m.match(key)
		if !matches {
			e.SkipTo(lexicon.After(term[:read]))
			continue
		}
		if !l.competitive(max(weighted(weight, boost+wanted.maxBoost()), float32(weight))) {
			continue
		}
		suggestion := mapping.DecodeSuggestion(term)
		contexts, extra := wanted.match(suggestion.Contexts)
		if wanted != nil && contexts == nil {
			continue
		}
		for doc := range e.LiveDocs() {
			hit := hits.Hit{Doc: doc, Score: weighted(weight, boost+extra)}
			if !l.offer(completionHit{Hit: hit, text: suggestion.Text, contexts: contexts}) {
				break
			}
		}
	}
}

// weighted multiplies a weight by a boost. As in Lucene, if either is zero the other is the score.
func weighted(weight int32, boost float32) float32 {
	if weight == 0 || boost == 0 {
		return float32(weight) + boost
	}
	return float32(weight) * boost
}

// offer adds a hit if it is among the best. It reports whether a later document with the same input might still be.
func (l *topCompletions) offer(c completionHit) bool {
	at := sort.Search(len(l.best), func(i int) bool {
		return cmp.Or(cmp.Compare(l.best[i].Score, c.Score), cmp.Compare(c.text, l.best[i].text), cmp.Compare(c.Doc, l.best[i].Doc)) < 0
	})
	if at == l.size {
		return false
	}
	duplicate := func(other completionHit) bool { return other.Doc == c.Doc || l.distinct && other.text == c.text }
	if !slices.ContainsFunc(l.best[:at], duplicate) {
		l.best = slices.Insert(slices.DeleteFunc(l.best, duplicate), at, c)
		l.best = l.best[:min(len(l.best), l.size)]
	}
	return true
}

func (l *topCompletions) options(s *shard) ([]Option, error) {
	found, options := make([]hits.Hit, len(l.best)), make([]Option, len(l.best))
	for i, c := range l.best {
		found[i] = c.Hit
	}
	docs, err := s.fetch(found)
	for i := 0; i < len(docs) && err == nil; i++ {
		c := l.best[i]
		options[i] = Option{Text: c.text, Score: c.Score, Hit: slices.Clone(docs[i][1 : len(docs[i])-1])}
		if c.contexts != nil {
			byName := map[string][]string{}
			for _, context := range c.contexts {
				byName[context.Name] = append(byName[context.Name], context.Value)
			}
			var text []byte
			text, err = json.Marshal(byName)
			options[i].Hit = slices.Concat(options[i].Hit, []byte(`,"contexts":`), text)
		}
	}
	return options, err
}
