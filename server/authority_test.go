package server_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/taut-search/taut/server"
	"github.com/taut-search/taut/server/nodetest"
)

const forbidden = "security_exception"

func TestPolicyActsWithItsAuthorsRights(t *testing.T) {
	n := secured(t, pollPolicies, "path.repo="+t.TempDir())
	ben := addUser(n, "ben", `{"cluster":["manage_ilm"],"indices":[{"names":["ben-*"],"privileges":["manage"]},
		{"names":["shrink-*"],"privileges":["read"]}]}`)
	const deletes = `{"policy":{"phases":{"delete":{"actions":{"delete":{}}}}}}`
	create := func(index, policy string) {
		n.Must("PUT", "/"+index, `{"settings":{"number_of_shards":2,"lifecycle":{"name":"`+policy+`","rollover_alias":"to-`+index+`"}},
			"aliases":{"to-`+index+`":{}}}`)
	}
	refused := func(index string) {
		t.Helper()
		n.Await("/"+index+"/_ilm/explain", "indices."+index+".step_info.type", forbidden)
	}
	for action, phase := range map[string]string{
		"delete":     `"delete":{"actions":{"delete":{}}}`,
		"rollover":   `"hot":{"actions":{"rollover":{"max_age":"0s","min_docs":0}}}`,
		"readonly":   `"warm":{"actions":{"readonly":{}}}`,
		"allocate":   `"warm":{"actions":{"allocate":{"number_of_replicas":0}}}`,
		"forcemerge": `"warm":{"actions":{"forcemerge":{"max_num_segments":1}}}`,
		"shrink":     `"warm":{"actions":{"shrink":{"number_of_shards":1}}}`,
	} {
		ben.Must("PUT", "/_ilm/policy/"+action, `{"policy":{"phases":{`+phase+`}}}`)
		create(action+"-1", action)
		refused(action + "-1")
	}
	create("ben-unread", "shrink") // He could read the copy, and cannot read this.
	refused("ben-unread")
	create("ben-own", "delete")
	n.Await("/ben-own", "status", "404")

	// The author outlasts a restore by someone who may do more.
	n.Must("PUT", "/_snapshot/r", `{"type":"fs","settings":{"location":"r"}}`)
	n.Must("PUT", "/_snapshot/r/s"+waiting, "")
	n.Must("POST", "/_snapshot/r/s/_restore"+waiting, `{"indices":"-*","include_global_state":true}`)
	refused("delete-1")

	n.Must("PUT", "/_ilm/policy/delete", deletes)
	n.Await("/delete-1", "status", "404")
}

func TestTemplatesDoOnlyWhatTheirAuthorCould(t *testing.T) {
	n := secured(t)
	dan := addUser(n, "dan", `{"cluster":["manage_index_templates"],"indices":[{"names":["dan-*","*-seen"],"privileges":["all"]},
		{"names":["managed-*"],"privileges":["manage"]}]}`)
	n.Must("PUT", "/_ilm/policy/deletes", `{"policy":{"phases":{"delete":{"actions":{"delete":{}}}}}}`)
	const view = `"aliases":{"dan-view":{}}`
	n.Must("PUT", "/_component_template/view", `{"template":{`+view+`}}`)
	for _, c := range [][2]string{
		{"/_index_template/t", `{"index_patterns":["dan-*","payroll*"],"template":{` + view + `}}`},
		{"/_index_template/t", `{"index_patterns":"payroll*","data_stream":{},"template":{` + view + `}}`},
		{"/_index_template/t", `{"index_patterns":"payroll*","composed_of":["view"]}`},
		{"/_index_template/t", `{"index_patterns":"managed-*","template":{` + view + `}}`},
		{"/_index_template/t", `{"index_patterns":"managed-*","template":{"aliases":{"{index}n":{}}}}`},
		{"/_index_template/t", `{"index_patterns":"dan-*","template":{"aliases":{"payroll":{}}}}`},
		{"/_index_template/t", `{"index_patterns":"payroll*","data_stream":{},"template":{"lifecycle":{"data_retention":"0s"}}}`},
		{"/_index_template/t", `{"index_patterns":"payroll*","template":{"settings":{"lifecycle.name":"deletes"}}}`},
		{"/_component_template/logs@custom", `{"template":{"settings":{"lifecycle.origination_date":1}}}`},
		{"/_template/t", `{"index_patterns":"payroll*",` + view + `}`},
		{"/_component_template/logs@custom", `{"template":{` + view + `}}`},
	} {
		dan.Do("PUT", c[0], c[1]).ExpectError(403, forbidden, "user [dan]")
	}
	dan.Must("PUT", "/_index_template/own", `{"index_patterns":"dan-*","composed_of":["view"],"template":{"aliases":{"{index}-too":{}}}}`)
	dan.Must("PUT", "/_index_template/plain", `{"index_patterns":"payroll*","template":{"settings":{"lifecycle.name":"logs"}}}`)
	dan.Must("PUT", "/_template/brief", `{"index_patterns":"managed-*","settings":{"lifecycle.name":"deletes"}}`)

	n.Must("PUT", "/_index_template/dotted", `{"index_patterns":".t*","template":{"settings":{"default_pipeline":"none"},`+view+`}}`)
	n.Must("PUT", "/payroll", "")
	task := n.Must("POST", "/payroll/_update_by_query?wait_for_completion=false", "").Get("task")
	n.Await("/.tasks/_doc/"+task, "found", "true")
	dan.Do("GET", "/dan-view/_search", "").Expect(404)
}

