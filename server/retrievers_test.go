package server_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

// scoredIDs is the reference's result of a retriever: scores by id.
type scoredIDs map[string]float64

// order returns the ids, the best first.
func (s scoredIDs) order() []string {
	return slices.SortedFunc(maps.Keys(s), func(a, b string) int { return cmp.Compare(s[b], s[a]) })
}

// best returns the n best. The second result is false if a tie leaves their order open.
func (s scoredIDs) best(n int) (scoredIDs, bool) {
	ids, kept := s.order(), scoredIDs{}
	for i, id := range ids[:min(n, len(ids))] {
		kept[id] = s[id]
		if i+1 < len(ids) && s[id]-s[ids[i+1]] < 1e-5*s[id]+1e-9 {
			return nil, false
		}
	}
	return kept, true
}

// hybridCorpus is random documents, and a slow and obvious way to rank them.
type hybridCorpus struct {
	random *rand.Rand
	docs   map[string]hybridDoc
	tied   bool // the last retriever's result depends on the order of a tie
}

type hybridDoc struct {
	Vector [2]float64     `json:"v"`
	Tokens map[string]int `json:"s"`
	Group  int            `json:"g"`
}

func newHybridCorpus(n *nodetest.Node, index string, shards int) *hybridCorpus {
	c := &hybridCorpus{random: rand.New(rand.NewPCG(1, uint64(shards))), docs: map[string]hybridDoc{}}
	n.Must("PUT", "/"+index, fmt.Sprintf(`{"settings":{"number_of_shards":%d,"number_of_replicas":0},"mappings":{"properties":{
		"v":{"type":"dense_vector","dims":2,"similarity":"l2_norm"},"s":{"type":"sparse_vector"},"g":{"type":"long"}}}}`, shards))
	for range 3 {
		var bulk strings.Builder
		for range 40 {
			d := hybridDoc{Vector: [2]float64{c.random.Float64(), c.random.Float64()}, Tokens: map[string]int{}, Group: c.random.IntN(3)}
			for range 3 {
				d.Tokens[fmt.Sprint("t", c.random.IntN(8))] = 1 + c.random.IntN(500)
			}
			id := fmt.Sprint(c.random.IntN(100))
			source, _ := json.Marshal(d)
			c.docs[id] = d
			bulk.WriteString(ndjson(`{"index":{"_id":"`+id+`"}}`, string(source)))
		}
		n.Must("POST", "/"+index+"/_bulk?refresh", bulk.String()).Expect(200, "errors", "false")
	}
	return c
}

func (c *hybridCorpus) best(s scoredIDs, n int) scoredIDs {
	kept, distinct := s.best(n)
	c.tied = c.tied || !distinct
	return kept
}

// sparse returns a query and its matches among the documents outside a group.
func (c *hybridCorpus) sparse(without int) (string, scoredIDs) {
	a, b, weight := fmt.Sprint("t", c.random.IntN(4)), fmt.Sprint("t", 4+c.random.IntN(4)), c.random.Float64()
	found := scoredIDs{}
	for id, d := range c.docs {
		if score := float64(d.Tokens[a]) + weight*float64(d.Tokens[b]); score > 0 && d.Group != without {
			found[id] = score
		}
	}
	return fmt.Sprintf(`{"sparse_vector":{"field":"s","query_vector":{%q:1,%q:%v}}}`, a, b, weight), found
}

func (c *hybridCorpus) nearest(without int) (string, scoredIDs) {
	x, y, k := c.random.Float64(), c.random.Float64(), 1+c.random.IntN(12)
	found := scoredIDs{}
	for id, d := range c.docs {
		if d.Group != without {
			found[id] = 1 / (1 + math.Pow(math.Hypot(d.Vector[0]-x, d.Vector[1]-y), 2))
		}
	}
	return fmt.Sprintf(`{"field":"v","query_vector":[%v,%v],"k":%d,"num_candidates":100}`, x, y, k), c.best(found, k)
}

