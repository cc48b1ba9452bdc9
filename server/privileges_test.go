package server_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/server"
	"github.com/taut-search/taut/server/nodetest"
)

func secured(t testing.TB, pairs ...string) *nodetest.Node {
	return nodetest.Start(t, slices.Concat(nodetest.Secured, pairs)...)
}

// addUser gives a user a role of the same name, and a hash that is quick to check.
func addUser(n *nodetest.Node, name, role string) nodetest.Client {
	hash, _ := bcrypt.GenerateFromPassword([]byte(nodetest.Password), bcrypt.MinCost)
	n.Must("PUT", "/_security/role/"+name, role)
	n.Must("PUT", "/_security/user/"+name, fmt.Sprintf(`{"password_hash":%q,"roles":[%q]}`, hash, name))
	return n.As(name, nodetest.Password)
}

func onIndices(names, privileges string) string {
	return `{"indices":[{"names":[` + names + `],"privileges":[` + privileges + `]}]}`
}

func TestEveryRouteDeclaresItsPrivilege(t *testing.T) {
	for _, r := range server.Routes() {
		if r.Needs == 0 {
			t.Errorf("%s %s has no [needs]", r.Methods, r.Paths)
		}
		if strings.Contains(r.Paths, "{index}") && r.Needs&(access.OnIndices|access.EveryIndex) == 0 {
			t.Errorf("%s %s names an index, and does not say what it needs on it", r.Methods, r.Paths)
		}
	}
}

// What each user may call is spelled out here, apart from the route table. All else must be refused.
func TestEveryRouteAsEachUser(t *testing.T) {
	anyone := []string{
		"* /_security/_authenticate", "* /_security/user/_has_privileges", "* /_security/user/_password", "GET /_cat",
		"GET /_security/user/_privileges",
		"* /_tasks*", "* */_rethrottle", "GET /_cat/tasks", "DELETE /_search/scroll*", "DELETE /_pit", "DELETE /_async_search/*",
		"POST /_sql/close",
		"DELETE /_query/async/*",
	}
	reads := []string{
		"* */_search", "* /_search/scroll*", "* */_msearch", "* */_count", "GET /_cat/count*", "* *search/template",
		"* /_render/template*", "* */_async_search*", "* /_query*",
		"GET */_doc/*", "HEAD */_doc/*", "* */_source/*", "* */_mget", "* */_pit", "* */_explain/*", "* */_validate/query",
		"* */_rank_eval", "* */_knn_search", "* */_mvt/*", "* /_sql*",
		"* */_field_caps", "* */_terms_enum", "* *termvectors*", "GET /_resolve/*", "POST /_reindex", "POST */_*_by_query",
	}
	writes := []string{
		"PUT */_doc/*", "POST */_doc*", "DELETE */_doc/*", "* */_create/*", "POST */_update/*", "* */_bulk",
		"* /_ingest/_simulate", "* /_ingest/{index}/_simulate",
	}

	n := secured(t)
	n.Must("PUT", "/mine", "")
	n.Must("PUT", "/theirs/_doc/x?refresh", `{"word":"classified"}`)
	n.Must("PUT", "/spare", "")
	users := []struct {
		nodetest.Client
		may []string
	}{
		{addUser(n, "roleless", `{}`), anyone},
		{addUser(n, "reader", onIndices(`"mine"`, `"read"`)), slices.Concat(anyone, reads)},
		{addUser(n, "writer", onIndices(`"mine"`, `"write"`)), slices.Concat(anyone, writes)},
	}
	owner := addUser(n, "owner", onIndices(`"mine*"`, `"all"`))
	variable := regexp.MustCompile(`\{\w+\}`)
	for _, r := range server.Routes() {
		for method := range strings.FieldsSeq(r.Methods) {
			for path := range strings.FieldsSeq(r.Paths) {
				send := func(c nodetest.Client, index string) nodetest.Reply {
					filled := strings.NewReplacer("{index}", index, "{block}", "write", "{zoom}/{x}/{y}", "0/0/0").Replace(path)
					url := variable.ReplaceAllString(filled, "x")
					if strings.HasPrefix(url, "/_cluster/health") { // these two would wait
						url += "?timeout=1ms"
					} else if strings.HasSuffix(url, "/hot_threads") {
						url += "?interval=1ms"
					}
					if strings.HasSuffix(url, "/_knn_search") { // a search is parsed before its indices are resolved
						return c.Do(method, url, `{"knn":{"field":"v","query_vector":[1],"k":1,"num_candidates":1}}`)
					}
					return c.Do(method, url, map[bool]string{true: "{}"}[r.NeedsBody])
				}
				send(n.With(""), "mine").Expect(http.StatusUnauthorized)
				for _, u := range users {
					reply := send(u.Client, "mine")
					if allowed := compat.MatchAny(u.may, method+" "+path); allowed == (reply.Status == http.StatusForbidden) {
						t.Errorf("allowed is %t: %v", allowed, reply)
					}
				}
				// All privileges on one index give none on another, whether it is named or merely there.
				reply := send(owner, "theirs")
				if named := strings.Contains(path, "{index}"); named && reply.Status < 300 ||
					!named && strings.Contains(reply.Body, "theirs") {
					t.Errorf("reached another's index: %v", reply)
				}
				if reply := send(n.Client, "spare"); reply.Get("error.type") == "security_exception" &&
					!strings.HasSuffix(path, "{name}/_has_privileges") {
					t.Errorf("refused the administrator: %v", reply)
				}
			}
		}
	}
}

