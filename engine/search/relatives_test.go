package search_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/group"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
	"github.com/taut-search/taut/engine/vfs"
)

var (
	valueField  = &document.Field{Name: "value"}
	familyField = &document.Field{Name: "family", Postings: document.Docs, Ordinals: true}
	scoreModes  = []search.ScoreMode{search.ScoreAvg, search.ScoreMax, search.ScoreMin, search.ScoreSum, search.ScoreNone}
)

// writeRounds writes a segment for each round. Ids repeat, so some documents are deleted.
func writeRounds(t *testing.T, rng *rand.Rand, rounds, size int, fill func(*document.Doc)) *corpus {
	e, err := engine.Create(engine.Config{FS: vfs.NewMem(), Dir: "shard"})
	must(t, err)
	for range rounds {
		batch := engine.Batch{Term: 1}
		for range size {
			doc := new(document.Doc)
			fill(doc)
			batch.Writes = append(batch.Writes, engine.Write{Op: engine.Op{ID: fmt.Append(nil, rng.IntN(4*rounds*size))}, Doc: doc})
		}
		must(t, e.Write(&batch))
		must(t, e.Refresh())
	}
	c := &corpus{cache: search.NewFilterCache(memory.New(1 << 30))}
	c.reader, err = e.Acquire()
	must(t, err)
	must(t, e.Abandon())
	t.Cleanup(c.reader.Release)
	return c
}

// scoredByValue matches the documents with a value below a limit, and scores them by that value.
func scoredByValue(limit int64) search.Query {
	open := func(leaf *search.Leaf) search.ScoreFunc {
		cursor := values.Column(valueField.Name, values.Integers).NewCursor(leaf)
		return func(docs []uint32, scores []float32, _ []search.Bits) error {
			for i, doc := range docs {
				scores[i] = float32(cursor.Values(doc)[0])
			}
			return nil
		}
	}
	return search.Rescored{Query: search.NumberRange{Field: valueField.Name, Max: limit - 1}, Open: open}
}

func combined(mode search.ScoreMode, scores []float32) (total float32) {
	var sum float64
	for _, score := range scores {
		sum += float64(score)
	}
	return [...]float32{float32(sum / float64(len(scores))), slices.Max(scores), slices.Min(scores), float32(sum), 0}[mode]
}

func (c *corpus) scoresByDoc(t *testing.T, request search.Request) map[uint32]float32 {
	t.Helper()
	request.Size, request.CountUpTo, request.Cache = c.reader.DocCount(), search.CountAll, c.cache
	found, result := map[uint32]float32{}, c.search(t, request)
	for _, hit := range result.Hits {
		found[hit.Doc] = hit.Score
	}
	if int(result.Total) != len(found) {
		t.Fatalf("%s: counted %d and found %d", request.Query, result.Total, len(found))
	}
	return found
}

// checkEveryWay ranks a query, and also asks it for its blocks backwards, for a part of them, and as a cached filter.
func (c *corpus) checkEveryWay(t *testing.T, rng *rand.Rand, q search.Query, want map[uint32]float32) {
	t.Helper()
	backwards := []search.SortKey{{By: search.ByDoc, Descending: true}, {By: search.ByScore}}
	for _, request := range []search.Request{{Query: q}, {Query: q, Sort: backwards}, {Query: q, Paging: true}} {
		if got := c.scoresByDoc(t, request); !maps.Equal(got, want) {
			t.Fatalf("%s by %v: found %d documents, want %d, or their scores differ", q, request.Sort, len(got), len(want))
		}
	}
	for range 7 {
		part := search.DocRange{First: rng.Uint32N(uint32(c.reader.DocCount())), End: uint32(c.reader.DocCount())}
		inPart := maps.Clone(want)
		maps.DeleteFunc(inPart, func(doc uint32, _ float32) bool { return doc < part.First })
		got := c.scoresByDoc(t, search.Request{Query: search.Bool{Must: []search.Query{q}, Filter: []search.Query{part}}})
		filtered := c.scoresByDoc(t, search.Request{Query: search.Bool{Filter: []search.Query{q, part}}})
		if !maps.Equal(got, inPart) || !maps.EqualFunc(filtered, inPart, func(_, _ float32) bool { return true }) {
			t.Fatalf("%s in %s: found %d documents and filtered %d, want %d", q, part, len(got), len(filtered), len(inPart))
		}
	}
}

