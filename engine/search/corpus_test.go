package search_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
	"github.com/taut-search/taut/engine/vfs"
)

var (
	termFields = []*document.Field{
		{Name: "body", Postings: document.Positions, Norms: true},
		{Name: "rare_text", Postings: document.Positions, Norms: true},
		{Name: "tags", Postings: document.Docs, Ordinals: true},
		{Name: "code", Postings: document.Docs, Ordinals: true},
	}
	// sparseField has the words of the body as its tokens.
	sparseField  = &document.Field{Name: "tokens", Postings: document.Freqs, Weighted: true}
	numberFields = []*document.Field{{Name: "time"}, {Name: "size"}, {Name: "sparse"}, {Name: "many"}, {Name: "wide"}}
)

// plainDoc is a document as the reference sees it. A term's index is its position.
type plainDoc struct {
	terms   map[string][]string
	numbers map[string][]int64
	deleted bool
}

// corpus is the same documents twice: in a reader, and as plain values in its order.
type corpus struct {
	reader *search.Reader
	docs   []*plainDoc
	cache  *search.FilterCache // may be nil
}

// skewed returns small numbers often and numbers near limit seldom.
func skewed(rng *rand.Rand, limit int) int { return int(math.Pow(float64(limit), rng.Float64())) - 1 }

func randomTerm(rng *rand.Rand, field string) string {
	switch field {
	case "tags":
		return fmt.Sprintf("%c%d", "tT"[rng.IntN(2)], skewed(rng, 60))
	case "code":
		return fmt.Sprintf("%x", rng.IntN(5000))
	case "rare_text":
		return fmt.Sprintf("w%d", skewed(rng, 8))
	}
	return fmt.Sprintf("w%d", skewed(rng, 3000))
}

func randomNumber(rng *rand.Rand, field string, place int) int64 {
	switch field {
	case "time":
		return int64(max(place/3, place-4000)) * 1000 // at first with ties, then counting up
	case "wide":
		return int64(rng.Uint64())
	case "size":
		return int64(skewed(rng, 100_000)) - 5
	}
	return int64(rng.IntN(200)) * 7
}

func randomDoc(rng *rand.Rand, place int) *plainDoc {
	d := &plainDoc{terms: map[string][]string{}, numbers: map[string][]int64{}}
	sometimes := func(oneIn, n int) int { return n * (1 - min(1, rng.IntN(oneIn))) }
	for i, n := range []int{skewed(rng, 60), sometimes(50, 1+rng.IntN(400)), rng.IntN(3), 1} {
		for name := termFields[i].Name; n > 0; n-- {
			d.terms[name] = append(d.terms[name], randomTerm(rng, name))
		}
	}
	for i, n := range []int{1, 1, sometimes(1+place/4096%2*40+2, 1), rng.IntN(4), 1} {
		for name := numberFields[i].Name; n > 0; n-- {
			d.numbers[name] = append(d.numbers[name], randomNumber(rng, name, place))
		}
	}
	return d
}

// weightAt returns the weight of a word of the body as a token. It has few enough bits to be stored exactly.
func (d *plainDoc) weightAt(position int) float32 {
	return float32(1+(uint64(d.numbers["wide"][0])>>position)%200) / 64
}

