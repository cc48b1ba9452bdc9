package suggest

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/analysis"
)

// phrase corrects a whole text by the noisy channel model: generators propose words for
// each position, and an n-gram language model picks the likeliest phrases among them.
type phrase struct {
	generators            []*generator
	smoothing             smoothing
	collate               *collate
	separator             string
	preTag, postTag       *string
	realWord              float32 // the likelihood that a word was spelled as meant
	confidence, maxErrors float32
	gramSize, tokenLimit  int
	forceUnigrams         bool
}

func newPhrase() suggester {
	return &phrase{
		smoothing: stupidBackoff{0.4}, separator: " ", realWord: 0.95, confidence: 1, maxErrors: 0.5, tokenLimit: 10, forceUnigrams: true,
	}
}

func (p *phrase) members(r *parse.Reader) parse.Options {
	return parse.Options{
		parse.Var("separator", r.String, &p.separator),
		parse.Var("real_word_error_likelihood", r.Float32, &p.realWord),
		parse.Var("confidence", r.Float32, &p.confidence),
		parse.Var("max_errors", r.Float32, &p.maxErrors),
		parse.Var("gram_size", r.Int, &p.gramSize),
		parse.Var("token_limit", r.Int, &p.tokenLimit),
		parse.Var("force_unigrams", r.Bool, &p.forceUnigrams),
		parse.Func("smoothing", func() error { return parseSmoothing(r, &p.smoothing) }),
		parse.Func("collate", func() (err error) {
			p.collate, err = parseCollate(r)
			return err
		}),
		parse.Func("highlight", func() error {
			return r.Options("highlight", parse.Options{
				parse.Optional("pre_tag", r.String, &p.preTag),
				parse.Optional("post_tag", r.String, &p.postTag),
			})
		}),
		parse.Func("direct_generator", func() error {
			return r.OneOrMany(func() error {
				g, err := parseGenerator(r)
				p.generators = append(p.generators, g)
				return err
			})
		}),
	}
}

func (p *phrase) check() error {
	switch {
	case (p.preTag == nil) != (p.postTag == nil):
		return compat.IllegalArgument("Pre and post tag must both be null or both not be null.")
	case p.realWord <= 0 || p.maxErrors <= 0 || p.confidence < 0 || p.gramSize < 0 || p.tokenLimit <= 0:
		return compat.IllegalArgument("real_word_error_likelihood, max_errors, confidence, gram_size and token_limit must be positive")
	}
	return nil
}

func (p *phrase) reduce(options []Option) []Option {
	return slices.SortedFunc(slices.Values(combine(options)), byScore)
}

func (p *phrase) run(s *shard, sg *suggestion) ([]Entry, error) {
	f, err := s.field(sg.field)
	if err != nil {
		return nil, err
	}
	gramSize, generators, err := p.bind(s, f)
	if err != nil {
		return nil, err
	}
	analyzer, err := s.analyzer(sg, f)
	if err != nil {
		return nil, err
	}
	tokens, err := s.analyze(analyzer, *sg.text)
	if err != nil {
		return nil, err
	}
	entry, grams := wholeText(*sg.text), newCounts(s.Reader, f.Name)
	generators = slices.DeleteFunc(generators, func(g *boundGenerator) bool { return g.tokens == 0 })
	if len(generators) == 0 || grams.tokens == 0 {
		return []Entry{entry}, nil
	}
	slots, err := p.slots(tokens, generators[0])
	if err != nil || len(slots) == 0 || len(slots) >= p.tokenLimit {
		return []Entry{entry}, err
	}
	for i := range slots {
		slots[i].addCandidates(generators, sg.shardSize)
	}
	c := corrector{ctx: s.Context, phrase: p, model: model{grams, p.separator}, gramSize: gramSize, slots: slots, wanted: sg.shardSize}
	entry.Options, entry.Cutoff = c.correct()
	if c.steps > maxSteps {
		return nil, compat.IllegalArgument("the phrase has more than [%d] corrections to weigh: lower max_errors or shard_size", maxSteps)
	}
	if p.collate != nil {
		entry.Options, err = p.collate.apply(s, entry.Options)
	}
	return []Entry{entry}, err
}

// bind fills in the defaults that depend on the field's shingles.
func (p *phrase) bind(s *shard, f *mapping.Field) (gramSize int, bound []*boundGenerator, err error) {
	gramSize, generators := max(p.gramSize, 1), p.generators
	if shingles := f.Shingles(); shingles != nil {
		gramSize = cmp.Or(p.gramSize, shingles.Max)
		if generators == nil && !shingles.Unigrams && p.forceUnigrams {
			return 0, nil, compat.IllegalArgument("The default candidate generator for phrase suggest can't operate on field: [%s] "+
				"since it doesn't "+
				"emit unigrams. If this is intentional, set force_unigrams to false", f.Name)
		}
	}
	if generators == nil {
		generators = []*generator{newGenerator(f.Name)}
	}
	for _, g := range generators {
		b, err := g.bind(s, float64(p.realWord))
		if err != nil {
			return 0, nil, err
		}
		bound = append(bound, b)
	}
	return gramSize, bound, nil
}

