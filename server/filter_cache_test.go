package server_test

import (
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestCostlyFiltersAreCachedOnceTheyRepeat(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/i", `{"mappings":{"properties":{"k":{"type":"keyword"}}}}`)
	n.Must("POST", "/i/_bulk?refresh", series(5000, "", ndjson(`{"index":{"_id":"#"}}`, `{"k":"Key#"}`)))
	count := func(filter, want string) {
		t.Helper()
		n.Must("POST", "/i/_search", `{"query":{"bool":{"filter":`+filter+`}}}`).Expect(200, "hits.total.value", want)
	}
	expect := func(hits, held string) {
		t.Helper()
		n.Must("GET", "/i/_stats/query_cache", "").
			Expect(200, "_all.total.query_cache.hit_count", hits, "_all.total.query_cache.cache_size", held)
	}
	const costly = `{"wildcard":{"k":{"value":"k*777","case_insensitive":true}}}`
	for range 3 {
		count(`{"term":{"k":"Key1"}}`, "1")
		count(`{"script":{"script":"doc['k'].value == 'Key1'"}}`, "1")
	}
	count(costly, "5")
	expect("0", "0")
	count(costly, "5")
	count(costly, "5")
	count(`{"wildcard":{"k":{"value":"k*777"}}}`, "0")
	expect("1", "1")

	// The old segment's matches outlast a refresh, and do not outlast a delete.
	n.Must("POST", "/i/_bulk?refresh", ndjson(`{"delete":{"_id":"777"}}`, `{"index":{}}`, `{"k":"k777"}`, `{"index":{}}`, `{"k":"kk777"}`))
	count(costly, "6")
	expect("2", "2")
	n.Must("POST", "/i/_cache/clear?request", "")
	expect("2", "2")
	n.Must("POST", "/i/_cache/clear?query", "")
	n.Must("GET", "/i/_stats/query_cache", "").
		Expect(200, "_all.total.query_cache.memory_size_in_bytes", "0", "_all.total.query_cache.evictions", "2")

	// A scroll runs its query once, even one that scores.
	page := n.Must("POST", "/i/_search?scroll=1m&size=3", `{"query":{"wildcard":{"k":"K*888"}}}`)
	n.Must("POST", "/_search/scroll", `{"scroll_id":"`+page.Get("_scroll_id")+`"}`).
		Expect(200, "hits.hits.*._id", "3888,4888", "hits.hits.*._score", "1.0,1.0")
	expect("4", "2")

	n.Must("PUT", "/i/_settings", `{"index.queries.cache.enabled":false}`)
	count(`{"wildcard":{"k":"K*888"}}`, "5")
	expect("4", "2")
	n.Do("PUT", "/i/_settings", `{"index.queries.cache.enabled":"no"}`).Expect(400)
}