// retriever returns a random retriever with its scores, and adds what it matches to a set.
func (c *hybridCorpus) retriever(depth, window, without int, matches scoredIDs) (text string, found scoredIDs) {
	if depth == 0 {
		if c.random.IntN(2) == 0 {
			text, found = c.nearest(without)
			text, found = `{"knn":`+text+`}`, c.best(found, window)
		} else {
			text, found = c.sparse(without)
			text = `{"standard":{"query":` + text + `}}`
		}
		maps.Copy(matches, found)
		return text, found
	}
	var children []string
	kind, found := []string{"rrf", "linear"}[c.random.IntN(2)], scoredIDs{}
	for range 2 + c.random.IntN(2) {
		child, scores := c.retriever(c.random.IntN(depth), window, without, matches)
		scores, weight := c.best(scores, window), c.random.Float64()
		norm := 0.0
		for _, score := range scores {
			norm = math.Hypot(norm, score)
		}
		for rank, id := range scores.order() {
			found[id] += map[string]float64{"rrf": 1 / float64(61+rank), "linear": weight * scores[id] / norm}[kind]
		}
		if kind == "linear" {
			child = fmt.Sprintf(`{"retriever":%s,"weight":%v,"normalizer":"l2_norm"}`, child, weight)
		}
		children = append(children, child)
	}
	return fmt.Sprintf(`{%q:{"retrievers":[%s],"rank_window_size":%d}}`, kind, strings.Join(children, ","), window), found
}

// expectRanking checks that a reply has the best size of some scores, in whatever order they tie.
func expectRanking(t *testing.T, reply nodetest.Reply, want scoredIDs, size, total int) {
	t.Helper()
	var got struct {
		Hits []struct {
			ID    string  `json:"_id"`
			Score float64 `json:"_score"`
		}
	}
	reply.Expect(200, "hits.total.value", fmt.Sprint(total), "aggregations.n.value", fmt.Sprint(total))
	if err := json.Unmarshal([]byte(reply.Get("hits")), &got); err != nil || len(got.Hits) != min(size, len(want)) {
		t.Fatalf("want %v: %v", want, reply)
	}
	for rank, id := range want.order()[:len(got.Hits)] {
		if hit := got.Hits[rank]; math.Abs(hit.Score/want[id]-1) > 1e-4 || math.Abs(hit.Score/want[hit.ID]-1) > 1e-4 {
			t.Fatalf("hit %d is wrong; want %v: %v", rank, want, reply)
		}
	}
}

func TestHybridSearchesRankAsAScanDoes(t *testing.T) {
	const rest = `"_source":false,"aggs":{"n":{"value_count":{"field":"g"}}}}`
	nodes := nodetest.StartCluster(t, 3)
	for _, shards := range []int{1, 5} {
		index := fmt.Sprint("i", shards)
		c, checked := newHybridCorpus(nodes[0], index, shards), 0
		for round := range 120 {
			n, path := nodes[round%3], "/"+index+"/_search"
			c.tied = false
			query, want := c.sparse(-1)
			knn, near := c.nearest(-1)
			for id, score := range near {
				want[id] += score
			}
			if !c.tied {
				expectRanking(t, n.Do("POST", path, `{"knn":`+knn+`,"size":5,`+rest), near, 5, len(near))
				expectRanking(t, n.Do("POST", path, `{"knn":[`+knn+`],"query":`+query+`,"size":99,`+rest), want, 99, len(want))
			}
			window, without, matches := 1+c.random.IntN(15), c.random.IntN(3), scoredIDs{}
			text, want := c.retriever(2, window, without, matches)
			filter := fmt.Sprintf(`,"filter":{"bool":{"must_not":{"term":{"g":%d}}}}}}`, without)
			body := fmt.Sprintf(`{"retriever":%s,"size":%d,"explain":%t,`, strings.TrimSuffix(text, "}}")+filter, window, round%2 == 0)
			if !c.tied {
				expectRanking(t, n.Do("POST", path, body+rest), want, window, len(matches))
				checked++
			}
		}
		if checked < 30 {
			t.Errorf("only %d retrievers were free of ties", checked)
		}
	}
	nodes[0].Await("/_stats/search", "_all.total.search.open_contexts", "0")
}

func TestKNNBesideTheRestOfASearch(t *testing.T) {
	for _, shards := range []string{"1", "3"} {
		t.Run(shards, func(t *testing.T) {
			fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) { checkKNNFeatures(n, shards) })
		})
	}
}

