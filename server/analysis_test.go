package server_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func searchesWith(filter string) string {
	return `{"settings":{"number_of_shards":3,"analysis":{"filter":{"f":` + filter +
		`},"analyzer":{"a":{"tokenizer":"standard","filter":["lowercase","f"]}}}},
		"mappings":{"properties":{"t":{"type":"text","search_analyzer":"a"}}}}`
}

func expectPhrase(n *nodetest.Node, phrase, total string) {
	n.Do("POST", "/i/_count", `{"query":{"match_phrase":{"t":"`+phrase+`"}}}`).Expect(200, "count", total)
}

func TestSearchesFollowSynonymSets(t *testing.T) {
	fromAnyNode(t, func(_ *testing.T, n *nodetest.Node) {
		n.Do("PUT", "/_synonyms/s", `{"synonyms_set":[{"id":"1","synonyms":"ny, new york"}]}`).Expect(201, "result", "created")
		n.Must("PUT", "/i", searchesWith(`{"type":"synonym_graph","synonyms_set":"s","updateable":true}`))
		n.Must("PUT", "/i/_doc/1?refresh", `{"t":"in New York today"}`)
		expectPhrase(n, "in ny today", "1")
		expectPhrase(n, "in gotham today", "0")
		n.Do("PUT", "/_synonyms/s/2", `{"synonyms":"gotham => new york"}`).
			Expect(201, "reload_analyzers_details.reload_details.0.reloaded_analyzers.0", "a")
		expectPhrase(n, "in gotham today", "1")
		n.Do("GET", "/_synonyms/s?from=1", "").Expect(200, "count", "2", "synonyms_set.*.id", "2")
		n.Do("DELETE", "/_synonyms/s/1", "").Expect(200, "result", "deleted")
		expectPhrase(n, "in ny today", "0")
		n.Do("GET", "/_synonyms/s/1", "").ExpectError(404, "resource_not_found_exception", "[1]")
		n.Do("PUT", "/_synonyms/s/3", `{"synonyms":"a => b => c"}`).ExpectError(400, "action_request_validation_exception", "more than one")
		n.Do("PUT", "/i/_mapping", `{"properties":{"u":{"type":"text","analyzer":"a"}}}`).
			ExpectError(400, "mapper_parsing_exception", "index time")
		n.Do("DELETE", "/_synonyms/s", "").ExpectError(400, illegal, "is used")
		n.Must("DELETE", "/i", "")
		n.Must("DELETE", "/_synonyms/s", "")
		n.Do("GET", "/_synonyms", "").Expect(200, "count", "0")
	})
}

func TestWordFiles(t *testing.T) {
	root := t.TempDir()
	folder := filepath.Join(root, "config")
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(os.Mkdir(folder, 0o700), os.Symlink("../outside.txt", filepath.Join(folder, "link.txt"))); err != nil {
		t.Fatal(err)
	}
	write("../outside.txt", "a, b")
	write("rules.txt", "\uFEFFcar, auto\r\n\r\n# a => b => c\r\n")
	config := nodetest.Configure(t, "path.conf="+folder)
	n := nodetest.StartWith(t, config)
	for _, path := range []string{"../outside.txt", filepath.Join(root, "outside.txt"), "link.txt", "missing.txt"} {
		n.Do("PUT", "/i", searchesWith(`{"type":"synonym","synonyms_path":"`+path+`"}`)).
			ExpectError(400, illegal, "inside the config folder")
	}
	n.Must("PUT", "/i", searchesWith(`{"type":"synonym","synonyms_path":"rules.txt","updateable":true}`))
	n.Must("PUT", "/i/_doc/1?refresh", `{"t":"auto"}`)
	expectPhrase(n, "car", "1")
	write("rules.txt", "van, auto")
	expectPhrase(n, "van", "0")
	n.Do("POST", "/i/_reload_search_analyzers", "").Expect(200, "reload_details.0.index", "i")
	n.Stop()
	write("rules.txt", "")
	n = nodetest.StartWith(t, config)
	n.Must("GET", "/_cluster/health?wait_for_status=yellow", "")
	expectPhrase(n, "van", "1")
	expectPhrase(n, "car", "0")
}

func TestAnalyzeExplains(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/i", `{"settings":{"analysis":{"analyzer":{"a":{"char_filter":"html_strip","tokenizer":"standard","filter":["lowercase","porter_stem"]}},
		"normalizer":{"n":{"filter":["asciifolding","uppercase"]}}}},
		"mappings":{"properties":{"t":{"type":"text","analyzer":"a"},"k":{"type":"keyword","normalizer":"n"},"n":{"type":"long"}}}}`)
	n.Do("POST", "/i/_analyze", `{"field":"t","text":"<b>Foxes</b>","explain":true}`).
		Expect(200, "detail.charfilters.0.filtered_text.0", "Foxes",
			"detail.tokenizer.tokens.0.start_offset", "3", "detail.tokenfilters.*.name", "lowercase,porter_stem",
			"detail.tokenfilters.*.tokens.0.token", "foxes,fox")
	n.Do("POST", "/i/_analyze", `{"field":"k","text":"é b"}`).Expect(200, "tokens.*.token", "E B")
	n.Do("POST", "/i/_analyze", `{"field":"n","text":"1"}`).ExpectError(400, illegal, "tokenized fields")
}

func TestPhoneticFilter(t *testing.T) {
	n := nodetest.Start(t)
	analyze := func(options string) nodetest.Reply {
		return n.Do("POST", "/_analyze", `{"tokenizer":"standard","filter":[{"type":"phonetic"`+options+`}],"text":"Joe Schmidt 42"}`)
	}
	analyze(`,"replace":false`).Expect(200, "tokens.*.token", "J,Joe,SKMT,Schmidt,42", "tokens.*.position", "0,0,1,1,2")
	analyze(`,"encoder":"soundex"`).Expect(200, "tokens.*.token", "J000,S530,42")
	analyze(`,"encoder":"doubleMetaphone"`).Expect(200, "tokens.*.token", "J,A,XMT,SMT,42", "tokens.*.position", "0,0,1,1,2")
	analyze(`,"encoder":"double_metaphone","replace":false,"max_code_len":1`).Expect(200, "tokens.*.token", "Joe,J,A,Schmidt,X,S,42")
	analyze(`,"encoder":"beider_morse"`).ExpectError(400, illegal, "[beider_morse] is not supported by taut")

	n.Must("PUT", "/a", `{"settings":{"analysis":{"filter":{"sound":{"type":"phonetic","encoder":"double_metaphone"}},
		"analyzer":{"default":{"tokenizer":"standard","filter":"sound"}}}}}`)
	n.Must("PUT", "/a/_doc/1", `{"name":"Catherine Smith"}`)
	n.Must("PUT", "/a/_doc/2?refresh", `{"name":"Catherine Jones"}`)
	n.Do("POST", "/a/_search", `{"query":{"match_phrase":{"name":"Kathryn Schmidt"}}}`).Expect(200, "hits.hits.*._id", "1")
}