func (d *plainDoc) parsed() *document.Doc {
	doc := new(document.Doc)
	for position, term := range d.terms["body"] {
		doc.Begin(sparseField)
		doc.AddWeightedTerm([]byte(term), d.weightAt(position))
	}
	for _, f := range termFields {
		for position, term := range d.terms[f.Name] {
			doc.Begin(f)
			doc.AddTerm([]byte(term), uint32(position))
		}
	}
	for _, f := range numberFields {
		for _, n := range d.numbers[f.Name] {
			doc.Begin(f)
			doc.AddNumber(n)
		}
	}
	return doc
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newCorpus writes segments of the given sizes, some of which replace earlier
// documents, and merges all that come before a size of zero.
func newCorpus(t testing.TB, rng *rand.Rand, sizes ...int) *corpus {
	e, err := engine.Create(engine.Config{FS: vfs.NewMem(), Dir: "shard"})
	must(t, err)
	var bySeqNo []*plainDoc
	latest := map[int]*plainDoc{}
	for _, size := range sizes {
		if size == 0 {
			must(t, e.ForceMerge(context.Background(), engine.MergeOptions{MaxSegments: 1}))
		}
		batch := engine.Batch{Term: 1}
		for range size {
			id, d := len(bySeqNo), randomDoc(rng, len(bySeqNo))
			if size%2 == 1 && rng.IntN(10) == 0 {
				id = rng.IntN(id + 1)
			}
			if old := latest[id]; old != nil {
				old.deleted = true
			}
			latest[id], bySeqNo = d, append(bySeqNo, d)
			batch.Writes = append(batch.Writes, engine.Write{Op: engine.Op{ID: fmt.Append(nil, id)}, Doc: d.parsed()})
		}
		must(t, e.Write(&batch))
		must(t, e.Refresh())
	}
	c := &corpus{cache: search.NewFilterCache(memory.New(1 << 30))}
	c.reader, err = e.Acquire()
	must(t, err)
	must(t, e.Abandon())
	t.Cleanup(c.reader.Release)
	for doc := range c.reader.DocCount() {
		c.docs = append(c.docs, bySeqNo[c.reader.Version(uint32(doc)).SeqNo])
	}
	return c
}

func pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func (c *corpus) randomQuery(rng *rand.Rand, depth int) search.Query {
	some := func(most int) (queries []search.Query) {
		for range rng.IntN(most + 1) {
			queries = append(queries, c.randomQuery(rng, depth-1))
		}
		return queries
	}
	if depth == 0 {
		return c.randomLeaf(rng)
	}
	switch rng.IntN(11) {
	case 0, 1:
		return search.Bool{Should: some(6), MinShouldMatch: pick(rng, 0, 0, 1, 2, 3)}
	case 2:
		return search.Bool{Must: some(3)}
	case 3, 4:
		return search.Bool{Must: some(1), Should: some(3), Filter: some(1), MustNot: some(1), MinShouldMatch: pick(rng, 0, 0, 1, 2)}
	case 5:
		return search.DisMax{Queries: some(4), TieBreaker: pick[float32](rng, 0, 0.3)}
	case 6:
		return search.Boost{Query: c.randomQuery(rng, depth-1), Factor: pick[float32](rng, 0, 0.5, 4, 0x1p36)}
	case 8:
		return search.Where{Query: c.randomQuery(rng, depth-1), Test: func(leaf *search.Leaf) search.Test {
			return search.Each(func(doc uint32) bool { return (leaf.Base+doc)%3 != 0 })
		}}
	case 9:
		return search.Rescored{
			Query: c.randomQuery(rng, depth-1), Filters: []search.Query{c.randomLeaf(rng)}, Drops: true, Open: doubleOrDrop,
			Bound: pick(rng, nil, search.Scaled(2)),
		}
	case 7:
		return search.Bool{Must: some(1), Should: []search.Query{search.ConstantScore{Query: c.randomQuery(rng, depth-1)}}}
	}
	return c.randomLeaf(rng)
}

// doubleOrDrop doubles the scores that match the filter, and drops every fifth document.
func doubleOrDrop(leaf *search.Leaf) search.ScoreFunc {
	return func(docs []uint32, scores []float32, filters []search.Bits) error {
		for i, doc := range docs {
			if (leaf.Base+doc)%5 == 0 {
				scores[i] = search.NoMatch
			} else if filters[0].Has(doc) {
				scores[i] *= 2
			}
		}
		return nil
	}
}

func (c *corpus) randomLeaf(rng *rand.Rand) search.Query {
	field, numbers := pick(rng, termFields...).Name, pick(rng, numberFields...).Name
	term := func() []byte { return []byte(randomTerm(rng, field)) }
	number := func() int64 { return randomNumber(rng, numbers, rng.IntN(len(c.docs))) }
	switch rng.IntN(26) {
	case 24, 25:
		q := search.SparseVector{Field: sparseField.Name}
		for range pick(rng, 1, 3, 20) {
			q.Tokens = append(q.Tokens, search.WeightedToken{Token: []byte(randomTerm(rng, "body")), Weight: rng.Float32()})
		}
		return q
	case 0, 1:
		return c.randomPhrase(rng)
	case 2:
		q := c.randomPhrase(rng)
		words := make([]search.Word, len(q.Terms))
		for i := range words {
			words[i] = search.Word{Field: q.Field, Terms: q.Terms[i : i+1]}
		}
		return search.SloppyPhrase(words, q.Positions, 0)
	case 3:
		q := search.TermSet{Field: field}
		for range pick(rng, 1, 3, 40) {
			q.Terms = append(q.Terms, term())
		}
		return q
	case 4:
		whole := term()
		return search.Prefix{Field: field, Prefix: whole[:rng.IntN(len(whole)+1)]}
	case 5:
		return search.TermRange{
			Field: field, Min: pick(rng, nil, term()), Max: pick(rng, nil, term()), ExcludeMin: pick(rng, true, false),
			ExcludeMax: pick(rng, true, false),
		}
	case 6:
		pattern := pick(rng, string(term()[:1]), "*") + pick(rng, "1", "?1*", "*0")
		dfa, _ := automaton.Wildcard(pattern, automaton.Options{FoldCase: true})
		return search.Automaton{Field: field, DFA: dfa, Pattern: pattern}
	case 7, 8:
		return search.NumberRange{
			Field: numbers, Min: pick(rng, math.MinInt64, number(), number()+1), Max: pick(rng, math.MaxInt64, number(), number()-1),
		}
	case 9:
		q := search.NumberSet{Field: numbers}
		for range pick(rng, 1, 3, 40) {
			q.Values = append(q.Values, number())
		}
		return q
	case 10:
		return pick[search.Query](rng, search.Exists{Field: field}, search.Exists{Field: numbers}, search.All{}, search.None{})
	case 11, 12:
		return search.Term{Field: field, Term: term()}
	}
	return search.Term{Field: "body", Term: []byte(randomTerm(rng, "body"))}
}

func (c *corpus) randomPhrase(rng *rand.Rand) search.Phrase {
	q := search.Phrase{Field: pick(rng, "body", "body", "rare_text")}
	words := pick(rng, c.docs...).terms[q.Field]
	for at, n := rng.IntN(len(words)+1), 2+rng.IntN(2); n > 0; at, n = at+pick(rng, 1, 1, 2), n-1 {
		word := fmt.Sprintf("w%d", rng.IntN(4))
		if at < len(words) && rng.IntN(2) == 0 {
			word = words[at]
		}
		q.Terms, q.Positions = append(q.Terms, []byte(word)), append(q.Positions, at)
	}
	return q
}

func (c *corpus) randomSort(rng *rand.Rand) (keys []search.SortKey) {
	for range pick(rng, 1, 1, 2, 3) {
		key := search.SortKey{By: search.ByValue, Descending: pick(rng, true, false)}
		switch rng.IntN(3) {
		case 0:
			key.By = pick(rng, search.ByScore, search.ByDoc)
		case 1:
			key.Source, key.Mode = values.Column(pick(rng, numberFields...).Name, values.Integers), values.Mode(rng.IntN(5))
			key.Missing.Number = pick[int64](rng, math.MinInt64, math.MaxInt64, 70)
		default:
			key.Source = values.Column(pick(rng, "tags", "code", "absent"), values.Terms)
			key.Mode, key.NullsFirst = values.Mode(rng.IntN(2)), pick(rng, true, false)
			if term := pick(rng, "", "t1", "T00", "z"); term == "" {
				key.Missing.Null = true
			} else {
				key.Missing.Term = []byte(term)
			}
		}
		keys = append(keys, key)
	}
	return slices.Clip(keys)
}
