package server_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/server"
	"github.com/taut-search/taut/server/nodetest"
)

// The index "mixed" holds visible and hidden documents, and "plain" only the visible ones.
// A restricted user must get from "mixed" the very answers that "plain" gives. Scores are
// boolean here, since BM25 takes its statistics from the whole shard.
const restrictedIndex = `{"settings":{"number_of_shards":%d,"number_of_replicas":0,"refresh_interval":-1,
	"similarity":{"default":{"type":"boolean"}}},"mappings":{"properties":{
	"secret":{"type":"boolean"},"text":{"type":"text"},"tag":{"type":"keyword"},"n":{"type":"long"},"at":{"type":"date"},"ip":{"type":"ip"},
	"only_hidden":{"type":"keyword"},"name":{"type":"completion"},"rule":{"type":"percolator"},
	"v":{"type":"dense_vector","dims":1,"similarity":"l2_norm"},
	"parts":{"type":"nested","properties":{"tag":{"type":"keyword"}}},"family":{"type":"join","relations":{"parent":"child"}}}}}`

// Ids that start with "h" are hidden. An empty row is a refresh, which ends a segment.
var restrictedDocs = []struct{ id, routing, source string }{
	{"h1", "h1", `"text":"quick foxes hoard plutonium plutonium","tag":"plutonium","n":-666,"at":"2001-01-01","ip":"10.6.6.6",
		"v":[1],"only_hidden":"x","name":"plutonium","parts":[{"tag":"plutonium"},{"tag":"bolt"}],"family":"parent"`},
	{"v1", "v1", `"text":"quick fox plumber","tag":"plum","n":1,"at":"2024-01-01","ip":"10.0.0.1",
		"v":[2],"name":"plum","parts":[{"tag":"bolt"},{"tag":"nut"}],"family":"parent"`},
	{"h2", "v1", `"text":"plutonium fox plug","tag":"plum","n":666,"family":{"name":"child","parent":"v1"}`},
	{"v2", "h1", `"text":"lazy fox","tag":"pear","n":2,"family":{"name":"child","parent":"h1"}`},
	{},
	{"v3", "v3", `"text":"quick dog plumber","tag":"plum","n":3,"rule":{"match":{"text":"fox"}},"family":"parent"`},
	{"h3", "h3", `"text":"quick plutonium","tag":"plutonium","n":667,"rule":{"match":{"text":"fox"}}`},
	{"v4", "v3", `"text":"lazy dog","tag":"pear","n":4,"family":{"name":"child","parent":"v3"}`},
	{},
	{"h4", "h4", `"text":"plutonium fox","tag":"aaa","n":668,"v":[1]`},
	{},
}

// probe reads an index, and returns what it learned.
type probe func(c nodetest.Client, index string) string

// ask returns a probe of one request, in which $ stands for the index.
func ask(method, path, body string) probe {
	return func(c nodetest.Client, index string) string {
		contentType := "application/json"
		if strings.HasSuffix(body, "\n") {
			contentType = "application/x-ndjson"
		}
		reply := c.Do(method, strings.ReplaceAll(path, "$", index), strings.ReplaceAll(body, "$", index), "Content-Type", contentType)
		return fmt.Sprint(reply.Status, " ", reply.Body)
	}
}

func searches(bodies ...string) (probes []probe) {
	for _, body := range bodies {
		probes = append(probes, ask("POST", "/$/_search", body))
	}
	return probes
}

func queries(all ...string) (probes []probe) {
	for _, q := range all {
		probes = append(probes, searches(`{"query":`+q+`}`)...)
	}
	return probes
}

// aggregations are searches of size 0, which go through the request cache.
func aggregations(all ...string) (probes []probe) {
	for _, a := range all {
		probes = append(probes, searches(`{"size":0,"track_total_hits":false,"aggs":{"a":`+a+`}}`)...)
	}
	return probes
}

// telling is a script that fails on a hidden document, with its value in the error.
const telling = `if (!doc.secret.empty && doc.secret.value) { throw new IllegalArgumentException(doc.tag.value) }`

