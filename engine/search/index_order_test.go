package search_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// The slow sort reads the same numbers, and does not know that they are ranks.
func TestPagesInIndexOrderFollowTheRanks(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	c := newCorpus(t, rng, 9001, 700, 3)
	order := []search.SortKey{
		{By: search.ByValue, Source: values.Column("tags", values.Terms), Missing: search.Value{Null: true}},
		{By: search.ByValue, Source: values.Column("size", values.Integers), Descending: true},
	}
	budget := memory.New(1 << 30)
	for range 30 {
		quick := search.SortKey{By: search.ByDoc, Descending: pick(rng, true, false)}.InIndexOrder(order, budget)
		slow := search.SortKey{By: search.ByValue, Source: quick.Source, Descending: quick.Descending}
		request := search.Request{Query: c.randomQuery(rng, 1), Size: len(c.docs), Sort: []search.SortKey{slow}}
		want := c.search(t, request).Hits
		request.Size, request.Sort = pick(rng, 300, 1000), []search.SortKey{quick}
		for page := range slices.Chunk(want, request.Size) {
			got := c.search(t, request).Hits
			if !slices.EqualFunc(got, page, func(a, b search.Hit) bool { return a.Doc == b.Doc && reflect.DeepEqual(a.Values, b.Values) }) {
				t.Fatalf("%s after %v: the page differs", request.Query, request.After)
			}
			request.After = &page[len(page)-1]
		}
	}
	first := search.DocRange{End: uint32(c.reader.Leaves[0].Segment.DocCount())}
	byRank := c.search(t, search.Request{Query: first, Size: 50, Sort: []search.SortKey{search.SortKey{}.InIndexOrder(order, nil)}}).Hits
	byKeys := c.search(t, search.Request{Query: first, Size: 50, Sort: order}).Hits
	if !slices.EqualFunc(byRank, byKeys, func(a, b search.Hit) bool { return a.Doc == b.Doc }) {
		t.Fatal("the ranks are not those of the keys")
	}
}
