package sources

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

type hit struct {
	ID     string          `json:"_id"`
	Source json.RawMessage `json:"_source"`
}

// index is an index over HTTP, and the sources that it has accepted.
type index struct {
	*testing.T
	*nodetest.Node
	sources map[string]string
}

func (x *index) decode(method, path, body string, into any) {
	x.Helper()
	if err := json.Unmarshal([]byte(x.Must(method, path, body).Body), into); err != nil {
		x.Fatal(err)
	}
}

func (x *index) write(g generator, docs int) {
	var body strings.Builder
	var sources []string
	for range docs {
		action, source := "index", g.source()
		if g.IntN(8) == 0 {
			action, source = "delete", ""
		}
		fmt.Fprintf(&body, "{%q:{\"_id\":\"%d\"}}\n", action, g.IntN(1500))
		sources = append(sources, source)
		if source != "" {
			body.WriteString(source + "\n")
		}
	}
	var reply struct {
		Items []map[string]struct {
			hit
			Status int
		}
	}
	x.decode("POST", "/a/_bulk?refresh", body.String(), &reply)
	for i, item := range reply.Items {
		if indexed, isIndex := item["index"]; !isIndex {
			delete(x.sources, item["delete"].ID)
		} else if indexed.Status < 300 {
			x.sources[indexed.ID] = sources[i]
		}
	}
}

func (x *index) compare(how string, hits []hit) {
	x.Helper()
	if len(hits) != len(x.sources) {
		x.Fatalf("%s gives %d documents of %d", how, len(hits), len(x.sources))
	}
	for _, h := range hits {
		if string(h.Source) != x.sources[h.ID] {
			x.Fatalf("%s gives %s as\n%s\nand not as\n%s", how, h.ID, h.Source, x.sources[h.ID])
		}
	}
}

func (x *index) check(name string) {
	x.Helper()
	var got struct{ Docs []hit }
	x.decode("POST", "/"+name+"/_mget", `{"ids":["`+strings.Join(slices.Collect(maps.Keys(x.sources)), `","`)+`"]}`, &got)
	x.compare("mget", got.Docs)

	var hits []hit
	for path, body := "/"+name+"/_search?scroll=1m", `{"size":300,"sort":["_doc"]}`; ; {
		var page struct {
			ID   string `json:"_scroll_id"`
			Hits struct{ Hits []hit }
		}
		x.decode("POST", path, body, &page)
		if len(page.Hits.Hits) == 0 {
			break
		}
		hits, path, body = append(hits, page.Hits.Hits...), "/_search/scroll", fmt.Sprintf(`{"scroll":"1m","scroll_id":%q}`, page.ID)
	}
	x.compare("a scroll", hits)
}

// table returns what ES|QL reads from sources.
func (x *index) table() string {
	return x.Must("POST", "/_query", `{"query":"FROM a METADATA _id | KEEP _id, text | SORT _id | LIMIT 2000"}`).Get("values") +
		x.Must("POST", "/_query", `{"query":"FROM a METADATA _id, _source | KEEP _id, _source | SORT _id | LIMIT 50"}`).Get("values")
}

func TestSourcesComeBackOverHTTP(t *testing.T) {
	for seed, codec := range []string{"default", "best_compression"} {
		config := nodetest.Configure(t)
		x := &index{T: t, Node: nodetest.StartWith(t, config), sources: map[string]string{}}
		x.Must("PUT", "/a", `{"settings":{"number_of_replicas":0,"codec":"`+codec+`"},"mappings":`+testMapping+`}`)
		rng := rand.New(rand.NewPCG(uint64(seed), 7))
		for _, oddness := range []int{30, 0, 5} {
			x.write(generator{Rand: rng, oddness: oddness}, 700)
			before := x.table()
			x.Must("POST", "/a/_forcemerge?max_num_segments=1", "").Expect(200, "_shards.failed", "0")
			x.Must("POST", "/a/_refresh", "")
			x.check("a")
			if x.table() != before {
				t.Fatal("a merge has changed what ES|QL reads")
			}
		}
		x.write(generator{Rand: rng, oddness: 10}, 100)
		x.Stop()
		x.Node = nodetest.StartWith(t, config)
		x.Must("GET", "/_cluster/health?wait_for_status=green", "")
		x.check("a")

		x.Must("PUT", "/copy", `{"mappings":`+testMapping+`}`)
		x.Must("POST", "/_reindex?refresh", `{"source":{"index":"a"},"dest":{"index":"copy"}}`)
		x.check("copy")
		x.Must("PUT", "/a/_block/write", "")
		x.Must("POST", "/a/_split/split?wait_for_active_shards=1", `{"settings":{"index.number_of_shards":2,"number_of_replicas":0}}`)
		x.Must("GET", "/_cluster/health/split?wait_for_status=green", "")
		x.check("split")
	}
}

func TestDiskUsage(t *testing.T) {
	nodes := nodetest.StartCluster(t, 2)
	n := nodes[1]
	n.Must("PUT", "/a?wait_for_active_shards=all", `{"settings":{"number_of_shards":4},"mappings":`+testMapping+`}`)
	n.Must("PUT", "/empty", "")
	n.Do("POST", "/a/_disk_usage", "").ExpectError(400, "illegal_argument_exception", "[run_expensive_tasks] must be set to [true]")
	n.Do("POST", "/b/_disk_usage?run_expensive_tasks=true", "").ExpectError(404, "index_not_found_exception", "[b]")
	n.Do("POST", "/empty/_disk_usage?run_expensive_tasks=true", "").Expect(200, "empty.store_size", "0b", "empty.fields", "{}")

	x := &index{T: t, Node: n, sources: map[string]string{}}
	x.write(generator{Rand: rand.New(rand.NewPCG(8, 8)), oddness: 2}, 3000)
	usage := func() (size func(path string) int) {
		reply := n.Must("POST", "/a,empty/_disk_usage?run_expensive_tasks=true", "")
		reply.Expect(200, "_shards", `{"total":5,"successful":5,"failed":0}`, "a.all_fields.points", "0b")
		return func(path string) int { return must(strconv.Atoi(reply.Get("a." + path + "_in_bytes"))) }
	}
	before := usage()
	n.Must("POST", "/a/_forcemerge?max_num_segments=1", "")
	size := usage()
	if got, was := size("fields._source.stored_fields"), before("fields._source.stored_fields"); 2*got > was {
		t.Errorf("a force merge made %d bytes of the sources' %d", got, was)
	}
	n.Do("GET", "/a/_stats/store", "").Expect(200, "_all.primaries.store.size_in_bytes", strconv.Itoa(size("store_size")))
	const directories = 4 * 8000
	if rest := size("store_size") - size("all_fields.total"); rest < 0 || rest > directories {
		t.Errorf("%d bytes belong to no field", rest)
	}
	for _, path := range []string{
		"text.inverted_index.total", "text.norms", "long.doc_values", "float.stored_fields", "_id.stored_fields", "vector.knn_vectors",
	} {
		if size("fields."+path) == 0 {
			t.Errorf("%s takes nothing", path)
		}
	}
	if size("fields.long.inverted_index.total")+size("fields.text.doc_values") > 0 {
		t.Error("a field has a part that its type lacks")
	}
}