func TestWritesCannotBeMovedIntoView(t *testing.T) {
	n := secured(t)
	n.Must("PUT", "/payroll-1", `{"aliases":{"payroll":{}}}`)
	const managed = `{"indices":[{"names":["payroll"],"privileges":["manage"]},`
	creator := addUser(n, "creator", managed+`{"names":["eva-*"],"privileges":["create_index"]}]}`)
	creator.Do("POST", "/payroll/_rollover/eva-1", "").ExpectError(403, forbidden, "eva-1")

	eva := addUser(n, "eva", managed+`{"names":["eva-*"],"privileges":["all"]}]}`)
	eva.Must("PUT", "/eva-0", "")
	eva.Do("POST", "/payroll/_rollover/eva-1", "").ExpectError(403, forbidden, "[read,all]")
	eva.Do("PUT", "/eva-1", `{"aliases":{"payroll":{"is_write_index":true}}}`).ExpectError(403, forbidden, "[read,all]")
	eva.Do("PUT", "/eva-0/_alias/payroll", `{"is_write_index":true}`).ExpectError(403, forbidden, "[read,all]")
	eva.Do("POST", "/payroll/_rollover", "").Expect(200, "new_index", "payroll-000002")
	eva.Must("PUT", "/eva-0/_alias/payroll", "") // The alias now has no write index.
	eva.Do("PUT", "/eva-0/_alias/payroll", `{"is_write_index":true}`).ExpectError(403, forbidden, "[read,all]")
	eva.Must("PUT", "/eva-0/_alias/eva-now", "")
	eva.Must("POST", "/eva-now/_rollover/eva-next", "")
}

func TestWritesToADataStreamCannotBeMovedIntoView(t *testing.T) {
	n := secured(t)
	n.Must("PUT", "/_index_template/s", `{"index_patterns":["payroll","eva-stream"],"data_stream":{}}`)
	n.Must("PUT", "/_data_stream/payroll", "")
	eva := addUser(n, "eva", `{"indices":[{"names":["payroll"],"privileges":["manage"]},{"names":["eva-*"],"privileges":["all"]}]}`)
	const backing = `{"mappings":{"properties":{"@timestamp":{"type":"date"}}}}`
	eva.Do("PUT", "/eva-1?verbatim&data_stream=payroll", backing).ExpectError(403, forbidden, "[read,all]")
	eva.Must("POST", "/payroll/_rollover", "")

	eva.Must("PUT", "/_data_stream/eva-stream", "")
	eva.Must("PUT", "/eva-1?verbatim&data_stream=eva-stream", backing)
	eva.Must("PUT", "/eva-1/_block/read_only", "")
	eva.Do("PUT", "/eva-2?verbatim&data_stream=eva-stream", backing).ExpectError(403, "cluster_block_exception", "eva-1")
}

func TestNoChangeBringsAnIndexIntoView(t *testing.T) {
	n := secured(t)
	n.Must("PUT", "/_index_template/s", `{"index_patterns":"s","data_stream":{},"template":{"aliases":{"view":{}}}}`)
	n.Must("PUT", "/_data_stream/s", "")
	n.Must("POST", "/payroll/_doc", stamped)
	eva := addUser(n, "eva", `{"indices":[{"names":["s","payroll*"],"privileges":["manage"]},
		{"names":["view","eva-*"],"privileges":["all"]}]}`)
	eva.Do("POST", "/_data_stream/_modify", `{"actions":[{"add_backing_index":{"data_stream":"s","index":"payroll"}}]}`).
		ExpectError(403, forbidden, "[read,all]")
	// A rollover would take her alias to the next name after the provided one.
	eva.Do("PUT", "/eva-1?verbatim", `{"settings":{"provided_name":"payroll-1"}}`).ExpectError(403, forbidden, "payroll-1")
}