func TestIndexPrivilegesHoldWhereverAnIndexIsNamed(t *testing.T) {
	n := secured(t, "path.repo="+t.TempDir())
	n.Must("PUT", "/theirs/_doc/1?refresh", `{"word":"classified"}`)
	n.Must("PUT", "/mine/_doc/1?refresh", `{"word":"classified"}`)
	n.Must("PUT", "/shared/_doc/1?refresh", `{"word":"shared"}`)
	n.Must("PUT", "/shared/_alias/mine-view", "")
	n.Must("PUT", "/theirs/_alias/their-view", "")
	n.Must("PUT", "/managed", `{"settings":{"blocks.write":true}}`)
	n.Must("PUT", "/_ingest/pipeline/astray", `{"processors":[{"set":{"field":"_index","value":"theirs"}}]}`)
	n.Must("PUT", "/_index_template/t", `{"index_patterns":["*-stream"],"data_stream":{},"priority":500}`)
	n.Must("PUT", "/_snapshot/r", `{"type":"fs","settings":{"location":"r"}}`)
	n.Must("PUT", "/_snapshot/r/s?wait_for_completion", "")
	u := addUser(n, "u", `{"cluster":["manage"],"indices":[{"names":["mine*"],"privileges":["all"]},{"names":["managed"],"privileges":["manage"]},
		{"names":["drop*"],"privileges":["create_doc"]}]}`)
	n.Must("PUT", "/drop/_doc/1", `{}`)
	u.Must("POST", "/mine-stream/_doc", `{"@timestamp":1}`)

	for _, c := range [][3]string{
		{"GET", "/mine,theirs/_search"},
		{"GET", "/their-view/_search"},
		{"GET", "/absent/_search"},
		{"GET", "/shared/_search"},
		{"GET", "/%3Ctheirs%3E/_doc/1"},
		{"GET", "/_cat/indices/theirs"},
		{"POST", "/mine/_search", `{"query":{"terms":{"word":{"index":"theirs","id":"1","path":"word"}}}}`},
		{"POST", "/mine/_search", `{"query":{"more_like_this":{"like":[{"_index":"theirs","_id":"1"}]}}}`},
		{"POST", "/mine/_search", `{"indices_boost":[{"theirs":2}]}`},
		{
			"POST", "/_scripts/painless/_execute",
			`{"script":{"source":"true"},"context":"filter","context_setup":{"index":"theirs","document":{}}}`,
		},
		{"PUT", "/mine/_doc/2?pipeline=astray", `{}`},
		{"POST", "/_reindex", `{"source":{"index":"theirs"},"dest":{"index":"mine-copy"}}`},
		{"POST", "/_reindex", `{"source":{"index":"mine"},"dest":{"index":"theirs"}}`},
		{"POST", "/_reindex", `{"source":{"index":"mine"},"dest":{"index":"mine-copy"},"script":{"source":"ctx._index='theirs'"}}`},
		{"POST", "/_aliases", `{"actions":[{"add":{"index":"theirs","alias":"mine-too"}}]}`},
		{"POST", "/_aliases", `{"actions":[{"add":{"index":"mine","alias":"their-view"}}]}`},
		{"POST", "/_aliases", `{"actions":[{"add":{"index":"managed","alias":"mine-too"}}]}`},
		{"POST", "/_aliases", `{"actions":[{"remove_index":{"index":"theirs"}}]}`},
		{"PUT", "/mine-new", `{"aliases":{"their-view":{}}}`},
		{"PUT", "/managed/_clone/mine-clone"},
		{"POST", "/mine-view/_rollover/elsewhere"},
		{"PUT", "/_data_stream/their-stream"},
		{"POST", "/_data_stream/_modify", `{"actions":[{"add_backing_index":{"data_stream":"mine-stream","index":"theirs"}}]}`},
		{
			"POST", "/_snapshot/r/s/_restore",
			`{"indices":"theirs","rename_pattern":".+","rename_replacement":"mine-loot","include_aliases":false}`,
		},
		{"POST", "/_snapshot/r/s/_restore", `{"indices":"mine","rename_pattern":".+","rename_replacement":"elsewhere"}`},
		{"PUT", "/drop/_doc/1", `{}`},
		{"DELETE", "/drop/_doc/1"},
		{"POST", "/drop-new/_doc", `{}`},
	} {
		if reply := u.Do(c[0], c[1], c[2]); reply.Status != http.StatusForbidden || !strings.Contains(reply.Body, "security_exception") {
			t.Errorf("%s: %v", c[2], reply)
		}
	}
	n.Do("GET", "/theirs/_doc/1", "").Expect(200, "_version", "1")

	u.Do("GET", "/*,-mine-stream/_search?sort=_index", "").Expect(200, "hits.hits.*._index", "mine,shared")
	u.Do("GET", "/mine,theirs/_count?ignore_unavailable", "").Expect(200, "count", "1")
	u.Do("GET", "/their*/_count", "").Expect(200, "count", "0")
	u.Do("POST", "/_mget", `{"docs":[{"_index":"mine","_id":"1"},{"_index":"theirs","_id":"1"}]}`).
		Expect(200, "docs.0.found", "true", "docs.1.error.type", "security_exception")
	u.Do("POST", "/mine/_msearch", "{}\n{}\n"+`{"index":"theirs"}`+"\n{}\n").Expect(200, "responses.*.status", "200,403")
	u.Do("POST", "/mine/_bulk", `{"index":{}}`+"\n{}\n"+`{"index":{"_index":"theirs"}}`+"\n{}\n"+`{"index":{"_index":"drop"}}`+"\n{}\n").
		Expect(200, "items.*.index.status", "201,403,201")
	for _, path := range []string{
		"/_cat/indices", "/_cat/shards", "/_cat/aliases", "/_cat/segments", "/_cat/recovery", "/_stats", "/_mapping",
	} {
		if reply := u.Must("GET", path, ""); strings.Contains(reply.Body, "their") || !strings.Contains(reply.Body, "mine") {
			t.Error(reply)
		}
	}
	u.Must("POST", "/mine-stream/_rollover", "")
	u.Must("POST", "/mine-stream/_delete_by_query?refresh", `{"query":{"match_all":{}}}`)
	u.Must("POST", "/_reindex?refresh", `{"source":{"index":"mine"},"dest":{"index":"mine-copy"}}`)
	u.Must("POST", "/_snapshot/r/s/_restore?wait_for_completion",
		`{"indices":"mine","rename_pattern":".+","rename_replacement":"mine-back"}`)
}

