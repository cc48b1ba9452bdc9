package server_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestWhatComesBack(t *testing.T) {
	fromAnyNode(t, func(t *testing.T, n *nodetest.Node) {
		stockShop(n)
		const red = `"query":{"match":{"title":{"query":"red","_name":"r"}}}`
		n.Do("POST", "/shop/_search?include_named_queries_score&explain",
			`{`+red+`,"sort":"price","track_scores":true,"highlight":{"fields":{"title":{}}},"fields":["sale"]}`).
			Expect(200, "hits.hits.*.highlight.title.0", "<em>Red</em> kettle,Large <em>red</em> frying pan",
				"hits.hits.0.fields.sale", "[true]")
		explained := n.Must("POST", "/shop/_search?include_named_queries_score&explain", `{`+red+`,"indices_boost":[{"sh*":1}]}`)
		score := explained.Get("hits.hits.0._score")
		explained.Expect(200, "hits.hits.0._explanation.value", score, "hits.hits.0.matched_queries.r", score)
		n.Do("POST", "/shop/_search", `{"indices_boost":[{"shop":3},{"sh*":5}]}`).Expect(200, "hits.max_score", "3.0")
		n.Do("GET", "/shop/_count?terminate_after=1&q=tags:none", "").Expect(200, "count", "0", "terminated_early", "false")

		profile := n.Must("POST", "/shop/_search",
			`{"profile":true,"query":{"bool":{"should":[{"term":{"tags":"kitchen"}},{"term":{"tags":"garden"}}]}}}`).
			Expect(200, "profile.shards.*.shard_id", "0,1",
				"profile.shards.0.searches.0.query.0.children.*.description", "tags:kitchen,tags:garden")
		if took, _ := strconv.Atoi(profile.Get("profile.shards.0.searches.0.query.0.time_in_nanos")); took <= 0 ||
			!strings.Contains(profile.Body, `"hit_count"`) {
			t.Errorf("no times in %s", profile.Body)
		}

		n.Do("POST", "/shop/_explain/pan?_source=price", `{`+red+`}`).Expect(200, "matched", "true", "get._source", `{"price":40}`)
		n.Do("GET", "/shop/_explain/rake?routing=shed&q=title:red", "").Expect(200, "matched", "false", "explanation.value", "0.0")
		n.Do("GET", "/shop/_explain/none?q=red", "").Expect(404, "matched", "false")
		n.Do("GET", "/shop/_explain/pan", "").ExpectError(400, invalid, "query is missing")

		n.Do("GET", "/shop/_validate/query?q=title:RED&explain", "").Expect(200, "valid", "true", "explanations.*.explanation", "title:red")
		n.Do("POST", "/shop/_validate/query?explain&all_shards", `{"query":{"term":{"stock":"x"}}}`).
			Expect(200, "valid", "false", "explanations.*.shard", "0,1", "_shards.failed", "0")
		n.Do("POST", "/shop/_validate/query", `{"query":{"mach":{}}}`).Expect(200, "valid", "false")
	})
}

func TestRankEvaluation(t *testing.T) {
	n := nodetest.Start(t)
	stockShop(n)
	const ratings = `"ratings":[{"_index":"shop","_id":"kettle","rating":1},{"_index":"shop","_id":"pan","rating":2},{"_index":"shop",` +
		`"_id":"gone","rating":3}]`
	for metric, want := range map[string]string{ // the hits are rated: nothing, 1, 2
		`"precision":{"k":2}`:                                "0.5",
		`"precision":{"ignore_unlabeled":true}`:              "1.0",
		`"recall":{"relevant_rating_threshold":2}`:           "0.5",
		`"mean_reciprocal_rank":{}`:                          "0.5",
		`"dcg":{"k":1,"unknown_doc_rating":2}`:               "3.0",
		`"expected_reciprocal_rank":{"maximum_relevance":2}`: "0.3125",
	} {
		n.Do("POST", "/shop/_rank_eval", `{"metric":{`+metric+`},"requests":[{"id":"a","request":{"sort":"price"},`+
			ratings+`},{"id":"b","request":{"sort":"none"},"ratings":[]}]}`).
			Expect(200, "metric_score", want, "details.a.unrated_docs.*._id", "rake", "failures.b.error.type", phaseFailed)
	}
	n.Do("POST", "/shop/_rank_eval",
		`{"metric":{"precision":{}},"templates":[{"id":"t","template":{"source":{"query":{"match":{"title":"{{q}}"}}}}}],
		"requests":[{"id":"a","template_id":"t","params":{"q":"\"pan\""},`+ratings+`}]}`).
		Expect(200, "metric_score", "1.0", "details.a.hits.*.hit._id", "pan")
	n.Do("POST", "/shop/_rank_eval", `{"metric":{"dcg":{}},"requests":[{"id":"a","request":{"explain":true},"ratings":[]}]}`).
		ExpectError(400, illegal, "should not use explain")
}

