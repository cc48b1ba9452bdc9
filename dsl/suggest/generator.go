package suggest

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/analysis"
)

// generator proposes the words of a phrase's corrections.
type generator struct {
	speller
	field, preFilter, postFilter string
	size                         int
}

func newGenerator(field string) *generator {
	return &generator{speller: newSpeller(), field: field, size: 5}
}

func parseGenerator(r *parse.Reader) (*generator, error) {
	g := newGenerator("")
	members := g.members(r)
	members = append(members,
		parse.Var("field", r.String, &g.field),
		parse.Var("size", r.Int, &g.size),
		parse.Var("pre_filter", r.String, &g.preFilter),
		parse.Var("post_filter", r.String, &g.postFilter),
	)
	if err := r.Options("direct_generator", members); err != nil {
		return nil, err
	}
	if g.field == "" || g.size <= 0 || g.size > maxSize {
		return nil, compat.IllegalArgument("a direct_generator requires a [field], and a [size] from 1 to %d", maxSize)
	}
	return g, g.check()
}

// candidate is a word that may stand at one position of the phrase.
type candidate struct {
	word       string
	count      int64   // its occurrences in the generator's field
	likelihood float64 // that this word was meant, judged by spelling alone
	rank       float64
	typed      bool
}

// wordSlot is one position of the phrase, with the words that may stand there.
type wordSlot struct {
	original candidate
	others   []candidate
}

// add replaces any candidate of the same word.
func (s *wordSlot) add(c candidate) {
	s.others = append(slices.DeleteFunc(s.others, func(other candidate) bool { return other.word == c.word }), c)
}

func (s *wordSlot) addCandidates(generators []*boundGenerator, limit int) {
	for _, g := range generators {
		g.propose(s)
	}
	slices.SortFunc(s.others, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.rank, a.rank), strings.Compare(a.word, b.word)) })
	s.others = s.others[:min(len(s.others), limit)]
}

// boundGenerator is a generator on one shard.
type boundGenerator struct {
	*generator
	*counts
	before, after *analysis.Analyzer
	realWord      float64
}

func (g *generator) bind(s *shard, realWord float64) (b *boundGenerator, err error) {
	name := g.field
	if f := s.Mapping.Field(name); f != nil {
		name = f.Name
	}
	b = &boundGenerator{generator: g, counts: newCounts(s.Reader, name), realWord: realWord}
	if g.preFilter != "" {
		b.before, err = s.Mapping.Analyzer(g.preFilter)
	}
	if g.postFilter != "" && err == nil {
		b.after, err = s.Mapping.Analyzer(g.postFilter)
	}
	return b, err
}

// filtered returns the terms that an analyzer, if there is one, makes of a word.
func filtered(a *analysis.Analyzer, word string) (terms []string) {
	var tokens analysis.Tokens
	if a == nil || a.Analyze(word, &tokens) != nil {
		return []string{word}
	}
	for _, token := range tokens.List {
		terms = append(terms, string(tokens.Term(token)))
	}
	return terms
}

// indexed returns a word as the generator's field would hold it.
func (g *boundGenerator) indexed(word string) string {
	if terms := filtered(g.before, word); len(terms) > 0 {
		return terms[len(terms)-1]
	}
	return word
}

func (g *boundGenerator) count(word string) int64 { return g.of(g.indexed(word)) }

func (g *boundGenerator) candidate(word string, count int64, likelihood float64) candidate {
	return candidate{word: word, count: count, likelihood: likelihood, rank: likelihood * float64(count+1) / float64(g.tokens+1)}
}

func (g *boundGenerator) propose(s *wordSlot) {
	word, sp := g.indexed(s.original.word), g.speller
	if sp.mode != "always" {
		sp.minDocFreq = max(sp.minDocFreq, g.threshold(float64(g.words.DocFreq([]byte(word)))))
	}
	for _, option := range sp.similar(g.words, g.docs, word, g.size) {
		for _, text := range filtered(g.after, option.Text) {
			likelihood := float64(option.Score)
			if text != option.Text {
				likelihood = g.realWord
			}
			s.add(g.candidate(text, g.of(option.Text), likelihood))
		}
	}
}

// threshold returns the document frequency that a correction must exceed. By Elasticsearch's
// formula, it grows faster than the frequency of the word that is corrected.
func (g *boundGenerator) threshold(docFreq float64) float32 {
	plateau := float64(g.minDocFreq)
	if plateau < 1 {
		plateau = math.Floor(plateau * float64(g.tokens))
	}
	if docFreq <= plateau {
		return 0
	}
	return float32(max(0, math.Round(docFreq*math.Log10(docFreq-plateau)/math.Log10(5)+1)))
}
