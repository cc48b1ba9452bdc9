package migrate

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/server/nodetest"
)

// pair is two nodes, and what a migration between them needs.
type pair struct {
	*testing.T
	from, to       *nodetest.Node
	source, target *client.Client
	options        Options
}

func newPair(t *testing.T, sourceSettings ...string) *pair {
	p := &pair{T: t, from: nodetest.Start(t, sourceSettings...), to: nodetest.Start(t)}
	p.source, p.target, p.options.State = readOnly(t, p.from), through(t, p.to, nil), filepath.Join(t.TempDir(), "state.json")
	return p
}

func (p *pair) succeeds(mentions ...string) {
	p.Helper()
	run(p.T, p.source, p.target, p.options, false, mentions...)
}

func (p *pair) fails(mentions ...string) {
	p.Helper()
	run(p.T, p.source, p.target, p.options, true, mentions...)
}

func (p *pair) agree(paths ...string) {
	p.Helper()
	for _, path := range paths {
		if want, got := p.from.Must("GET", path, "").Body, p.to.Do("GET", path, "").Body; got != want {
			p.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}

const allDocuments = "/_search?size=1000&sort=n&version&filter_path=hits.hits._id,hits.hits._routing,hits.hits._version,hits.hits._source"

func TestUnrefreshedWritesArrive(t *testing.T) {
	p := newPair(t)
	p.from.Must("PUT", "/a", `{"settings":{"refresh_interval":-1}}`)
	fill(p.from, "a", 10)
	p.from.Must("PUT", "/a/_doc/late", `{"n":-1}`)
	allowed := p.source
	p.source = through(t, p.from, func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/a/_refresh" {
			w.WriteHeader(http.StatusForbidden)
		}
		return r.URL.Path == "/a/_refresh"
	})
	p.fails("may not refresh it")
	p.from.Must("POST", "/a/_refresh", "")
	p.succeeds("11 documents in 1 indices, all verified")
	p.from.Must("DELETE", "/a/_doc/late", "")
	p.source = allowed
	p.succeeds("10 documents in 1 indices, all verified")
}

func TestASecondRunCatchesUp(t *testing.T) {
	p := newPair(t)
	p.from.Must("PUT", "/_ingest/pipeline/bump", `{"processors":[{"script":{"source":"ctx.n += 1000"}}]}`)
	p.from.Must("PUT", "/a", `{"settings":{"number_of_shards":3,"final_pipeline":"bump","gc_deletes":"0s"},"aliases":{"old":{}}}`)
	p.options.SkipSettings = []string{"index.gc_deletes"}
	fill(p.from, "a", 50)
	p.from.Must("PUT", "/a/_doc/again?version=9&version_type=external", `{"n":-1}`)
	p.from.Must("PUT", "/a/_settings", `{"blocks.read_only":true}`)
	p.succeeds()

	p.from.Must("PUT", "/a/_settings", `{"blocks.read_only":null}`)
	p.from.Must("PUT", "/a/_mapping", `{"properties":{"code":{"type":"keyword"}}}`)
	p.from.Must("PUT", "/a/_doc/1?routing=r1", `{"n":-2,"code":"A b"}`)
	p.from.Must("PUT", "/a/_doc/new", `{"n":-3}`)
	for n := 2; n < 9; n++ { // some of them move to another shard, and some stay
		p.from.Must("DELETE", fmt.Sprintf("/a/_doc/%d?routing=r%d", n, n%7), "")
		p.from.Must("PUT", fmt.Sprintf("/a/_doc/%d?routing=moved", n), fmt.Sprintf(`{"n":%d}`, n))
	}
	p.from.Must("DELETE", "/a/_doc/10?routing=r3", "")
	p.from.Must("DELETE", "/a/_doc/again", "")
	p.from.Must("PUT", "/a/_doc/again?version=2&version_type=external", `{"n":-4}`)
	p.from.Must("POST", "/_aliases", `{"actions":[{"remove":{"index":"a","alias":"old"}},{"add":{"index":"a","alias":"new"}}]}`)
	p.from.Must("PUT", "/a/_settings", `{"max_result_window":5000,"blocks.write":true}`)
	p.from.Must("PUT", "/_ingest/pipeline/bump", `{"processors":[]}`)
	p.succeeds("catching up", "51 documents in 1 indices, all verified")
	p.agree("/a"+allDocuments, "/a/_mapping", "/a/_alias", "/a/_settings/index.blocks.*,index.max_*,index.final_*",
		"/_ingest/pipeline/bump")
	p.to.Do("GET", "/a/_settings", "").Expect(200, "a.settings.index.gc_deletes", "")
}