func TestGroupsSpanShards(t *testing.T) {
	fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) {
		loadNumbers(n, "a", 3, 0, 20)
		n.Do("POST", "/a/_search",
			`{"sort":{"n":"desc"},"from":1,"collapse":{"field":"text.keyword","inner_hits":[{"name":"low","size":2,"sort":["n"]},`+
				`{"name":"none","size":0}]}}`).
			Expect(200, "hits.total.value", "20", "hits.hits.*._id", "18,17,16",
				"hits.hits.*.inner_hits.low.hits.hits.*._id", "2,6,1,5,0,4",
				"hits.hits.0.inner_hits.none.hits.total.value", "5")
		n.Do("POST", "/a/_search",
			`{"runtime_mappings":{"minus":{"type":"long","script":"emit(-doc.n.value)"}},"query":{"range":{"minus":{"lt":-9}}},
			"size":1,"sort":"n","collapse":{"field":"text.keyword","inner_hits":{"name":"all","sort":"minus"}}}`).
			Expect(200, "hits.hits.0.inner_hits.all.hits.hits.*._id", "18,14,10")
	})
}

func TestRelativesAndLookups(t *testing.T) {
	fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) {
		n.Must("PUT", "/forum", `{"settings":{"number_of_shards":2},"mappings":{"properties":{"j":{"type":"join","relations":{"q":"a"}},`+
			`"rule":{"type":"percolator"},"t":{"type":"text"}}}}`)
		n.Must("POST", "/forum/_bulk?refresh&routing=r", ndjson(`{"index":{"_id":"1"}}`, `{"j":"q","t":"why foxes"}`,
			`{"index":{"_id":"2"}}`, `{"j":{"name":"a","parent":"1"},"t":"foxes do"}`,
			`{"index":{"_id":"3"}}`, `{"rule":{"match":{"t":"why"}}}`)).Expect(200, "errors", "false")
		n.Must("PUT", "/lists/_doc/1", `{"ids":["2","3"],"t":"why not"}`)
		find := func(query string) nodetest.Reply { return n.Do("POST", "/forum/_search", `{"query":`+query+`}`) }
		find(`{"has_child":{"type":"a","query":{"match_all":{}},"inner_hits":{}}}`).
			Expect(200, "hits.hits.0.inner_hits.a.hits.hits.*._id", "2")
		find(`{"has_parent":{"parent_type":"q","query":{"match_all":{}},"inner_hits":{}}}`).
			Expect(200, "hits.hits.0.inner_hits.q.hits.hits.*._id", "1")
		find(`{"terms":{"_id":{"index":"lists","id":"1","path":"ids"}}}`).Expect(200, "hits.hits.*._id", "2,3")
		find(`{"terms":{"_id":{"index":"lists","id":"2","path":"ids"}}}`).Expect(200, "hits.total.value", "0")
		find(`{"terms":{"_id":{"index":"none","id":"1","path":"ids"}}}`).ExpectError(404, "index_not_found_exception", "[none]")
		find(`{"more_like_this":{"fields":["t"],"like":{"_id":"1","routing":"r"},"min_term_freq":1,"min_doc_freq":1}}`).
			Expect(200, "hits.hits.*._id", "2")
		find(`{"percolate":{"field":"rule","index":"lists","id":"1"}}`).
			Expect(200, "hits.hits.*._id", "3", "hits.hits.0.fields._percolator_document_slot", "[0]")
	})
}

