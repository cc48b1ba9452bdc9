package server_test

import (
	"sync"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestAliasFiltersAndRouting(t *testing.T) {
	fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) {
		loadNumbers(n, "a", 3, 0, 10)
		n.Must("POST", "/_aliases", `{"actions":[{"add":{"index":"a","alias":"low","filter":{"range":{"n":{"lt":2}}}}},
			{"add":{"index":"a","alias":"high","filter":{"range":{"n":{"gt":8}}}}},{"add":{"index":"a","alias":"routed","routing":"r"}}]}`)
		for names, want := range map[string]string{"low": "2", "low,high": "3", "lo*": "2", "low,a": "10"} {
			n.Do("GET", "/"+names+"/_count", "").Expect(200, "count", want)
		}
		n.Do("POST", "/low/_search", `{"sort":"n","aggs":{"m":{"max":{"field":"n"}}}}`).
			Expect(200, "hits.hits.*._id", "0,1", "aggregations.m.value", "1.0")
		n.Do("POST", "/_msearch", ndjson(`{"index":"high"}`, "{}")).Expect(200, "responses.0.hits.hits.*._id", "9")
		n.Do("POST", "/low/_search", `{"sort":"n","collapse":{"field":"text.keyword","inner_hits":{"name":"i"}}}`).
			Expect(200, "hits.hits.*.inner_hits.i.hits.hits.*._id", "0,1")
		nextPage(n, n.Must("GET", "/low/_search?scroll=1m&size=1&sort=n", "").Get("_scroll_id")).
			Expect(200, "hits.hits.*._id", "1", "hits.total.value", "2")
		n.Do("GET", "/low/_explain/5?q=*", "").Expect(200, "matched", "false")
		n.Do("GET", "/low/_doc/5", "").Expect(200, "_index", "a") // as in Elasticsearch, a get passes a filter by

		n.Must("PUT", "/routed/_doc/x?refresh", "{}")
		n.Do("GET", "/routed/_doc/x", "").Expect(200, "_routing", "r")
		n.Do("GET", "/routed/_search?q=_id:x", "").Expect(200, "_shards.total", "1", "hits.total.value", "1")
		n.Do("PUT", "/routed/_doc/x?routing=other", "{}").ExpectError(400, illegal, "has index routing")
		n.Do("GET", "/_cat/aliases?format=json&s=alias", "").Expect(200, "*.alias", "high,low,routed", "*.filter", "*,*,-")
		n.Do("PUT", "/a/_alias/bad", `{"filter":{"term":{"n":"x"}}}`).ExpectError(400, illegal, "failed to parse filter")
	})
}

func TestWriteIndex(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"aliases":{"w":{}}}`)
	n.Do("POST", "/w/_doc", "{}").Expect(201, "_index", "a")
	n.Must("PUT", "/%3Cb-%7B2024%7C%7C+1y%7Byyyy%7D%7D%3E", `{"aliases":{"w":{}}}`)
	n.Do("POST", "/w/_doc", "{}").ExpectError(400, illegal, "no write index")
	n.Must("PUT", "/b-2025/_alias/w", `{"is_write_index":true}`)
	n.Do("POST", "/w/_bulk", ndjson(`{"index":{}}`, "{}", `{"index":{"_index":"<c-{2020{yyyy}}>"}}`, "{}")).
		Expect(200, "items.*.index._index", "b-2025,c-2020")
	n.Do("POST", "/_aliases", `{"actions":[{"add":{"index":"a","alias":"new"}},{"add":{"index":"a","alias":"w","is_write_index":true}}]}`).
		ExpectError(400, illegal, "more than one write index")
	n.Do("HEAD", "/_alias/new", "").Expect(404)
	n.Do("PUT", "/w", "").ExpectError(400, "invalid_index_name_exception", "already exists as alias")
	n.Do("DELETE", "/w", "").ExpectError(400, illegal, "matches an alias")
	n.Must("DELETE", "/b-2025", "")
	n.Do("GET", "/_alias/w", "").Expect(200, "a.aliases", `{"w":{}}`, "b-2025", "")
}

func TestAliasSwapIsAtomic(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a/_doc/1?refresh", "{}")
	n.Must("PUT", "/b/_doc/1?refresh", "{}")
	n.Must("PUT", "/a/_alias/live", "")
	var swapping sync.WaitGroup
	swapping.Go(func() {
		for i, names := 0, []string{"a", "b"}; i < 20; i++ {
			n.Do("POST", "/_aliases", `{"actions":[{"remove":{"index":"`+names[i%2]+`","alias":"live"}},{"add":{"index":"`+
				names[1-i%2]+`","alias":"live"}}]}`).Expect(200)
		}
	})
	for range 200 {
		n.Do("GET", "/live/_count", "").Expect(200, "count", "1")
	}
	swapping.Wait()
}
