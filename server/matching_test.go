package server_test

import (
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

// expectHits checks the ids that each query finds, in the order of writing.
func expectHits(t *testing.T, n nodetest.Client, index string, idsByQuery map[string]string) {
	t.Helper()
	for query, ids := range idsByQuery {
		if reply := n.Must("POST", index+"/_search", `{"sort":"_doc","query":`+query+`}`); reply.Get("hits.hits.*._id") != ids {
			t.Errorf("%s should find %q: %v", query, ids, reply)
		}
	}
}

func TestShinglesAreNoGraph(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"settings":{"analysis":{"filter":{"pairs":{"type":"cjk_bigram","output_unigrams":true}},
		"analyzer":{"default":{"tokenizer":"standard","filter":["shingle"]},"pairs":{"tokenizer":"standard","filter":["pairs"]}}}},
		"mappings":{"properties":{"han":{"type":"text","analyzer":"pairs"}}}}`)
	n.Must("PUT", "/a/_doc/1", `{"name":"old mill","han":"東京都"}`)
	n.Must("PUT", "/a/_doc/2", `{"name":"mill","han":"京"}`)
	n.Must("PUT", "/a/_doc/3?refresh", `{"name":"mill that is old"}`)
	expectHits(t, n.Client, "/a", map[string]string{
		`{"match":{"name":"old mill"}}`:                               "1,2,3",
		`{"match":{"name":{"query":"old mill","operator":"and"}}}`:    "1,3",
		`{"match_phrase":{"name":"old mill"}}`:                        "1",
		`{"query_string":{"query":"the old mill","fields":["name"]}}`: "1,2,3",
		`{"multi_match":{"query":"東京都","fields":["han"]}}`:            "1,2",
	})
}

func TestIndexFieldKnowsAliases(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/pets", `{"aliases":{"animals":{}}}`)
	n.Must("PUT", "/_index_template/t", `{"index_patterns":["events"],"data_stream":{}}`)
	n.Must("PUT", "/pets/_doc/pet?refresh", `{}`)
	n.Must("PUT", "/events/_create/event?refresh", `{"@timestamp":1}`)
	expectHits(t, n.Client, "/pets,events", map[string]string{
		`{"term":{"_index":"animals"}}`:                                   "pet",
		`{"terms":{"_index":["events","other"]}}`:                         "event",
		`{"prefix":{"_index":"ani"}}`:                                     "pet",
		`{"term":{"_index":{"value":"ANIMALS","case_insensitive":true}}}`: "pet",
		`{"query_string":{"query":"NOT _index:*mals"}}`:                   "event",
	})
}

func TestComparisonWithoutField(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a/_doc/1", `{"n":5}`)
	n.Must("PUT", "/a/_doc/2?refresh", `{"n":2000}`)
	expectHits(t, n.Client, "/a", map[string]string{
		`{"query_string":{"query":">1000"}}`:                               "2",
		`{"query_string":{"query":">=5 AND <2000","default_field":"n"}}`:   "1",
		`{"query_string":{"query":">1000","fields":["n"],"lenient":true}}`: "",
		`{"simple_query_string":{"query":">1000"}}`:                        "",
	})
	n.Do("GET", "/a/_count?q=%3C10&df=n", "").Expect(200, "count", "1")
	n.Do("POST", "/a/_search", `{"query":{"match_phrase":{"n":{"query":"a","analyzer":"absent"}}}}`).
		ExpectError(400, "search_phase_execution_exception", "[match_phrase] analyzer [absent] not found")
}

func TestSearchAfterNanoseconds(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"mappings":{"properties":{"at":{"type":"date_nanos"}}}}`)
	n.Must("PUT", "/a/_doc/1", `{"at":"2022-01-01T00:00:00.000000001Z"}`)
	n.Must("PUT", "/a/_doc/2?refresh", `{"at":"2022-01-01T00:00:00.000000002Z"}`)
	for _, sort := range []string{`"desc"`, `{"order":"desc","format":"strict_date_optional_time_nanos"}`} {
		for _, after := range []string{`1640995200000000002`, `"2022-01-01T00:00:00.000000002Z"`} {
			n.Do("POST", "/a/_search", `{"sort":{"at":`+sort+`},"search_after":[`+after+`]}`).Expect(200, "hits.hits.*._id", "1")
		}
	}
	for _, after := range []string{`"1640995200000000002"`, `"1960-01-01"`} {
		n.Do("POST", "/a/_search", `{"sort":{"at":"desc"},"search_after":[`+after+`]}`).
			ExpectError(400, "search_phase_execution_exception", "nanosecond resolution")
	}
}

