package server_test

import (
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestOptionsAreReadLeniently(t *testing.T) {
	n := nodetest.Start(t)
	stockShop(n)
	for _, c := range []struct{ path, body, at, want string }{
		{"_search", `{"size":"1","from":null,"sort":"price","_source":null,"aggs":null,"collapse":null}`, "hits.hits.0._id", "rake"},
		{"_search", `{"sort":{"price":{"order":"desc","mode":null}},"fields":"stock"}`, "hits.hits.0.fields.stock.0", "0"},
		{"_count", `{"query":{"bool":{"filter":[null,{"term":{"tags":{"value":"red","boost":null}}}],"must":null}}}`, "count", "1"},
		{"_count", `{"query":{"bool":{"mustNot":{"range":{"price":{"gte":"20","lt":null,"format":null}}}}}}`, "count", "1"},
		{"_search", `{"query":{"function_score":{"query":null,"functions":{"filter":[{"ids":{"values":"pan"}}],"weight":"5"}}}}`,
			"hits.hits.0._score", "5.0"},
		{"_search", `{"aggs":{"a":{"terms":{"field":"tags","size":"1","order":null},"aggs":null}}}`,
			"aggregations.a.sum_other_doc_count", "2"},
		{"_search", `{"aggs":{"a":{"range":{"field":"price","ranges":{"from":"20","key":null}}}}}`,
			"aggregations.a.buckets.0.doc_count", "2"},
		{"_search", `{"query":{"match":{"title":"rake"}},"highlight":{"type":null,"fields":{"title":{"fragmenter":"other"}}}}`,
			"hits.hits.0.highlight.title.0", "<em>Rake</em>"},
		{"_search", `{"suggest":{"s":{"text":"kettel","term":{"field":"title","size":"1","analyzer":null}}}}`,
			"suggest.s.0.options.0.text", "kettle"},
		{"_mget", `{"ids":"pan","docs":null}`, "docs.0.found", "true"},
		{"_analyze", `{"text":"Red","tokenizer":"standard","filter":"lowercase","explain":null}`, "tokens.0.token", "red"},
		{"_update/pan", `{"script":{"source":"ctx.op = 'none'","lang":null},"upsert":null}`, "result", "noop"},
	} {
		n.Do("POST", "/shop/"+c.path, c.body).Expect(200, c.at, c.want)
	}
	n.Do("POST", "/_reindex", `{"source":{"index":"shop","size":null},"dest":{"index":"copy","pipeline":null},"max_docs":"2"}`).
		Expect(200, "created", "2")
}

func TestLeniencyHasLimits(t *testing.T) {
	n := nodetest.Start(t)
	stockShop(n)
	for _, c := range []struct{ method, path, body, errorType, mention string }{
		{"POST", "/shop/_search", `{"query":{"match_all":{"colour":null}}}`, "parsing_exception", "does not support [colour]"},
		{"POST", "/shop/_search", `{"aggs":{"a":{"terms":{"fields":null}}}}`, "x_content_parse_exception", "did you mean [field]"},
		{"POST", "/shop/_search", `{"query":{"constant_score":{"filter":null}}}`, "parsing_exception", "requires a 'filter'"},
		{"POST", "/shop/_delete_by_query", `{"query":null}`, "parsing_exception", "query malformed"},
		{"POST", "/shop/_delete_by_query", `{"query":{"bool":{"filter":[null]}}}`, "parsing_exception", "query malformed"},
		{"PUT", "/_index_template/t", `{"index_patterns":"t*","composed_of":null}`, "parsing_exception", "VALUE_NULL"},
		{"PUT", "/_ilm/policy/p", `{"policy":{"phases":{"hot":{"min_age":null,"actions":{}}}}}`, "parsing_exception", "VALUE_NULL"},
	} {
		n.Do(c.method, c.path, c.body).ExpectError(400, c.errorType, c.mention)
	}
}