func TestWritesToTheCopyAreNeverLost(t *testing.T) {
	p := newPair(t)
	fill(p.from, "a", 5)
	p.succeeds()
	p.to.Must("PUT", "/a/_doc/own", `{"n":-1}`)
	p.succeeds("were left alone: 1")
	p.from.Must("PUT", "/a/_doc/late", `{"n":-2}`)
	p.fails("others have written to the copy")

	// A state file without sequence numbers, as the first release wrote it, and then that of an interrupted run.
	uuidOn := func(n *nodetest.Node) string { return n.Must("GET", "/a", "").Get("a.settings.index.uuid") }
	for _, verified := range []bool{true, false} {
		const format = `{"indices":{"a":{"source_uuid":%q,"target_uuid":%q,"next_seq_no":[5],"documents":5,"verified":%t,"done":true}}}`
		if err := os.WriteFile(p.options.State, fmt.Appendf(nil, format, uuidOn(p.from), uuidOn(p.to), verified), 0o600); err != nil {
			t.Fatal(err)
		}
		p.fails("--overwrite")
		p.fails("--overwrite")
		p.to.Must("GET", "/a/_doc/own", "")
	}
	p.options.Overwrite = true
	p.succeeds("6 documents in 1 indices, all verified")
	p.agree("/a" + allDocuments)
}

func TestAWriteDuringTheRunIsNoticed(t *testing.T) {
	p := newPair(t)
	p.from.Must("PUT", "/a", `{"settings":{"refresh_interval":-1}}`)
	fill(p.from, "a", 5)
	quiet := p.target
	p.target = through(t, p.to, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/a/_mget" {
			p.from.Do("DELETE", "/a/_doc/1?routing=r1", "")
		}
		return false
	})
	p.fails("written to while it was copied")
	p.target = quiet
	p.succeeds("4 documents in 1 indices, all verified")
}

func TestDataStreamsCatchUp(t *testing.T) {
	p := newPair(t)
	p.from.Must("PUT", "/_index_template/events", `{"index_patterns":["events"],"data_stream":{}}`)
	add := func(n int) {
		p.from.Must("POST", "/events/_doc?refresh", fmt.Sprintf(`{"@timestamp":1,"n":%d}`, n))
	}
	add(1)
	add(2)
	// The data stream is older than these parts of its template.
	p.from.Must("PUT", "/_index_template/events", `{"index_patterns":["events"],"data_stream":{},
		"template":{"aliases":{"later":{}},"lifecycle":{"data_retention":"1d"}}}`)
	agree := func() {
		t.Helper()
		p.agree("/events"+allDocuments, "/_data_stream/events?filter_path=**.index_name,**.lifecycle", "/events/_alias")
	}
	p.succeeds()
	agree()

	add(3)
	p.from.Must("POST", "/events/_delete_by_query?refresh&q=n:1", "")
	for n := 4; n < 6; n++ {
		p.from.Must("POST", "/events/_rollover", "")
		add(n)
	}
	p.from.Must("PUT", "/_data_stream/events/_lifecycle", `{"data_retention":"90d"}`)
	p.succeeds("4 documents in 3 indices, all verified")
	agree()
	names := strings.Split(p.to.Must("GET", "/_data_stream/events", "").Get("data_streams.0.indices.*.index_name"), ",")
	rolled := p.from.Must("GET", "/"+names[1]+"/_settings?filter_path=**.creation_date", "").Body
	origin := p.to.Must("GET", "/"+names[0]+"/_settings?filter_path=**.origination_date", "").Body
	if strings.NewReplacer(names[0], names[1], `"lifecycle":{"origination`, `"creation`).Replace(origin) != rolled+"}" {
		t.Errorf("the first index counts its age from %s, and was rolled over at %s", origin, rolled)
	}

	// Both roll over by themselves, to the same name or, at midnight, to different ones.
	p.to.Must("POST", "/events/_rollover", "")
	p.from.Must("POST", "/events/_rollover", "")
	add(6)
	p.succeeds("5 documents in 4 indices, all verified")
	p.agree("/events" + allDocuments)
}