func TestHighAccuracyPercentiles(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a/_doc/1?refresh", `{"n":[10,20,30,40]}`)
	n.Do("POST", "/a/_search", `{"aggs":{
		"p":{"percentiles":{"field":"n","percents":[5,25,50,95],"keyed":false,"tdigest":{"execution_hint":"high_accuracy"}}},
		"b":{"boxplot":{"field":"n","execution_hint":"high_accuracy"}},"default":{"boxplot":{"field":"n"}}}}`).
		Expect(200, "aggregations.p.values.*.value", "10.0,15.0,25.0,40.0",
			"aggregations.b.q1", "15.0", "aggregations.default.q1", "17.5")
}

func TestHighlightingLongFieldsWithOffsets(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"settings":{"highlight.max_analyzed_offset":5},"mappings":{"properties":{"t":{"type":"text","fields":{
		"postings":{"type":"text","index_options":"offsets"},"vectors":{"type":"text","term_vector":"with_offsets"}}}}}}`)
	n.Must("PUT", "/a/_doc/1?refresh", `{"t":"one two three"}`)
	search := func(fields string) nodetest.Reply {
		return n.Do("POST", "/a/_search", `{"query":{"multi_match":{"query":"three"}},"highlight":{"fields":`+fields+`}}`)
	}
	search(`{"t.postings":{},"t.vectors":{}}`).
		Expect(200, "hits.hits.0.highlight", `{"t.postings":["one two <em>three</em>"],"t.vectors":["one two <em>three</em>"]}`)
	search(`{"t":{}}`).ExpectError(400, "illegal_argument_exception", "max_analyzed_offset")
	search(`{"t.postings":{"type":"plain"}}`).ExpectError(400, "illegal_argument_exception", "max_analyzed_offset")
}

func TestPhraseCountsEachTermAtItsStart(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"settings":{"analysis":{"analyzer":{"default":{"tokenizer":"standard","filter":["shingle"]}}}}}`)
	n.Must("PUT", "/a/_doc/1?refresh", `{"name":"the old mill"}`)
	// Both "old" and "old mill" start the phrase.
	reply := n.Must("POST", "/a/_explain/1", `{"query":{"match_phrase":{"name":"old mill"}}}`)
	if !strings.Contains(reply.Body, "score(freq=2.0)") {
		t.Error(reply)
	}
}

func TestMarksOfSloppyPhrasesAndSpans(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"settings":{"highlight.weight_matches_mode.enabled":false},
		"mappings":{"properties":{"t":{"type":"text","analyzer":"english"}}}}`)
	n.Must("PUT", "/a/_doc/1?refresh", `{"t":"red fox fox ran home"}`)
	const redToRan = `{"span_near":{"clauses":[{"span_term":{"t":"red"}},{"span_term":{"t":"fox"}},{"span_term":{"t":"ran"}}],"slop":1}}`
	for query, want := range map[string]string{
		redToRan: "[red] [fox] fox [ran] home",
		`{"span_within":{"big":` + redToRan + `,"little":{"span_term":{"t":"red"}}}}`: "[red] [fox] fox [ran] home",
		`{"match_phrase":{"t":{"query":"home ran","slop":1}}}`:                        "red fox fox [ran] [home]",
		`{"match_phrase_prefix":{"t":"red the fo"}}`:                                  "[red] [fox] fox ran home",
	} {
		n.Do("POST", "/a/_search", `{"highlight":{"pre_tags":["["],"post_tags":["]"],"fields":{"t":{}},"highlight_query":`+query+`}}`).
			Expect(200, "hits.hits.0.highlight.t.0", want)
	}
}

func TestNestedHitShowsNoRouting(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a", `{"mappings":{"properties":{"notes":{"type":"nested"}}}}`)
	n.Must("PUT", "/a/_doc/1?refresh&routing=r", `{"notes":{"stars":1}}`)
	n.Do("POST", "/a/_search", `{"query":{"nested":{"path":"notes","query":{"match_all":{}},"inner_hits":{}}}}`).
		Expect(200, "hits.hits.0._routing", "r",
			"hits.hits.0.inner_hits.notes.hits.hits.0._id", "1", "hits.hits.0.inner_hits.notes.hits.hits.0._routing", "")
}

func TestSpanFrequencyIsRoundedAsInLucene(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a/_doc/1?refresh", `{"t":"a x b a x x b"}`)
	reply := n.Must("POST", "/a/_explain/1", `{"query":{"span_near":{"clauses":[{"span_term":{"t":"a"}},{"span_term":{"t":"b"}}],"slop":6}}}`)
	if !strings.Contains(reply.Body, "score(freq=0.8333333)") { // in float32 throughout, it would be 0.8333334
		t.Error(reply)
	}
}