func TestPipelineSendsNothingIntoItsAuthorsView(t *testing.T) {
	n := secured(t)
	pia := addUser(n, "pia", `{"cluster":["manage_pipeline"],"indices":[{"names":["pia-*"],"privileges":["read"]}]}`)
	sendTo := func(index string) {
		pia.Must("PUT", "/_ingest/pipeline/logs@custom", `{"processors":[{"set":{"field":"_index","value":"`+index+`"}}]}`)
	}
	sendTo("pia-copy")
	n.Do("POST", "/logs-shop-prod/_doc", stamped).ExpectError(403, forbidden, "logs@custom")
	n.Do("POST", "/pia-own/_doc?pipeline=logs@custom", stamped).Expect(201, "_index", "pia-copy")
	sendTo("elsewhere")
	n.Do("POST", "/logs-shop-prod/_doc", stamped).Expect(201, "_index", "elsewhere")
}

// Each route, also a new one, is tried by someone who may look at everything but documents, and at one alias of two.
func TestNoRouteShowsWhatTheCallerMayNotSee(t *testing.T) {
	n := secured(t)
	n.Must("PUT", "/orders", `{"aliases":{"north":{},"south":{"filter":{"term":{"customer":"classified"}}}}}`)
	n.Must("PUT", "/orders/_doc/x?refresh", `{"customer":"classified"}`)
	u := addUser(n, "u", `{"cluster":["monitor","read_ilm","read_pipeline","monitor_snapshot","read_security"],
		"indices":[{"names":["north"],"privileges":["view_index_metadata","monitor","maintenance"]},
		{"names":["own"],"privileges":["read"]}]}`)
	known := strings.NewReplacer("{index}", "north", "{name}", "*", "{metric}", "_all")
	variable := regexp.MustCompile(`\{\w+\}`)
	for _, r := range server.Routes() {
		for method := range strings.FieldsSeq(r.Methods) {
			for path := range strings.FieldsSeq(r.Paths) {
				url := variable.ReplaceAllString(known.Replace(path), "x")
				if strings.HasSuffix(url, "/hot_threads") {
					url += "?interval=1ms"
				}
				reply := u.Do(method, url, map[bool]string{true: "{}"}[r.NeedsBody])
				for _, secret := range []string{"classified", "south", "$2a$", nodetest.Password} {
					if strings.Contains(reply.Body, secret) {
						t.Errorf("%s is shown: %v", secret, reply)
					}
				}
			}
		}
	}
}

func TestEachPageIsAuthorized(t *testing.T) {
	n := secured(t)
	loadNumbers(n, "payroll", 2, 0, 20)
	n.Must("PUT", "/payroll/_alias/view", "")
	n.Must("PUT", "/menu", "")
	for _, name := range []string{"payroll", "view"} {
		u := addUser(n, "u", onIndices(`"menu","`+name+`"`, `"read"`))
		scroll := u.Must("GET", "/"+name+"/_search?scroll=1m&size=1", "").Get("_scroll_id")
		pit := u.Must("POST", "/"+name+"/_pit?keep_alive=1m", "").Get("id")
		expectPages := func(status int, scroll, pit string) {
			t.Helper()
			u.Do("POST", "/_search/scroll", `{"scroll_id":"`+scroll+`"}`).Expect(status)
			u.Do("POST", "/_search", `{"pit":{"id":"`+pit+`"}}`).Expect(status)
		}
		expectPages(200, scroll, pit)
		if name == "view" {
			n.Must("DELETE", "/payroll/_alias/view", "")
		} else {
			n.Must("PUT", "/_security/role/u", onIndices(`"menu"`, `"read"`))
		}
		expectPages(403, scroll, pit)
		renamed := func(id string) string {
			text, _ := base64.RawURLEncoding.DecodeString(id)
			return base64.RawURLEncoding.EncodeToString([]byte(strings.ReplaceAll(string(text), "payroll", "menu")))
		}
		expectPages(404, renamed(scroll), renamed(pit))
		u.Do("DELETE", "/_pit", `{"id":"`+pit+`"}`).Expect(200, "num_freed", "2")
	}
}