var searchProbes = slices.Concat(
	searches(`{}`, `{"size":0}`, `{"sort":"n","size":2}`, `{"sort":{"n":"desc"},"search_after":[1000],"size":1}`, `{"terminate_after":1,"size":1}`,
		`{"collapse":{"field":"tag","inner_hits":{"name":"all"}},"sort":"n"}`,
		`{"query":{"match":{"text":"fox"}},"explain":true,"highlight":{"fields":{"text":{}}},"fields":["*"]}`,
		`{"rescore":{"query":{"rescore_query":{"match":{"text":"plutonium"}}}}}`,
		`{"sort":{"_script":{"type":"number","script":"`+telling+` return 1"}}}`,
		`{"runtime_mappings":{"r":{"type":"long","script":"`+telling+` emit(1)"}},"query":{"term":{"r":1}},"sort":"r"}`,
		`{"suggest":{"s":{"text":"plutonius foxed","term":{"field":"text"}}}}`,
		`{"suggest":{"s":{"text":"quack","term":{"field":"text"}}}}`,
		`{"suggest":{"s":{"text":"quack plutonius","phrase":{"field":"text","max_errors":2}}}}`,
		`{"suggest":{"s":{"prefix":"plu","completion":{"field":"name"}}}}`),
	queries(`{"ids":{"values":["h1","v1"]}}`, `{"range":{"n":{"gt":2}}}`, `{"exists":{"field":"only_hidden"}}`,
		`{"bool":{"must_not":{"term":{"tag":"pear"}}}}`,
		`{"match_phrase_prefix":{"text":{"query":"plu","max_expansions":1}}}`, `{"fuzzy":{"text":{"value":"foxes","max_expansions":1}}}`,
		`{"nested":{"path":"parts","query":{"term":{"parts.tag":"bolt"}},"inner_hits":{}}}`,
		`{"knn":{"field":"v","query_vector":[1],"k":1}}`,
		`{"has_child":{"type":"child","query":{"match_all":{}},"inner_hits":{}}}`,
		`{"has_parent":{"parent_type":"parent","query":{"match_all":{}},"inner_hits":{}}}`,
		`{"terms":{"tag":{"index":"$","id":"h2","routing":"v1","path":"tag"}}}`,
		`{"more_like_this":{"fields":["text"],"like":[{"_id":"h1"}],"min_term_freq":1,"min_doc_freq":1}}`,
		`{"more_like_this":{"fields":["text"],"like":"fox dog","min_term_freq":1,"min_doc_freq":1,"max_doc_freq":2}}`,
		`{"percolate":{"field":"rule","document":{"text":"fox"}}}`, `{"percolate":{"field":"rule","index":"$","id":"h4"}}`,
		`{"script":{"script":"`+telling+` return true"}}`,
		`{"script_score":{"query":{"match_all":{}},"script":{"source":"`+telling+` return 1"}}}`,
		`{"function_score":{"field_value_factor":{"field":"n","missing":1}}}`,
		`{"terms_set":{"tag":{"terms":["plum"],"minimum_should_match_script":{"source":"`+telling+` return 1"}}}}`),
	aggregations(`{"terms":{"field":"tag"}}`, `{"min":{"field":"n"}}`, `{"max":{"field":"n"}}`, `{"cardinality":{"field":"tag"}}`,
		`{"auto_date_histogram":{"field":"at"}}`, `{"histogram":{"field":"n","interval":500}}`, `{"rare_terms":{"field":"tag"}}`,
		`{"composite":{"size":1,"sources":[{"t":{"terms":{"field":"tag"}}}]}}`, `{"top_hits":{"sort":"n"}}`,
		`{"global":{},"aggs":{"t":{"terms":{"field":"tag"}}}}`, `{"sum":{"script":"`+telling+` return 1"}}`,
		`{"filter":{"match_none":{}},"aggs":{"t":{"terms":{"field":"tag","min_doc_count":0}}}}`,
		`{"filter":{"match_none":{}},"aggs":{"t":{"terms":{"field":"n","min_doc_count":0}}}}`,
		`{"filter":{"match_none":{}},"aggs":{"t":{"terms":{"field":"parts.tag","min_doc_count":0}}}}`,
		`{"filter":{"ids":{"values":["v1"]}},"aggs":{"s":{"significant_terms":{"field":"tag","min_doc_count":1}}}}`,
		`{"filter":{"ids":{"values":["v1"]}},"aggs":{"s":{"significant_text":{"field":"text","min_doc_count":1}}}}`,
		`{"nested":{"path":"parts"},"aggs":{"t":{"terms":{"field":"parts.tag"},"aggs":{"r":{"reverse_nested":{}}}}}}`,
		`{"children":{"type":"child"}}`, `{"parent":{"type":"child"}}`),
	[]probe{ask("POST", "/$/_search?search_type=dfs_query_then_fetch&q=text:fox", ""), profileCounts})