func TestKeysAreUpdatedByTheirOwnerAlone(t *testing.T) {
	n := secured(t)
	n.Must("PUT", "/a/_doc/1", `{}`)
	n.Must("PUT", "/b/_doc/1", `{}`)
	role := func(names string) string {
		return `{"cluster":["manage_own_api_key"],"indices":[{"names":[` + names + `],"privileges":["read"]}]}`
	}
	u := addUser(n, "u", role(`"a"`))
	made := u.Must("POST", "/_security/api_key", `{"name":"k","metadata":{"v":1}}`)
	key, path := n.With("ApiKey "+made.Get("encoded")), "/_security/api_key/"+made.Get("id")
	u.Do("PUT", path, "").Expect(200, "updated", "false")
	n.Do("PUT", path, "").Expect(404)
	key.Do("PUT", path, "").Expect(400)

	n.Must("PUT", "/_security/role/u", role(`"a","b"`))
	u.Do("GET", "/_security/user/_privileges", "").Expect(200, "cluster.*", "manage_own_api_key", "indices.0.names.*", "a,b")
	key.Do("GET", "/_security/user/_privileges", "").Expect(200, "indices.0.names.*", "a")
	key.Do("GET", "/b/_doc/1", "").Expect(403)
	u.Do("PUT", path, `{"role_descriptors":{"r":`+onIndices(`"*"`, `"all"`)+`}}`).Expect(200, "updated", "true")
	key.Do("GET", "/b/_doc/1", "").Expect(200)
	key.Do("DELETE", "/b/_doc/1", "").Expect(403)
	u.Do("PUT", path, `{"role_descriptors":{"other":`+onIndices(`"a"`, `"read"`)+`}}`).Expect(200, "updated", "true")
	key.Do("GET", "/b/_doc/1", "").Expect(403)
	u.Do("GET", "/_security/api_key", "").Expect(200, "api_keys.0.metadata.v", "1")

	u.Must("DELETE", "/_security/api_key", `{"owner":true}`)
	u.Do("PUT", path, `{"expiration":"1d"}`).ExpectError(400, illegal, "invalidated")
}