// Some families fill several blocks.
func TestNestedQueriesMatchAPlainJoin(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	c := writeRounds(t, rng, 2, 400, func(doc *document.Doc) {
		size := rng.IntN(30)
		if rng.IntN(150) == 0 {
			size = 9000
		}
		for range size {
			child := doc.AddChild()
			child.Begin(valueField)
			child.AddNumber(rng.Int64N(10_000))
		}
	})
	for _, limit := range []int64{1, 3, 200, 10_000} {
		families := map[uint32][]float32{}
		for doc, score := range c.scoresByDoc(t, search.Request{Query: scoredByValue(limit), Children: true}) {
			root := c.reader.RootOf(doc)
			families[root] = append(families[root], score)
		}
		for _, mode := range scoreModes {
			want := map[uint32]float32{}
			for root, scores := range families {
				want[root] = combined(mode, scores)
			}
			children := scoredByValue(limit)
			if mode == search.ScoreNone {
				children = search.Clauses(children)[0] // which can be cached
			}
			c.checkEveryWay(t, rng, search.Nested{Children: children, Parents: search.Roots(), Mode: mode}, want)
		}
	}
	if c.cache.Stats().Hits == 0 {
		t.Error("no filter came from the cache")
	}
}

func TestJoinsMatchAMapOfTerms(t *testing.T) {
	rng, budget := rand.New(rand.NewPCG(3, 3)), memory.New(1<<30)
	c := writeRounds(t, rng, 3, 2000, func(doc *document.Doc) {
		doc.Begin(valueField)
		doc.AddNumber(rng.Int64N(10_000))
		if rng.IntN(10) > 0 {
			doc.Begin(familyField)
			doc.AddTerm(fmt.Append(nil, rng.IntN(900)), 0)
		}
	})
	familyOf := func(doc uint32) string { return search.SharingTerm(c.reader, familyField.Name, doc).String() }
	to := search.NumberRange{Field: valueField.Name, Min: 8000, Max: 10_000}
	for _, limit := range []int64{20, 3000} {
		families := map[string][]float32{}
		for doc, score := range c.scoresByDoc(t, search.Request{Query: scoredByValue(limit)}) {
			families[familyOf(doc)] = append(families[familyOf(doc)], score)
		}
		delete(families, search.None{}.String())
		for _, mode := range scoreModes {
			q := search.Joined{
				From: scoredByValue(limit), To: to, Field: familyField.Name, Mode: mode,
				MinMatches: rng.IntN(3), MaxMatches: pick(rng, 2, math.MaxInt),
				Ordinals: func(reserve func(int) error) (search.Numbering, error) {
					return group.OrdinalsOf(budget, c.reader, familyField.Name, reserve)
				},
			}
			want := map[uint32]float32{}
			for doc := range c.scoresByDoc(t, search.Request{Query: to}) {
				if scores := families[familyOf(doc)]; len(scores) >= max(1, q.MinMatches) && len(scores) <= q.MaxMatches {
					want[doc] = combined(mode, scores)
				}
			}
			if mode == search.ScoreNone {
				q.From = search.Clauses(q.From)[0] // which can be cached
				for doc := range want {
					want[doc] = 1
				}
			}
			c.checkEveryWay(t, rng, q, want)
		}
	}
	restricted, err := c.reader.Restrict(context.Background(), to, nil)
	must(t, err)
	defer restricted.Release()
	hidden := search.NumberRange{Field: valueField.Name, Max: 2999}
	q := search.Joined{From: hidden, To: to, Field: familyField.Name, Mode: search.ScoreNone, MaxMatches: 9}
	request := search.Request{Query: q, Paging: true}
	if len(c.scoresByDoc(t, request)) == 0 || len((&corpus{reader: restricted, cache: c.cache}).scoresByDoc(t, request)) > 0 {
		t.Error("a cached join must not stand for that of a reader which hides its relatives")
	}
}