func profileCounts(c nodetest.Client, index string) string {
	reply := c.Must("POST", "/"+index+"/_search", `{"profile":true,"query":{"match":{"text":"fox plutonium"}}}`)
	return reply.Get("profile.shards.*.searches.0.query.0.breakdown.match_count") + " " +
		reply.Get("profile.shards.*.searches.0.query.0.children.*.breakdown.match_count")
}

func scrollThrough(c nodetest.Client, index string) (ids string) {
	page := c.Must("POST", "/"+index+"/_search?scroll=1m&size=1&sort=n", "")
	for page.Get("hits.hits.0._id") != "" {
		ids += page.Get("hits.hits.0._id")
		page = c.Must("POST", "/_search/scroll", `{"scroll_id":"`+page.Get("_scroll_id")+`"}`)
	}
	return ids
}

func pageThrough(statement string) probe {
	return func(c nodetest.Client, index string) string {
		return strings.Join(sqlRows(c, strings.ReplaceAll(statement, "$", index), `"fetch_size":1,"field_multi_value_leniency":true`), " ")
	}
}

func searchPointInTime(c nodetest.Client, index string) string {
	id := c.Must("POST", "/"+index+"/_pit?keep_alive=1m", "").Get("id")
	return c.Must("POST", "/_search", `{"pit":{"id":"`+id+`"},"sort":"n"}`).Get("hits.hits.*._source")
}

func getAsyncSearch(c nodetest.Client, index string) string {
	id := c.Must("POST", "/"+index+"/_async_search?keep_on_completion&wait_for_completion_timeout=1m", "").Get("id")
	return c.Must("GET", "/_async_search/"+id, "").Get("response.hits")
}

// tableProbes ask in ES|QL.
func tableProbes(suffix string) (probes []probe) {
	for _, query := range []string{
		`FROM $ METADATA _id | SORT _id | KEEP _id, text, tag, only_hidden`,
		`FROM $ | STATS COUNT(*), MAX(n), MIN(at), COUNT_DISTINCT(tag)`,
		`FROM $ | STATS c = COUNT(*) BY t = TO_UPPER(tag) | SORT t`,
		`FROM $ | WHERE tag LIKE \"plu*\" | DISSECT text \"%{first} %{}\" | SORT n | KEEP first`,
		`FROM $ | WHERE MATCH(text, \"fox plutonium\") OR QSTR(\"only_hidden:x\") | SORT n | KEEP n`,
		`ROW tag = [\"plum\", \"plutonium\"] | MV_EXPAND tag | LOOKUP JOIN $_lookup ON tag | SORT n | KEEP tag, n`,
		`FROM plain | LOOKUP JOIN $_lookup ON tag | STATS c = COUNT(*), s = SUM(n) BY tag | SORT tag`,
	} {
		probes = append(probes, ask("POST", "/_query"+suffix+"?filter_path=values,error", `{"query":"`+query+`"}`))
	}
	return probes
}

func keptQuery(method, suffix string) probe {
	return func(c nodetest.Client, index string) string {
		id := c.Must("POST", "/_query/async",
			`{"query":"FROM `+index+` | STATS SUM(n)","keep_on_completion":true,"wait_for_completion_timeout":"1m"}`).Get("id")
		return c.Must(method, "/_query/async/"+id+suffix, "").Get("values")
	}
}