func TestPointInTime(t *testing.T) {
	fromAnyNode(t, func(t *testing.T, n *nodetest.Node) {
		loadNumbers(n, "a", 3, 0, 20)
		n.Must("PUT", "/a/_alias/low", `{"filter":{"range":{"n":{"lt":12}}}}`)
		id := n.Must("POST", "/low/_pit?keep_alive=1m", "").Get("id")
		pit := `"pit":{"id":"` + id + `"}`
		n.Must("DELETE", "/a/_doc/3?refresh", "")
		n.Must("DELETE", "/a/_alias/low", "")
		seen, after := map[string]int{}, ""
		for range 3 { // every page ends among hits that tie
			page := n.Must("POST", "/_search", `{`+pit+`,"size":4,"sort":"text.keyword"`+after+`}`).
				Expect(200, "pit_id", id, "hits.total.value", "12")
			for id := range strings.SplitSeq(page.Get("hits.hits.*._id"), ",") {
				seen[id]++
			}
			after = `,"search_after":` + page.Get("hits.hits.3.sort")
		}
		for slice := range 2 {
			for id := range strings.SplitSeq(n.Must("POST", "/_search",
				fmt.Sprintf(`{%s,"size":20,"slice":{"id":%d,"max":2}}`, pit, slice)).Get("hits.hits.*._id"), ",") {
				seen[id]++
			}
		}
		for i := range 12 {
			if seen[strconv.Itoa(i)] != 2 {
				t.Errorf("pages and slices did not each give document %d once: %v", i, seen)
			}
		}
		n.Do("POST", "/a/_search", `{`+pit+`}`).ExpectError(400, invalid, "[indices] cannot be used")
		n.Do("DELETE", "/_search/scroll/_all", "").Expect(200, "num_freed", "0")
		n.Do("DELETE", "/_pit", `{"id":"`+id+`"}`).Expect(200, "num_freed", "3")
		n.Do("DELETE", "/_pit", `{"id":"`+id+`"}`).Expect(404)
		n.Do("POST", "/_search", `{`+pit+`}`).ExpectError(404, phaseFailed, "search_context_missing_exception")
		n.Do("POST", "/_search", `{"pit":{"id":"x"}}`).ExpectError(400, illegal, "Cannot parse")
	})
}

func TestShardsOutsideATimeRangeAreSkipped(t *testing.T) {
	fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) {
		for _, year := range []string{"2021", "2022", "2023"} {
			n.Must("PUT", "/logs-"+year+"/_doc/1?refresh", `{"at":"`+year+`-06-01"}`)
		}
		const late = `{"range":{"at":{"gte":"2023-01-01"}}}`
		n.Do("POST", "/logs-*/_search?sort=at", `{"query":{"bool":{"filter":`+late+`}}}`).
			Expect(200, "_shards.skipped", "2", "_shards.successful", "3", "hits.hits.*._index", "logs-2023")
		n.Do("POST", "/logs-*/_search?pre_filter_shard_size=1", `{"query":{"bool":{"must_not":`+late+`}}}`).
			Expect(200, "_shards.skipped", "0", "hits.total.value", "2")
		n.Do("POST", "/logs-*/_search?sort=at", `{"query":{"range":{"at":{"gte":"2030-01-01"}}},"aggs":{"n":{"value_count":{"field":"at"}}}}`).
			Expect(200, "_shards.skipped", "3", "aggregations.n.value", "0")
		id := n.Must("POST", "/logs-*/_pit?keep_alive=1m", `{"index_filter":`+late+`}`).Get("id")
		n.Do("POST", "/_search", `{"pit":{"id":"`+id+`"}}`).Expect(200, "_shards.total", "1")
	})
}
