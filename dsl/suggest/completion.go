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

// completion finds the heaviest inputs of a completion field that start with a text.
type completion struct {
	skipDuplicates bool
	fuzzy          *fuzzyOptions
	regex          regexOptions
	contexts       []byte // read on the shard, whose mapping says what they are
}

func newCompletion() suggester { return &completion{regex: regexOptions{flags: "ALL"}} }

func (c *completion) members(r *parse.Reader) parse.Into {
	return parse.Into{
		"skip_duplicates": &c.skipDuplicates, "contexts": &c.contexts, "context": &c.contexts,
		"fuzzy": func() (err error) {
			c.fuzzy, err = parseFuzzy(r)
			return err
		},
		"regex": func() error {
			return r.Into("regex", parse.Into{
				"flags": &c.regex.flags, "flags_value": &c.regex.flags, "max_determinized_states": &c.regex.maxStates,
			})
		},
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
	top := shortlist{size: sg.shardSize, distinct: c.skipDuplicates}
	for _, m := range matchers {
		top.collect(s, lexicon.Open(s.Reader, f.Name), m, wanted)
	}
	entry := wholeText(*cmp.Or(sg.regex, sg.text))
	entry.Options, err = top.options(s)
	return []Entry{entry}, err
}

// completed is a document's best input.
type completed struct {
	hits.Hit
	text     string
	contexts []mapping.ContextValue
}

// shortlist keeps the best documents.
type shortlist struct {
	size     int
	distinct bool // no two have the same text
	best     []completed
}

func (l *shortlist) admits(score float32) bool {
	return len(l.best) < l.size || score >= l.best[l.size-1].Score
}

func (l *shortlist) collect(s *shard, words *lexicon.Lexicon, m matcher, wanted contextQueries) {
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
		if !l.admits(max(weighted(weight, boost+wanted.most()), float32(weight))) {
			continue
		}
		suggestion := mapping.DecodeSuggestion(term)
		contexts, extra := wanted.match(suggestion.Contexts)
		if wanted != nil && contexts == nil {
			continue
		}
		for doc := range e.LiveDocs() {
			if !l.offer(completed{hits.Hit{Doc: doc, Score: weighted(weight, boost+extra)}, suggestion.Text, contexts}) {
				break
			}
		}
	}
}

// weighted is Lucene's score, in which a zero stands for no factor.
func weighted(weight int32, boost float32) float32 {
	if weight == 0 || boost == 0 {
		return float32(weight) + boost
	}
	return float32(weight) * boost
}

// offer reports whether a later document with the same input might still get in.
func (l *shortlist) offer(c completed) bool {
	at := sort.Search(len(l.best), func(i int) bool {
		return cmp.Or(cmp.Compare(l.best[i].Score, c.Score), cmp.Compare(c.text, l.best[i].text), cmp.Compare(c.Doc, l.best[i].Doc)) < 0
	})
	if at == l.size {
		return false
	}
	rival := func(other completed) bool { return other.Doc == c.Doc || l.distinct && other.text == c.text }
	if !slices.ContainsFunc(l.best[:at], rival) {
		l.best = slices.Insert(slices.DeleteFunc(l.best, rival), at, c)
		l.best = l.best[:min(len(l.best), l.size)]
	}
	return true
}

func (l *shortlist) options(s *shard) ([]Option, error) {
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
