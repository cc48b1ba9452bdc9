package search_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/automaton"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/vfs"
)

// largeSegment returns a reader of one segment, whose documents are filled by a function.
func largeSegment(t *testing.T, docs int, fill func(doc *document.Doc)) *search.Reader {
	e, err := engine.Create(engine.Config{FS: vfs.NewMem(), Dir: "shard"})
	must(t, err)
	batch := engine.Batch{Term: 1}
	for id := range docs {
		doc := new(document.Doc)
		fill(doc)
		batch.Writes = append(batch.Writes, engine.Write{Op: engine.Op{ID: fmt.Append(nil, id)}, Doc: doc})
	}
	must(t, e.Write(&batch))
	must(t, e.Refresh())
	must(t, e.ForceMerge(context.Background(), engine.MergeOptions{MaxSegments: 1}))
	reader, err := e.Acquire()
	must(t, err)
	must(t, e.Abandon())
	t.Cleanup(reader.Release)
	return reader
}

func expectMatches(t *testing.T, reader *search.Reader, request search.Request, matches func(doc int) bool) {
	t.Helper()
	var want, got []uint32
	for doc := range reader.DocCount() {
		if matches(doc) {
			want = append(want, uint32(doc))
		}
	}
	request.Size = len(want) + 1
	result, err := search.Search(t.Context(), reader, &request)
	must(t, err)
	for _, hit := range result.Hits {
		got = append(got, hit.Doc)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s has %d matches, want %d", request.Query, len(got), len(want))
	}
}

func TestIndexedRangesAgreeWithTheirValues(t *testing.T) {
	rng := rand.New(rand.NewPCG(21, 21))
	fields := []*document.Field{{Name: "one"}, {Name: "some"}}
	numbers := map[string][][]int64{}
	reader := largeSegment(t, 80_000, func(doc *document.Doc) {
		for i, count := range []int{1, rng.IntN(4)} {
			var own []int64
			for range count {
				own = append(own, int64(skewed(rng, 1_000_000))-5)
				doc.Begin(fields[i])
				doc.AddNumber(own[len(own)-1])
			}
			numbers[fields[i].Name] = append(numbers[fields[i].Name], own)
		}
	})
	cache := search.NewFilterCache(memory.New(1 << 30))
	for range 1500 {
		q := search.NumberRange{Field: pick(rng, fields...).Name, Min: rng.Int64N(1_100_000)>>pick(rng, 0, 0, 4, 16) - 10}
		q.Max = q.Min + rng.Int64N(1<<rng.IntN(16))
		ofDoc, inRange := numbers[q.Field], func(n int64) bool { return q.Min <= n && n <= q.Max }
		expectMatches(t, reader, search.Request{Query: q, Cache: cache}, func(doc int) bool {
			return slices.ContainsFunc(ofDoc[doc], inRange)
		})
	}
	if held := cache.Stats().Held; held != int64(len(fields)) {
		t.Errorf("%d columns were indexed", held)
	}
}

func TestALargeDictionaryIsSearchedInParts(t *testing.T) {
	rng := rand.New(rand.NewPCG(22, 22))
	word := func() []byte {
		letters := make([]byte, 3+rng.IntN(7))
		for i := range letters {
			letters[i] = 'a' + byte(rng.IntN(7))
		}
		return letters
	}
	var words [][]byte
	field := &document.Field{Name: "word", Postings: document.Docs}
	reader := largeSegment(t, 80_000, func(doc *document.Doc) {
		words = append(words, word())
		doc.Begin(field)
		doc.AddTerm(words[len(words)-1], 0)
	})
	for range 20 {
		fuzzy := search.Fuzzy{Field: "word", Word: string(word()), Edits: 2, Transpositions: true}
		near := automaton.NewLevenshtein(fuzzy.Word, 2, 0, true)
		expectMatches(t, reader, search.Request{Query: fuzzy}, func(doc int) bool { return near.Accepts(automaton.Run(near, words[doc])) })

		dfa, err := automaton.Wildcard("*"+string(word()[:3])+"*", automaton.Options{})
		must(t, err)
		expectMatches(t, reader, search.Request{Query: search.Automaton{Field: "word", DFA: dfa}}, func(doc int) bool {
			return dfa.Matches(words[doc])
		})
	}
}