func reindexAll(c nodetest.Client, index string) string {
	c.Do("DELETE", "/"+index+"-copy", "")
	c.Must("POST", "/_reindex?refresh", `{"source":{"index":"`+index+`","_source":["n"]},"dest":{"index":"`+index+`-copy"}}`)
	defer c.Must("DELETE", "/"+index+"-copy", "")
	return c.Must("GET", "/"+index+"-copy/_search?sort=n", "").Get("hits.hits.*._id")
}

// afterWriting returns a probe that first writes the document "new", which no refresh has seen.
// "plain" never holds a hidden document.
func afterWriting(secret bool, then probe) probe {
	return func(c nodetest.Client, index string) string {
		if index == "mixed" || !secret {
			c.Must("PUT", "/"+index+"/_doc/new", fmt.Sprintf(`{"secret":%t,"text":"fresh"}`, secret))
		}
		return then(c, index)
	}
}

// inTurn joins probes, for one whose answer is the same with and without a restriction.
func inTurn(probes ...probe) probe {
	return func(c nodetest.Client, index string) (answers string) {
		for _, p := range probes {
			answers += p(c, index)
		}
		return answers
	}
}

// readRoute says how a row of the route table is checked.
type readRoute struct {
	reads  []probe
	writes []probe // each gets fresh indices
	exempt string  // why the route cannot show a document
}