func checkKNNFeatures(n *nodetest.Node, shards string) {
	const (
		vector = `{"type":"dense_vector","dims":1,"similarity":"l2_norm"}`
		near   = `{"field":"v","query_vector":[0],"k":3`
		ids    = "hits.hits.*._id"
	)
	n.Must("PUT", "/a", `{"settings":{"number_of_shards":`+shards+`},"aliases":{"odd":{"filter":{"term":{"k":"odd"}}}},
		"mappings":{"properties":{"v":`+vector+`,"k":{"type":"keyword"},"p":{"type":"nested","properties":{"v":`+vector+`}}}}}`)
	for i := 1; i <= 6; i++ {
		source := fmt.Sprintf(`{"v":[%d],"k":%q,"n":%[1]d,"p":[{"v":[%[3]d]},{"v":[%[4]d]}]}`, i, []string{"even", "odd"}[i%2], 20+i, 7-i)
		n.Must("PUT", fmt.Sprint("/a/_doc/", i, "?refresh"), source)
	}
	search := func(body string) nodetest.Reply { return n.Do("POST", "/a/_search", body) }
	search(`{"knn":{"field":"v","query_vector":[0]},"size":2}`).Expect(200, ids, "1,2", "hits.total.value", "2")
	search(`{"knn":`+near+`,"boost":2,"_name":"near"},"query":{"ids":{"values":["4"],"boost":0.3}}}`).Expect(200,
		ids, "1,2,4,3", "hits.hits.0._score", "1.0", "hits.hits.1.matched_queries", `["near"]`, "hits.hits.2.matched_queries", "")
	search(`{"knn":`+near+`},"sort":[{"n":"desc"}],"from":1,"explain":true}`).Expect(200, ids, "2,1")
	search(`{"knn":`+near+`},"post_filter":{"term":{"k":"odd"}}}`).Expect(200, ids, "1,3")
	search(`{"knn":`+near+`},"collapse":{"field":"k","inner_hits":{"name":"g"}}}`).
		Expect(200, ids, "1,2", "hits.hits.0.inner_hits.g."+ids, "1,3")
	n.Do("POST", "/odd/_search", `{"knn":`+near+`}}`).Expect(200, ids, "1,3,5")
	n.Do("POST", "/a/_knn_search", `{"knn":`+near+`,"num_candidates":5},"filter":{"range":{"n":{"gt":2}}},"_source":["n"]}`).
		Expect(200, ids, "3,4,5", "hits.hits.0._source", `{"n":3}`)
	search(`{"knn":{"field":"p.v","query_vector":[0],"k":2,"filter":{"term":{"k":"odd"}},"inner_hits":{"_source":false}}}`).
		Expect(200, ids, "5,3", "hits.hits.0._score", "0.2", "hits.hits.0.inner_hits.p.hits.hits.*._nested.offset", "1,0")

	search(`{"retriever":{"knn":`+near+`,"min_score":0.15,"_name":"near"}}}`).
		Expect(200, ids, "1,2", "hits.hits.0.matched_queries", `["near"]`)
	search(`{"retriever":{"pinned":{"ids":["6"],"retriever":{"rescorer":{"retriever":{"knn":`+near+`}},
		"rescore":{"query":{"rescore_query":{"term":{"n":3}}}}}}}},"explain":true}`).
		Expect(200, ids, "6,3,1,2", "hits.total.value", "4")
	search(`{"knn":`+near+`},"query":{"term":{"n":3}},"rank":{"rrf":{"rank_constant":1}}}`).
		Expect(200, ids, "3,1,2", "hits.max_score", "0.75")

	page := n.Do("POST", "/a/_search?scroll=1m", `{"knn":`+near+`},"size":2}`).Expect(200, ids, "1,2")
	pit := n.Must("POST", "/a/_pit?keep_alive=1m", "").Get("id")
	n.Must("DELETE", "/a/_doc/3?refresh", "")
	n.Do("POST", "/_search/scroll", `{"scroll_id":"`+page.Get("_scroll_id")+`"}`).Expect(200, ids, "3")
	n.Do("POST", "/_search", `{"pit":{"id":"`+pit+`"},"retriever":{"rrf":{"retrievers":[{"knn":`+near+`}}]}}}`).
		Expect(200, ids, "1,2,3")

	n.Do("POST", "/a/_search?search_type=query_then_fetch", `{"knn":`+near+`}}`).ExpectError(400, "illegal_argument_exception", "search_type")
	search(`{"knn":{"field":"v","query_vector":[0],"num_candidates":5}}`).ExpectError(400, "illegal_argument_exception", "less than [k]")
	search(`{"knn":{"field":"v","query_vector_builder":{}}}`).ExpectError(400, "illegal_argument_exception", "[query_vector_builder]")
	search(`{"retriever":{"knn":`+near+`,"boost":2}}}`).ExpectError(400, "x_content_parse_exception", "[boost]")
	search(`{"knn":{"field":"k","query_vector":[0]}}`).ExpectError(400, "search_phase_execution_exception", "[dense_vector]")
	n.Do("POST", "/a/_knn_search", `{"_source":false}`).ExpectError(400, "illegal_argument_exception", "[knn]")
}
