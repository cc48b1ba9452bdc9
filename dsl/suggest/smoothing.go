package suggest

import (
	"math"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/lexicon"
	"github.com/taut-search/taut/engine/search"
)

// counts remembers how often terms occur in a field.
type counts struct {
	words    *lexicon.Lexicon
	docs     int
	tokens   int64
	distinct float64
	known    map[string]int64
}

func newCounts(r *search.Reader, field string) *counts {
	words := lexicon.Open(r, field)
	totals := words.Totals()
	c := &counts{words: words, docs: words.ShardDocs(), tokens: totals.Tokens, distinct: float64(totals.Terms), known: map[string]int64{}}
	if words.ShardSegments() > 1 { // as in Elasticsearch, which cannot count distinct terms across segments either
		c.distinct = float64(c.docs)
	}
	return c
}

func (c *counts) of(term string) int64 {
	count, known := c.known[term]
	if !known {
		count = c.words.Occurrences([]byte(term))
		c.known[term] = count
	}
	return count
}

// model counts the n-grams of a field.
type model struct {
	*counts
	separator string
}

func (m model) gram(words ...candidate) float64 {
	parts := make([]string, len(words))
	for i, w := range words {
		parts[i] = w.word
	}
	return float64(m.of(strings.Join(parts, m.separator)))
}

func (m model) unigram(w candidate) float64 {
	return (1 + m.gram(w)) / (float64(m.tokens) + m.distinct)
}

// smoothing says how likely the last of one to three words is after the others, even if it was never seen there.
type smoothing interface {
	likelihood(m model, words []candidate) float64
}

func parseSmoothing(r *parse.Reader, into *smoothing) error {
	return r.Options("smoothing", parse.Options{
		parse.Func("stupid_backoff", func() error {
			s := &stupidBackoff{0.4}
			*into = s
			return r.Options("stupid_backoff", parse.Options{parse.Var("discount", r.Float64, &s.discount)})
		}),
		parse.Func("laplace", func() error {
			s := &laplace{0.5}
			*into = s
			return r.Options("laplace", parse.Options{parse.Var("alpha", r.Float64, &s.alpha)})
		}),
		parse.Func("linear", func() error { return parseInterpolation(r, into) }),
		parse.Func("linear_interpolation", func() error { return parseInterpolation(r, into) }),
	})
}

type stupidBackoff struct{ discount float64 }

func (s stupidBackoff) likelihood(m model, words []candidate) float64 {
	const epsilon = 1e-11
	n := len(words)
	if n == 1 {
		return m.unigram(words[0])
	}
	pairs := m.gram(words[n-2:]...)
	bigram := pairs / (float64(words[n-2].count) + epsilon)
	switch {
	case pairs < 1:
		return s.discount * m.unigram(words[n-1])
	case n == 2:
		return bigram
	case m.gram(words...) < 1:
		return s.discount * bigram
	}
	return m.gram(words...) / (pairs + epsilon)
}

type laplace struct{ alpha float64 }

func (s laplace) likelihood(m model, words []candidate) float64 {
	context := float64(m.tokens)
	if len(words) == 2 {
		context = float64(words[0].count)
	} else if len(words) == 3 {
		context = m.gram(words[1:]...)
	}
	return (s.alpha + m.gram(words...)) / (context + s.alpha*m.distinct)
}

type interpolation struct{ unigram, bigram, trigram float64 }

func parseInterpolation(r *parse.Reader, into *smoothing) error {
	var s interpolation
	err := r.Options("linear", parse.Options{
		parse.Var("unigram_lambda", r.Float64, &s.unigram),
		parse.Var("bigram_lambda", r.Float64, &s.bigram),
		parse.Var("trigram_lambda", r.Float64, &s.trigram),
	})
	sum := s.unigram + s.bigram + s.trigram
	if err == nil && (math.Abs(sum-1) > 0.001 || min(s.unigram, s.bigram, s.trigram) < 0) {
		return compat.IllegalArgument("linear smoothing lambdas must sum to 1")
	}
	*into = interpolation{s.unigram / sum, s.bigram / sum, s.trigram / sum}
	return err
}

func (s interpolation) likelihood(m model, words []candidate) float64 {
	n := len(words)
	if n == 1 {
		return m.unigram(words[0])
	}
	pairs := m.gram(words[n-2:]...)
	sum := s.bigram*pairs/(0.5+float64(words[n-2].count)) + s.unigram*m.unigram(words[n-1])
	if n == 3 { // Elasticsearch looks these up backwards
		sum += s.trigram * m.gram(words[2], words[1], words[0]) / (1 + m.gram(words[2], words[1]))
	}
	return sum
}