// readRoutes has an entry for each route that may read documents, under its first path.
var readRoutes = map[string]readRoute{
	"/_search":          {reads: searchProbes},
	"/_count":           {reads: []probe{ask("GET", "/$/_count", ""), ask("GET", "/$/_count?q=text:plutonium", "")}},
	"/_cat/count":       {reads: []probe{ask("GET", "/_cat/count/$?h=count", "")}},
	"/_msearch":         {reads: []probe{ask("POST", "/$/_msearch", "{}\n{}\n")}},
	"/_search/template": {reads: []probe{ask("POST", "/$/_search/template", `{"source":{"size":"{{n}}"},"params":{"n":9}}`)}},
	"/_msearch/template": {
		reads: []probe{ask("POST", "/$/_msearch/template", "{}\n"+`{"source":{"size":9}}`+"\n")},
	},
	"/_sql": {reads: []probe{
		pageThrough(`SELECT n, tag, SCORE() FROM "$" WHERE MATCH(text, 'plutonium fox') ORDER BY n`),
		pageThrough(`SELECT tag, COUNT(*), MAX(n) FROM "$" GROUP BY tag`),
	}},
	"/_sql/translate":         {exempt: "it reads mappings, and no document"},
	"/_search/scroll":         {reads: []probe{scrollThrough}},
	"/{index}/_pit":           {reads: []probe{searchPointInTime}},
	"/_query":                 {reads: tableProbes("")},
	"/_query/async":           {reads: tableProbes("/async")},
	"/_query/async/{id}":      {reads: []probe{keptQuery("GET", "")}},
	"/_query/async/{id}/stop": {reads: []probe{keptQuery("POST", "/stop")}},
	"/_async_search":          {reads: []probe{getAsyncSearch}},
	"/_async_search/{id}":     {reads: []probe{getAsyncSearch}},
	"/{index}/_explain/{id}":  {reads: []probe{ask("GET", "/$/_explain/h1?q=text:quick&_source=true", "")}},
	"/_validate/query": {reads: []probe{ask("POST", "/$/_validate/query?rewrite&all_shards",
		`{"query":{"more_like_this":{"fields":["text"],"like":"plutonium fox","min_term_freq":1,"min_doc_freq":1}}}`)}},
	"/_rank_eval": {reads: []probe{ask("POST", "/$/_rank_eval",
		`{"requests":[{"id":"a","request":{},"ratings":[{"_index":"$","_id":"h1","rating":1}]}],"metric":{"precision":{}}}`)}},
	"/_field_caps": {reads: []probe{ask("GET", "/$/_field_caps?fields=only_hidden,tag&include_empty_fields=false", "")}},
	"/{index}/_knn_search": {
		reads: []probe{ask("POST", "/$/_knn_search", `{"knn":{"field":"v","query_vector":[1],"k":1,"num_candidates":1}}`)},
	},
	"/{index}/_mvt/{field}/{zoom}/{x}/{y}": {
		reads: []probe{func(c nodetest.Client, index string) string {
			const body = `{"runtime_mappings":{"at":{"type":"geo_point","script":"emit(1, 2)"}},"fields":["tag"],"sort":"tag"}`
			return fmt.Sprint(readTile(c.Must("POST", "/"+index+"/_mvt/at/0/0/0", body)))
		}},
	},
	"/{index}/_terms_enum": {
		reads: []probe{ask("POST", "/$/_terms_enum", `{"field":"tag"}`), ask("POST", "/$/_terms_enum", `{"field":"ip"}`)},
	},
	"/{index}/_termvectors": {
		reads: []probe{
			ask("GET", "/$/_termvectors/h1?fields=text", ""), ask("GET", "/$/_termvectors/v1?fields=text&term_statistics", ""),
			ask("POST", "/$/_termvectors?routing=h1", `{"doc":{"text":"plutonium"},"term_statistics":true,"field_statistics":false}`),
		},
		writes: []probe{afterWriting(true, ask("GET", "/$/_termvectors/new?fields=text", ""))},
	},
	"/_mtermvectors": {reads: []probe{ask("GET", "/$/_mtermvectors?ids=h1,v1&fields=text", "")}},
	"/{index}/_doc/{id}": {
		reads: []probe{
			ask("GET", "/$/_doc/h1", ""), ask("HEAD", "/$/_doc/h1", ""), ask("GET", "/$/_doc/h1?version=9", ""),
			ask("GET", "/$/_doc/h1?realtime=false", ""), ask("GET", "/$/_doc/h1?refresh", ""),
		},
		writes: []probe{
			afterWriting(true, ask("GET", "/$/_doc/new", "")),
			inTurn(ask("GET", "/$/_doc/h1", ""), afterWriting(false, ask("GET", "/$/_doc/new", ""))),
		},
	},
	"/{index}/_source/{id}": {reads: []probe{ask("GET", "/$/_source/h1", "")}},
	"/_mget":                {reads: []probe{ask("POST", "/$/_mget", `{"ids":["h1","v1","h3"]}`)}},
	"/{index}/_update/{id}": {writes: []probe{
		ask("POST", "/$/_update/h1?_source=true", `{"doc":{}}`),
		ask("POST", "/$/_update/h1", `{"script":"throw new IllegalArgumentException(ctx._source.tag)"}`),
		afterWriting(true, ask("POST", "/$/_update/new?_source=true", `{"doc":{}}`)),
	}},
	"/_bulk": {writes: []probe{ask("POST", "/$/_bulk?_source=true",
		`{"update":{"_id":"h1"}}`+"\n"+`{"doc":{}}`+"\n"+`{"update":{"_id":"v1"}}`+"\n"+`{"doc":{"n":5}}`+"\n")}},
	"/_reindex":                 {reads: []probe{reindexAll}},
	"/{index}/_update_by_query": {writes: []probe{ask("POST", "/$/_update_by_query", "")}},
	"/{index}/_delete_by_query": {writes: []probe{ask("POST", "/$/_delete_by_query", `{"query":{"match":{"text":"fox"}}}`)}},

	"/_async_search/status/{id}":  {exempt: "it shows only counts of shards"},
	"/_render/template":           {exempt: "it opens no shard"},
	"/_resolve/index/{index}":     {exempt: "it opens no shard"},
	"/_resolve/cluster":           {exempt: "it opens no shard"},
	"/_scripts/painless/_execute": {exempt: "it runs on the document in its body"},
}

// incidental matches the parts of an answer that differ between any two indices or runs.
var incidental = regexp.MustCompile(`"(took|_seq_no|_node|node|index_uuid)":("[^"]*"|\d+)|\b(mixed|plain)\b| in \d+\)`)