func TestNamesDatesAndAgesArrive(t *testing.T) {
	p := newPair(t)
	p.from.Must("PUT", "/_ilm/policy/p", `{"policy":{"phases":{"hot":{"actions":{"rollover":{"max_age":"30d"}}},
		"delete":{"min_age":"7d","actions":{"delete":{}}}}}}`)
	p.from.Must("PUT", "/_index_template/app", `{"index_patterns":["app-*"],
		"template":{"settings":{"lifecycle":{"name":"p","rollover_alias":"app"}}}}`)
	p.from.Must("PUT", "/"+url.PathEscape("<app-{now/d}-000001>"), `{"aliases":{"app":{"is_write_index":true}}}`)
	for range 3 {
		p.succeeds()
		p.agree("/_alias/app", "/app/_settings/index.provided_name,index.creation_date,index.lifecycle.name",
			"/app/_ilm/explain?filter_path=**.lifecycle_date_millis")
		p.from.Must("POST", "/app/_rollover", "")
	}
	if explained := p.to.Must("GET", "/app/_ilm/explain", "").Body; strings.Contains(explained, "ERROR") {
		t.Error(explained)
	}
}

func TestTheTargetsDefinitionsChangeNothing(t *testing.T) {
	p := newPair(t, "stack.templates.enabled=false")
	deleting := func(age string) string {
		return `{"policy":{"phases":{"delete":{"min_age":"` + age + `","actions":{"delete":{}}}}}}`
	}
	p.to.Must("PUT", "/_ingest/pipeline/drop", `{"processors":[{"drop":{}}]}`)
	p.to.Must("PUT", "/_template/all", `{"index_patterns":["*"],"settings":{"final_pipeline":"drop"},"aliases":{"all":{}},
		"mappings":{"properties":{"extra":{"type":"long"}}}}`)
	p.from.Must("PUT", "/_ilm/policy/logs", deleting("7d"))
	p.from.Must("PUT", "/_index_template/logs", `{"index_patterns":["applog-*"],"template":{"settings":{"lifecycle.name":"logs"}}}`)
	fill(p.from, "metrics-web-2025.01.31", 3)
	p.succeeds("index template metrics: taut's built-in one is set aside")
	p.agree("/_ilm/policy/logs?filter_path=*.policy", "/_index_template/logs",
		"/metrics-web-2025.01.31?filter_path=*.aliases,*.mappings,**.final_pipeline")
	p.to.Must("PUT", "/metrics-web-2025.02.01", "")

	p.to.Must("PUT", "/_ilm/policy/logs", deleting("1d"))
	fill(p.from, "applog-1", 3)
	p.fails("taut has a different one of that name", "would delete it sooner")
	p.to.Do("GET", "/applog-1/_settings", "").Expect(200, "applog-1.settings.index.lifecycle", "")
	p.to.Must("DELETE", "/_ilm/policy/logs", "")
	p.succeeds()
	p.agree("/applog-1/_settings/index.lifecycle.*")
}

