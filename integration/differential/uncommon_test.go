package differential

import "fmt"

// These families ask for the queries and aggregations that the larger ones leave out.

func uncommonQueryRequest(g *generator) request {
	word := func(field string) string { return named("span_term", member(field, quote(g.commonWord()))) }
	masked := named("field_masking_span", member("query", word("body")), member("field", `"title"`))
	query := pick(g,
		named("bool", member("should", array(named("match_none"), g.termQuery()))),
		named("script", member("script", quote(pick(g, "", "!doc.least.empty && ")+"doc.least.value > "+g.number(0, 2))), g.boost()),
		named("script_score", member("query", g.on("match", "body", member("query", g.keyword()))),
			member("script", object(member("source", quote(pick(g, "_score + doc.least.value", "Math.log(2 + doc.least.value)",
				"saturation(_score, 2)"))))),
			g.sometimes("min_score", "1.05")),
		named("span_near", member("clauses", array(word("body"), named("span_gap", member("body", g.number(1, 2))), word("body"))),
			member("slop", g.number(0, 2)), `"in_order":true`),
		named("constant_score", member("filter",
			named("span_near", member("clauses", array(word("title"), masked)), `"slop":5,"in_order":false`))),
	)
	return request{Path: "/_search", Body: object(member("query", query), `"size":100,"_source":false`)}
}

func combinedFieldsRequest(g *generator) request {
	query := named("combined_fields", member("query", quote(g.words(1, 3))),
		member("fields", pick(g, `["title","body"]`, `["title^2","body"]`)),
		g.sometimes("operator", `"and"`), g.boost())
	return request{Path: "/_search", Body: object(member("query", query), `"size":100,"_source":false`)}
}

// storedQueries is an index whose documents are queries on the catalog.
func storedQueries(g *generator) index {
	ix := index{Mapping: object(properties(field("query", "percolator"), field("body", "text"), field("n", "integer")))}
	for range 30 {
		query := pick(g, named("match", member("body", quote(g.words(1, 2)))), named("match_phrase", member("body", quote(g.words(2, 2)))),
			named("prefix", member("body", quote(g.start()))), named("range", member("n", object(member("gte", g.integer())))))
		ix.Documents = append(ix.Documents, object(member("query", query)))
	}
	return ix
}

func percolateRequest(g *generator) request {
	document := func() string { return object(g.values("body", g.text), g.values("n", g.integer)) }
	given := pick(g, member("document", document()), member("documents", array(g.several(2, 3, document)...)))
	query := named("constant_score", member("filter", named("percolate", `"field":"query"`, given)))
	return request{Path: "/_search", Body: object(member("query", query), `"size":100,"_source":false`)}
}

func uncommonAggregationRequest(g *generator) request {
	sum := member("aggs", object(member("m", object(on("sum", "least")))))
	series := func(pipeline string) string {
		return object(on("histogram", "n", `"interval":4`),
			member("aggs", object(member("m", object(on("sum", "least"))), member("p", pipeline))))
	}
	paths := `"buckets_path":{"m":"m","count":"_count"}`
	function := fmt.Sprintf("MovingFunctions.%s(values)", pick(g, "max", "min", "sum", "unweightedAvg", "linearWeightedAvg"))
	heuristic := pick(g, "", `"chi_square":{}`, `"mutual_information":{}`, `"percentage":{}`, `"gnd":{}`)
	aggregation := pick(g,
		object(member("sampler", object(member("shard_size", g.number(1, 9)))), sum),
		object(on("diversified_sampler", "least", member("shard_size", g.number(2, 9)), g.sometimes("max_docs_per_value", "2")), sum),
		object(on("significant_terms", "tag", `"min_doc_count":2`, heuristic)),
		object(on("significant_text", "body", `"min_doc_count":2,"size":1`, heuristic)),
		object(on("variable_width_histogram", "least", `"buckets":4`)),
		named("matrix_stats", `"fields":["least","n"]`, `"mode":"max"`),
		object(on("median_absolute_deviation", "least")),
		object(on("percentile_ranks", "least", `"values":[1,2],"hdr":{}`)),
		named("scripted_metric", `"init_script":"state.sum = 0"`, `"map_script":"state.sum += doc.least.value"`,
			`"combine_script":"state.sum"`, `"reduce_script":"def sum = 0; for (s in states) sum += s; sum"`),
		series(named("bucket_script", paths, `"script":"params.m / (params.count + 1)"`)),
		series(named("bucket_selector", paths, `"script":"params.m > params.count"`)),
		series(named("moving_fn", `"buckets_path":"m"`, member("window", g.number(1, 3)), member("script", quote(function)),
			g.sometimes("shift", "1"))),
	)
	query := named("match", member("body", quote(g.commonWord())))
	return request{Path: "/_search", Body: object(`"size":0`, member("query", query), member("aggs", object(member("a", aggregation))))}
}

// flatCatalog has no nested or deleted documents, which the peer counts in a background frequency.
func flatCatalog(g *generator) index {
	ix := index{
		Mapping: object(properties(field("title", "text"), field("body", "text"), field("tag", "keyword"),
			field("n", "integer"), field("least", "integer"))),
	}
	for range catalogDocuments {
		ix.Documents = append(ix.Documents,
			object(g.values("title", g.text), g.values("body", g.text), g.values("tag", g.keyword), g.values("n", g.integer),
				member("least", g.number(0, 3))))
	}
	return ix
}
