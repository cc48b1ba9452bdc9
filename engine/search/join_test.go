package search_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/vfs"
)

// Families of up to 20 documents straddle blocks, are replaced, and are merged.
func TestNestedDocumentsStayWithTheirParent(t *testing.T) {
	rng, value := rand.New(rand.NewPCG(1, 1)), &document.Field{Name: "value"}
	e, err := engine.Create(engine.Config{FS: vfs.NewMem(), Dir: "shard"})
	must(t, err)
	defer e.Abandon()
	want := map[string]float32{}
	for round := range 4 {
		batch := engine.Batch{Term: 1}
		for range 600 {
			id, doc := fmt.Sprint(rng.IntN(1500)), new(document.Doc)
			delete(want, id)
			for range rng.IntN(20) {
				child, n := doc.AddChild(), rng.Int64N(40)
				child.Begin(value)
				child.AddNumber(n)
				if n < 3 {
					want[id]++
				}
			}
			batch.Writes = append(batch.Writes, engine.Write{Op: engine.Op{ID: []byte(id)}, Doc: doc})
		}
		must(t, e.Write(&batch))
		must(t, e.Refresh())
		if round == 2 {
			must(t, e.ForceMerge(context.Background(), engine.MergeOptions{MaxSegments: 1}))
		}
	}
	r, err := e.Acquire()
	must(t, err)
	defer r.Release()
	c, small, got, fetcher := &corpus{reader: r}, search.NumberRange{Field: "value", Max: 2}, map[string]float32{}, r.Fetcher()
	defer fetcher.Close()
	for _, hit := range c.search(t, search.Request{
		Query: search.Nested{Children: small, Parents: search.Roots(), Mode: search.ScoreSum}, Size: 2000,
	}).Hits {
		stored, err := fetcher.Stored(hit.Doc)
		must(t, err)
		got[string(stored.ID)] = hit.Score
		own := search.Bool{Filter: []search.Query{small, search.Descendants{Of: hit.Doc, Siblings: search.Roots()}}}
		if n := c.search(t, search.Request{Query: own, Children: true, CountUpTo: search.CountAll}).Total; float32(n) != hit.Score {
			t.Fatalf("%s has %d matching children, but scores %v", stored.ID, n, hit.Score)
		}
	}
	if !maps.Equal(got, want) {
		t.Fatalf("found %d parents, want %d", len(got), len(want))
	}
	if n := c.search(t, search.Request{Query: small, CountUpTo: search.CountAll}).Total; n != 0 {
		t.Fatalf("%d children match on their own", n)
	}
}