func TestManagedDefinitionsArriveIfNeeded(t *testing.T) {
	p := newPair(t)
	const managed = `"_meta":{"managed":true}`
	p.from.Must("PUT", "/_ingest/pipeline/.inner", `{"processors":[]}`)
	p.from.Must("PUT", "/_ingest/pipeline/.final", `{`+managed+`,"processors":[{"set":{"field":"a","value":[1],
		"on_failure":[{"foreach":{"field":"a","processor":{"pipeline":{"name":".inner"}}}}]}}]}`)
	p.from.Must("PUT", "/_ingest/pipeline/unused", `{`+managed+`,"processors":[]}`)
	p.from.Must("PUT", "/_ilm/policy/logs", `{"policy":{`+managed+`,"phases":{"delete":{"min_age":"7d","actions":{"delete":{}}}}}}`)
	p.from.Must("PUT", "/_component_template/part", `{`+managed+`,"template":{"settings":{"final_pipeline":".final"}}}`)
	p.from.Must("PUT", "/_index_template/agent", `{`+managed+`,"index_patterns":["agent"],"composed_of":["part"],"data_stream":{}}`)
	p.from.Must("PUT", "/_index_template/history", `{`+managed+`,"index_patterns":["history"],"data_stream":{"hidden":true}}`)
	for _, name := range []string{"agent", "history", "logs-web-default"} {
		p.from.Must("POST", "/"+name+"/_doc", `{"@timestamp":1}`)
	}
	p.succeeds("2 documents in 2 indices, all verified")
	p.agree("/_ingest/pipeline/.*", "/_ilm/policy/logs?filter_path=*.policy", "/_component_template/part", "/_index_template/agent")
	for _, path := range []string{"/_ingest/pipeline/unused", "/_data_stream/history"} {
		p.to.Do("GET", path, "").Expect(http.StatusNotFound)
	}
	p.options.Indices = []string{"history"}
	p.succeeds("data stream history: assembled")
}

func TestVerbatimRequestsNeedTheRightToManage(t *testing.T) {
	n := nodetest.Start(t, nodetest.Secured...)
	n.Must("PUT", "/_security/role/writer", `{"indices":[{"names":["a"],"privileges":["write","create_index"]},
		{"names":["own-*"],"privileges":["all"]}]}`)
	n.Must("PUT", "/_security/user/writer", `{"password":"writer-secret","roles":["writer"]}`)
	writer := n.As("writer", "writer-secret")
	writer.Do("PUT", "/a?verbatim", "").Expect(http.StatusForbidden)
	writer.Do("PUT", "/own-1?verbatim", `{"settings":{"provided_name":"other-1"}}`).Expect(http.StatusForbidden)
	writer.Must("PUT", "/own-1?verbatim", `{"settings":{"provided_name":"<own-{now/d}-1>"}}`)
	writer.Must("PUT", "/a", "")
	writer.Do("POST", "/a/_bulk?verbatim", "{\"index\":{}}\n{}\n").Expect(http.StatusOK, "items.0.index.status", "403")
	n.Do("PUT", "/b?verbatim", `{"settings":{"creation_date":"soon"}}`).Expect(http.StatusBadRequest)
	n.Do("PUT", "/b?verbatim&data_stream=a", "").Expect(http.StatusNotFound)
}

func TestOnlyWhatTheSourceDeniesIsDeleted(t *testing.T) {
	p := newPair(t)
	fill(p.from, "a", 3)
	p.succeeds()
	p.from.Must("DELETE", "/a/_doc/1?routing=r1", "")
	answering := func(docs string) *client.Client {
		return through(t, p.from, func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == "/a/_mget" {
				fmt.Fprintf(w, `{"docs":[%s]}`, docs)
			}
			return r.URL.Path == "/a/_mget"
		})
	}
	p.source = answering(`{"found":true},{"found":false},{"found":true}`) // without the routing, as OpenSearch answers
	p.succeeds("2 documents in 1 indices, all verified")
	p.from.Must("DELETE", "/a/_doc/2?routing=r2", "")
	p.source = answering(`{"error":{"type":"no_shard_available_action_exception"}},{"found":false}`)
	p.fails("could not look up")
	p.to.Must("GET", "/a/_doc/0?routing=r0", "")
}