// restrictedCluster is two nodes, on which the user "restricted" sees no secret document.
type restrictedCluster struct {
	nodes  []*nodetest.Node
	filter atomic.Value // string
}

func startRestricted(t *testing.T) *restrictedCluster {
	c := new(restrictedCluster)
	c.filter.Store(`{"bool":{"must_not":{"term":{"secret":true}}}}`)
	var filter cluster.ReadFilter = func(user, _ string) []byte {
		if user != "restricted" {
			return nil
		}
		return []byte(c.filter.Load().(string))
	}
	pairs := slices.Concat(nodetest.Secured, []string{configWithKey(t)})
	for _, name := range []string{"n1", "n2"} {
		config := nodetest.Configure(t, append(pairs, "node.name="+name)...)
		config.ReadFilter = filter
		n := nodetest.StartWith(t, config)
		n.Must("GET", "/_cluster/health", "")
		c.nodes = append(c.nodes, n)
		pairs = append(pairs, "discovery.seed_hosts="+n.Cluster.Self.Address)
	}
	c.nodes[0].Must("GET", "/_cluster/health?wait_for_nodes=2", "")
	for _, user := range []string{"restricted", "unrestricted"} {
		addUser(c.nodes[0], user, onIndices(`"*"`, `"all"`))
	}
	return c
}

// load makes an index anew.
func (c *restrictedCluster) load(index string, shards int) {
	n := c.nodes[0]
	n.Do("DELETE", "/"+index, "")
	n.Must("PUT", "/"+index, fmt.Sprintf(restrictedIndex, shards))
	n.Must("GET", "/_cluster/health?wait_for_status=green&wait_for_no_relocating_shards", "")
	for _, doc := range restrictedDocs {
		secret := strings.HasPrefix(doc.id, "h")
		if doc.id == "" {
			n.Must("POST", "/"+index+"/_refresh", "")
		} else if index == "mixed" || !secret {
			n.Must("PUT", "/"+index+"/_doc/"+doc.id+"?routing="+doc.routing, fmt.Sprintf(`{"secret":%t,%s}`, secret, doc.source))
		}
	}
}

// loadLookup copies an index into a lookup index.
func (c *restrictedCluster) loadLookup(index string) {
	n := c.nodes[0]
	n.Do("DELETE", "/"+index+"_lookup", "")
	n.Must("PUT", "/"+index+"_lookup", `{"settings":{"mode":"lookup","number_of_replicas":0,"auto_expand_replicas":false},
		"mappings":{"properties":{"tag":{"type":"keyword"}}}}`)
	n.Must("POST", "/_reindex?refresh",
		`{"source":{"index":"`+index+`","_source":["secret","tag","n"]},"dest":{"index":"`+index+`_lookup","routing":"discard"}}`)
}

// check runs a probe through one node. The unrestricted user goes first, and so fills the caches.
func (c *restrictedCluster) check(t *testing.T, n *nodetest.Node, p probe, prepare func(index string)) {
	answer := func(user, index string) string {
		prepare(index)
		return incidental.ReplaceAllString(p(n.As(user, nodetest.Password), index), "")
	}
	everything, got, want := answer("unrestricted", "mixed"), answer("restricted", "mixed"), answer("unrestricted", "plain")
	if got != want {
		t.Errorf("a hidden document shows:\n got %s\nwant %s", got, want)
	}
	if everything == want {
		t.Errorf("the probe cannot tell whether documents are hidden: %s", want)
	}
}