func TestAliasesAreListedToThoseWhoMaySeeThem(t *testing.T) {
	n := secured(t)
	const aliases = `"aliases":{"north":{},"south":{}}`
	n.Must("PUT", "/orders", `{`+aliases+`}`)
	n.Must("PUT", "/_index_template/s", `{"index_patterns":"s","data_stream":{},"template":{"aliases":{"north-s":{},"south-s":{}}}}`)
	n.Must("PUT", "/_data_stream/s", "")
	north := addUser(n, "north", `{"cluster":["monitor"],"indices":[{"names":["north*"],"privileges":["view_index_metadata"]}]}`)
	for _, path := range []string{
		"/_alias", "/_alias/*th*", "/north/_alias", "/north-s/_alias", "/_cat/aliases", "/north", "/*", "/_resolve/index/*",
		"/_cluster/state/metadata/north", "/north/_search_shards",
	} {
		if reply := north.Must("GET", path, ""); strings.Contains(reply.Body, "south") || !strings.Contains(reply.Body, "north") {
			t.Error(reply)
		}
	}
	for _, path := range []string{"/_alias/south", "/_alias/absent", "/north/_alias/south", "/_cat/aliases/south"} {
		north.Do("GET", path, "").Expect(403)
	}
	owner := addUser(n, "owner", onIndices(`"orders","north"`, `"manage"`))
	owner.Do("GET", "/orders", "").Expect(200, "orders.aliases.south", "{}")
	owner.Do("DELETE", "/orders/_alias/south", "").Expect(403)
	owner.Must("DELETE", "/orders/_alias/*", "")
	n.Do("GET", "/orders/_alias", "").Expect(200, "orders.aliases", `{"south":{}}`)
}

func TestStaleClientLocksNobodyOut(t *testing.T) {
	n := secured(t)
	stale := addUser(n, "u", `{}`)
	stale.Must("GET", whoAmI, "")
	n.Must("PUT", "/_security/user/u/_password", `{"password":"the new one"}`)
	for range 150 {
		stale.Do("GET", whoAmI, "").Expect(401)
		n.As("deleted", nodetest.Password).Do("GET", whoAmI, "").Expect(401)
	}
	current := n.As("u", "the new one").Trusting(n.Trust.File) // This client has a connection of its own.
	current.Must("GET", whoAmI, "")

	for guess := 0; n.As("u", "guess "+strconv.Itoa(guess)).Do("GET", whoAmI, "").Status != 429; guess++ {
		if guess > 1000 {
			t.Fatal("guessing was never refused")
		}
	}
	current.Must("GET", whoAmI, "")
}

func TestNodeFilesAreNoWordLists(t *testing.T) {
	conf := t.TempDir()
	n := nodetest.Start(t, "path.conf="+conf, "path.data="+filepath.Join(conf, "data"))
	analyze := func(part, file, text string) nodetest.Reply {
		if err := os.WriteFile(filepath.Join(conf, file), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		reply := n.Do("POST", "/_analyze", `{"tokenizer":"standard","text":"a",`+part+`:"`+file+`"}]}`)
		if strings.Contains(reply.Body, "hunter2") {
			t.Error("a file's text is shown: ", reply)
		}
		return reply
	}
	const stop = `"filter":[{"type":"stop","stopwords_path"`
	for file, text := range map[string]string{
		"taut.yml": "hunter2", "taut.YML.old": "hunter2", "taut.yml~": "hunter2", ".env": "hunter2", "data/words.txt": "hunter2",
		"flat": "bootstrap.password: hunter2\n", "nested.txt": "bootstrap:\n  password: hunter2\n",
		"defaults": "export ELASTIC_PASSWORD=hunter2\n", "authority.txt": "-----BEGIN CERTIFICATE-----\nhunter2\n",
	} {
		analyze(stop, file, text).ExpectError(400, illegal, file)
	}
	analyze(stop, "key.txt", "a\nnote: password\n").Expect(200, "tokens", "[]")
	for _, part := range []string{
		`"char_filter":[{"type":"mapping","mappings_path"`, `"filter":[{"type":"stemmer_override","rules_path"`,
		`"filter":[{"type":"word_delimiter","type_table_path"`, `"filter":[{"type":"pattern_capture","patterns_path"`,
		`"filter":[{"type":"stop","stopwords":["hunter2"]},{"type":"synonym","synonyms_path"`,
	} {
		analyze(part, "rules.txt", "# A comment.\n(hunter2\n").ExpectError(400, illegal, "entry 1 of the file [rules.txt]")
	}
}