func TestMetadataKeysWithAnUnderscoreAreReserved(t *testing.T) {
	n := secured(t)
	made := n.Must("POST", "/_security/api_key", `{"name":"k","metadata":{"a":{"_nested":1}}}`)
	for path, others := range map[string]string{
		"api_key": `"name":"k",`, "api_key/" + made.Get("id"): "", "role/r": "", "user/u": `"password":"a long one","roles":[],`,
	} {
		n.Do("PUT", "/_security/"+path, `{`+others+`"metadata":{"a":1,"_b":2}}`).
			ExpectError(400, "action_request_validation_exception", "metadata keys may not start with [_]")
	}
}

func TestForceMergeRunsAsATaskWithItsCallersRights(t *testing.T) {
	n := secured(t)
	for _, path := range []string{"/a/_doc/1", "/a/_doc/2", "/b/_doc/1"} {
		n.Must("PUT", path+"?refresh", `{}`)
	}
	u := addUser(n, "u", onIndices(`"a"`, `"manage"`))
	merge := func(index string) nodetest.Reply {
		task := u.Must("POST", "/"+index+"/_forcemerge?max_num_segments=1&wait_for_completion=false", "").Get("task")
		return u.Do("GET", "/_tasks/"+task+"?wait_for_completion=true", "")
	}
	merge("a").Expect(200, "completed", "true", "task.action", "indices:admin/forcemerge", "response._shards.successful", "1")
	n.Do("GET", "/a/_stats", "").Expect(200, "_all.primaries.segments.count", "1")
	merge("b").Expect(200, "error.type", "security_exception")
}