func TestHiddenDocumentsAreInvisibleToEveryRead(t *testing.T) {
	var paths []string
	for _, r := range server.Routes() {
		if r.Needs&(access.Read|access.Discover) == 0 && r.Needs&access.Update != access.Update {
			continue
		}
		path := strings.Fields(r.Paths)[0]
		if entry := readRoutes[path]; len(entry.reads)+len(entry.writes) == 0 && entry.exempt == "" {
			t.Errorf("%s %s may read documents: add a probe to readRoutes", r.Methods, path)
		}
		paths = append(paths, path)
	}
	if len(paths) != len(readRoutes) {
		t.Errorf("readRoutes has %d entries for the %d routes %v", len(readRoutes), len(paths), paths)
	}

	// One shard takes the shortest path on its own node, and is remote from the other. Two need every phase.
	c := startRestricted(t)
	for shards := 1; shards <= 2; shards++ {
		c.load("mixed", shards)
		c.load("plain", shards)
		c.loadLookup("mixed")
		c.loadLookup("plain")
		for _, path := range paths {
			for i, p := range readRoutes[path].reads {
				t.Run(fmt.Sprintf("%d shards%s/%d", shards, path, i), func(t *testing.T) {
					for _, n := range c.nodes {
						c.check(t, n, p, func(string) {})
					}
				})
			}
		}
	}
	for _, path := range paths {
		for i, p := range readRoutes[path].writes {
			t.Run(fmt.Sprintf("writing%s/%d", path, i), func(t *testing.T) {
				for _, n := range c.nodes {
					c.check(t, n, p, func(index string) { c.load(index, 1) })
				}
			})
		}
	}
}

func TestARestrictionFollowsChanges(t *testing.T) {
	c := startRestricted(t)
	c.load("mixed", 1)
	admin, user := c.nodes[0], c.nodes[1].As("restricted", nodetest.Password)

	// A get goes by the last write, although no refresh has seen it.
	admin.Must("PUT", "/mixed/_doc/v1", `{"secret":true}`)
	user.Do("GET", "/mixed/_doc/v1", "").Expect(404)
	admin.Must("PUT", "/mixed/_doc/h1", `{"secret":false,"n":7}`)
	user.Do("GET", "/mixed/_doc/h1", "").Expect(200, "_source.n", "7")

	// Whether a shard is skipped says nothing of hidden dates.
	admin.Must("PUT", "/mixed/_doc/h5?refresh", `{"secret":true,"at":"1990-01-01"}`)
	for _, year := range []string{"1980", "1995"} {
		user.Do("POST", "/mixed/_field_caps?fields=n", `{"index_filter":{"range":{"at":{"lt":"`+year+`-01-01"}}}}`).
			Expect(200, "indices.*", "mixed")
	}

	// A new filter reaches neither cached results nor readers that were opened under the old one.
	scroll := user.Must("GET", "/mixed/_search?scroll=1m&size=1", "").Get("_scroll_id")
	pit := user.Must("POST", "/mixed/_pit?keep_alive=1m", "").Get("id")
	rows := user.Must("POST", "/_sql", sqlBody("SELECT n FROM mixed", `"fetch_size":1`)).Get("cursor")
	groups := user.Must("POST", "/_sql", sqlBody("SELECT n FROM mixed GROUP BY n", `"fetch_size":1`)).Get("cursor")
	user.Do("GET", "/mixed/_search?size=0", "").Expect(200, "hits.total.value", "4")
	c.filter.Store(`{"term":{"tag":"pear"}}`)
	user.Do("GET", "/mixed/_search?size=0", "").Expect(200, "hits.total.value", "2")
	user.Do("POST", "/_search/scroll", `{"scroll_id":"`+scroll+`"}`).Expect(404)
	user.Do("POST", "/_search", `{"pit":{"id":"`+pit+`"}}`).Expect(404)
	user.Do("POST", "/_sql", cursorBody(rows)).Expect(404)
	user.Do("POST", "/_sql", cursorBody(groups)).Expect(404)

	// A filter that cannot be run shows nothing.
	for _, broken := range []string{`{"nope":{}}`, ``, `{"script":{"script":"throw new IllegalArgumentException('plutonium')"}}`} {
		c.filter.Store(broken)
		for _, path := range []string{"/mixed/_search", "/mixed/_doc/v3"} {
			if reply := user.Do("GET", path, ""); reply.Status != 400 || strings.Contains(reply.Body, "plutonium") {
				t.Errorf("with the filter %q: %v", broken, reply)
			}
		}
	}
}
