package server_test

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestCloseAndOpen(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"settings":{"refresh_interval":-1},"aliases":{"both":{}}}`)
	n.Must("PUT", "/ab", `{"aliases":{"both":{}}}`)
	n.Must("PUT", "/a/_doc/1", `{"title":"Foxes","n":1}`)
	stemming := `{"analysis":{"analyzer":{"stems":{"type":"english"}}},"query_string.lenient":true}`
	n.Do("PUT", "/a/_settings", stemming).ExpectError(400, illegal, "for open indices")
	n.Do("POST", "/a*/_close", "").ExpectError(400, illegal, "Wildcard")
	n.Do("POST", "/a/_close", "").Expect(200, "shards_acknowledged", "true", "indices.a.closed", "true")

	for _, request := range []string{
		"GET /a/_search", "GET /both/_count", "GET /a/_doc/1", "DELETE /a/_doc/1", "POST /a/_refresh",
		"GET /a*/_search?expand_wildcards=all",
	} {
		method, path, _ := strings.Cut(request, " ")
		n.Do(method, path, "").ExpectError(400, "index_closed_exception", `"index":"a"`)
	}
	for _, path := range []string{"/a*/_search", "/b*/_search", "/both/_search?ignore_unavailable"} {
		n.Do("GET", path, "").Expect(200, "_shards.total", "1")
	}
	n.Do("GET", "/a*?expand_wildcards=closed", "").Expect(200, "a.settings.index.provided_name", "a", "ab", "")

	n.Do("PUT", "/a/_settings", `{"number_of_shards":2}`).ExpectError(400, illegal, "final")
	n.Do("PUT", "/a/_settings", `{"analysis.analyzer.bad.tokenizer":"none"}`).ExpectError(400, illegal, "none")
	n.Must("PUT", "/a/_settings", stemming)
	n.Stop()
	n = nodetest.StartWith(t, n.Config)
	n.Do("GET", "/a/_search", "").ExpectError(400, "index_closed_exception", "closed")
	n.Do("POST", "/a/_open", "").Expect(200, "shards_acknowledged", "true")
	n.Do("GET", "/a/_count", "").Expect(200, "count", "1")
	n.Do("GET", "/a/_count?q=n:word", "").Expect(200, "count", "0")
	n.Do("GET", "/a/_analyze", `{"analyzer":"stems","text":"Foxes"}`).Expect(200, "tokens.0.token", "fox")
	n.Must("PUT", "/a/_settings?reopen", `{"codec":"best_compression","merge.policy.segments_per_tier":5}`)
}

func TestEveryBlock(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a/_doc/1", `{}`)
	requests := []struct{ kind, method, path, body string }{
		{"search", "GET", "/a/_search", ""},
		{"write", "PUT", "/a/_doc/1", `{}`},
		{"show", "GET", "/a/_mapping", ""},
		{"mapping", "PUT", "/a/_mapping", `{}`},
		{"settings", "PUT", "/a/_settings", `{"refresh_interval":"2s"}`},
		{"alias", "PUT", "/a/_alias/b", ""},
	}
	check := func(block, barred string) {
		for _, r := range requests {
			if reply := n.Do(r.method, r.path, r.body); (reply.Status == 403) != strings.Contains(barred, r.kind) {
				t.Errorf("under the block %s, %v", block, reply)
			}
		}
	}
	for block, barred := range map[string]string{
		"read": "search", "write": "write", "read_only": "write mapping settings alias", "metadata": "show mapping settings alias",
	} {
		n.Do("PUT", "/a/_block/"+block, "").Expect(200, "indices.0.name", "a", "indices.0.blocked", "true")
		check(block, barred)
		n.Must("PUT", "/a/_settings", `{"index.blocks.`+block+`":null}`)
	}
	n.Must("PUT", "/_cluster/settings", `{"persistent":{"cluster.blocks.read_only":true}}`)
	check("of the cluster", "write mapping settings alias")
	n.Do("DELETE", "/a", "").ExpectError(403, "cluster_block_exception", "FORBIDDEN/6/")
	n.Must("PUT", "/_cluster/settings", `{"persistent":{"cluster.blocks.read_only":null,"cluster.blocks.read_only_allow_delete":true}}`)
	n.Do("PUT", "/c", "").ExpectError(403, "cluster_block_exception", "FORBIDDEN/13/")
	n.Must("DELETE", "/a", "")
}

func TestResizeKeepsEveryAcknowledgedWrite(t *testing.T) {
	nodes := nodetest.StartCluster(t, 3)
	n := nodes[0]
	n.Must("PUT", "/source", `{"settings":{"number_of_shards":4},"mappings":{"properties":{"kids":{"type":"nested"}}}}`)
	n.Do("PUT", "/source/_clone/early", "").ExpectError(500, "illegal_state_exception", "must block write")
	// One id has lived under many routing values, and its last home is not the last shard.
	for routing := range 12 {
		n.Must("PUT", fmt.Sprintf("/source/_doc/mover?routing=%d", routing), `{}`)
		n.Must("DELETE", fmt.Sprintf("/source/_doc/mover?routing=%d", routing), "")
	}
	n.Must("PUT", "/source/_doc/mover?routing=home", `{"kids":[{},{}]}`)

	var mu sync.Mutex
	var writers, underWay sync.WaitGroup
	acknowledged := []string{`{"_id":"mover","routing":"home"}`}
	for w, writer := range nodes {
		underWay.Add(1)
		writers.Go(func() {
			for i := 0; ; i++ {
				if i == 20 {
					underWay.Done()
				}
				id := fmt.Sprintf("%d-%d", w, i)
				if reply := writer.Do("PUT", "/source/_doc/"+id, `{"kids":[{"n":1},{"n":2}]}`); reply.Status != 201 {
					reply.ExpectError(403, "cluster_block_exception", "index write")
					return
				}
				mu.Lock()
				acknowledged = append(acknowledged, `{"_id":"`+id+`"}`)
				mu.Unlock()
			}
		})
	}
	underWay.Wait()
	n.Must("PUT", "/source/_settings", `{"blocks.write":true}`) // which waits for no write
	resizes := map[string]int{"clone": 4, "shrink": 1, "split": 8}
	for kind, shards := range resizes {
		body := fmt.Sprintf(`{"settings":{"number_of_shards":%d,"blocks.write":null},"aliases":{"as-%s":{}}}`, shards, kind)
		n.Do("POST", "/source/_"+kind+"/"+kind+"?wait_for_active_shards=all", body).Expect(200, "shards_acknowledged", "true")
	}
	writers.Wait()
	n.Must("DELETE", "/source", "")
	nodes[2].Stop()

	count := strconv.Itoa(len(acknowledged))
	for kind, shards := range resizes {
		n.Do("GET", "/as-"+kind+"/_count", `{"query":{"nested":{"path":"kids","query":{"match_all":{}}}}}`).
			Expect(200, "count", count, "_shards.successful", strconv.Itoa(shards))
		n.Do("GET", "/"+kind+"/_count", "").Expect(200, "count", count)
		if found := n.Must("GET", "/"+kind+"/_mget", `{"docs":[`+strings.Join(acknowledged, ",")+`]}`).
			Get("docs.*.found"); strings.Count(found, "true") != len(acknowledged) {
			t.Errorf("after a %s, gets found %s", kind, found)
		}
		n.Do("PUT", "/"+kind+"/_doc/0-0", `{}`).Expect(200, "_version", "2")
		n.Must("DELETE", "/"+kind+"/_doc/1-1?refresh", "")
		n.Do("GET", "/"+kind+"/_count", `{"query":{"ids":{"values":["0-0","1-1","2-2"]}}}`).Expect(200, "count", "2")
	}
}

func TestResizedCommitsCountTheirDocuments(t *testing.T) {
	n := nodetest.Start(t)
	loadNumbers(n, "source", 2, 0, 20)
	n.Must("DELETE", "/source/_doc/3", "")
	n.Must("PUT", "/source/_block/write", "")
	for kind, shards := range map[string]int{"clone": 2, "shrink": 1} {
		n.Must("POST", "/source/_"+kind+"/"+kind, fmt.Sprintf(`{"settings":{"number_of_shards":%d,"number_of_replicas":0}}`, shards))
		n.Must("GET", "/_cluster/health/"+kind+"?wait_for_status=green", "")
		n.Must("GET", "/"+kind+"/_stats?level=shards", "").Expect(200, "indices."+kind+".shards.0.0.commit.num_docs",
			n.Must("GET", "/"+kind+"/_count?preference=_shards:0", "").Get("count"))
	}
}

func TestSourceOutlastsAnUnfinishedResize(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/source", `{"settings":{"number_of_shards":4}}`)
	n.Must("PUT", "/source/_doc/1", `{}`)
	n.Must("PUT", "/source/_block/write", "")
	n.Do("PUT", "/source/_shrink/target", `{"settings":{"number_of_shards":3}}`).ExpectError(400, illegal, "multiple")
	n.Must("PUT", "/source/_shrink/target?wait_for_active_shards=0",
		`{"max_primary_shard_size":"1gb","settings":{"routing.allocation.require._name":"nowhere"}}`)
	n.Do("DELETE", "/source", "").ExpectError(400, illegal, "being copied")
	n.Do("PUT", "/source/_settings", `{"blocks.write":false}`).ExpectError(400, illegal, "being copied")
	n.Must("PUT", "/target/_settings", `{"routing.allocation.require._name":null}`)
	n.Must("GET", "/_cluster/health/target?wait_for_active_shards=1", "")
	n.Must("DELETE", "/source", "")
	n.Do("GET", "/target/_count", "").Expect(200, "count", "1", "_shards.total", "1")
	n.Do("GET", "/target/_recovery", "").Expect(200, "target.shards.0.type", "LOCAL_SHARDS")
}