// slots returns a slot for each word of the text. A word's synonyms are candidates in its slot.
func (p *phrase) slots(tokens *analysis.Tokens, g *boundGenerator) (slots []wordSlot, err error) {
	for i, token := range tokens.List {
		word := string(tokens.Term(token))
		switch {
		case p.forceUnigrams && token.Type == analysis.Shingle:
		case len(slots) > 0 && token.Type == analysis.Synonym && token.Position == tokens.List[i-1].Position:
			if synonym := g.candidate(word, g.count(word), float64(p.realWord)); synonym.count > 0 {
				slots[len(slots)-1].add(synonym)
			}
		default:
			original := g.candidate(word, g.count(word), 1)
			original.typed = true
			slots = append(slots, wordSlot{original: original})
		}
	}
	if len(slots) == 0 && len(tokens.List) > 0 {
		return nil, compat.IllegalArgument("At least one unigram is required but all tokens were ngrams")
	}
	return slots, nil
}

// maxSteps bounds the search, which grows exponentially with max_errors.
const maxSteps = 5_000_000

// corrector tries every way to change a few words.
type corrector struct {
	*phrase
	ctx      context.Context
	model    model
	gramSize int
	slots    []wordSlot
	wanted   int

	path   []candidate
	cutoff float64
	best   []correction // best first
	steps  int
}

type correction struct {
	score float64
	words []candidate
}

func (c *corrector) correct() (options []Option, cutoff float64) {
	c.path, c.cutoff = make([]candidate, len(c.slots)), math.SmallestNonzeroFloat64
	if c.confidence > 0 {
		sum := 0.0
		for i, s := range c.slots {
			c.path[i] = s.original
			sum += c.score(i)
		}
		c.cutoff = math.Exp(sum) * float64(c.confidence)
	}
	errors := int(c.maxErrors)
	if c.maxErrors < 1 {
		errors = max(1, int(math.Round(float64(c.maxErrors*float32(len(c.slots))))))
	}
	c.extend(0, errors, 0)
	for _, found := range c.best {
		option := Option{Text: c.join(found.words, "", ""), Score: float32(found.score)}
		if c.preTag != nil {
			option.Highlighted = c.join(found.words, *c.preTag, *c.postTag)
		}
		options = append(options, option)
	}
	return options, c.cutoff
}

// score weighs the word at one place of the path, given those before it.
func (c *corrector) score(at int) float64 {
	channel := c.path[at].likelihood
	if channel == 1 {
		channel = float64(c.realWord)
	}
	return math.Log10(channel * c.smoothing.likelihood(c.model, c.path[max(0, at+1-min(c.gramSize, 3)):at+1]))
}

func (c *corrector) extend(at, errors int, sum float64) {
	c.steps++
	if c.steps > maxSteps || c.ctx.Err() != nil {
		return
	}
	if at == len(c.slots) {
		c.offer(math.Exp(sum))
		return
	}
	c.path[at] = c.slots[at].original
	c.extend(at+1, errors, sum+c.score(at))
	for i := 0; errors > 0 && i < len(c.slots[at].others); i++ {
		c.path[at] = c.slots[at].others[i]
		c.extend(at+1, errors-1, sum+c.score(at))
	}
}

func (c *corrector) offer(score float64) {
	at, _ := slices.BinarySearchFunc(c.best, score, func(other correction, score float64) int {
		return cmp.Or(cmp.Compare(score, other.score), slices.CompareFunc(other.words, c.path, func(a, b candidate) int {
			return strings.Compare(a.word, b.word)
		}))
	})
	if score > c.cutoff && at < c.wanted {
		c.best = slices.Insert(c.best, at, correction{score, slices.Clone(c.path)})[:min(len(c.best)+1, c.wanted)]
	}
}

// join puts tags round each run of changed words.
func (c *corrector) join(words []candidate, preTag, postTag string) string {
	parts := make([]string, len(words))
	for i, w := range words {
		parts[i] = w.word
		if !w.typed && (i == 0 || words[i-1].typed) {
			parts[i] = preTag + parts[i]
		}
		if !w.typed && (i == len(words)-1 || words[i+1].typed) {
			parts[i] += postTag
		}
	}
	return strings.Join(parts, c.separator)
}
