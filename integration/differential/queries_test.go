package differential

import (
	"encoding/base64"
	"fmt"
	"strings"
)

func queryRequest(g *generator) request {
	return request{"/_search", object(member("query", g.query(g.IntN(4))), `"size":100,"_source":false`)}
}

func (g *generator) boost() string { return g.sometimes("boost", "0.5", "3") }

func (g *generator) textField() string { return pick(g, "title", "body", "body", "english") }

func (g *generator) stringField() string {
	return pick(g, "title", "body", "english", "tag", "title.raw", "copied")
}

func (g *generator) minimumShouldMatch() string {
	return g.sometimes("minimum_should_match", quoted("1 2 -1 50% -30% 2<70%")...)
}

// on returns {kind:{field:{members}}}.
func (g *generator) on(kind, field string, members ...string) string {
	return named(kind, member(field, object(append(members, g.boost())...)))
}

// query returns any query on the catalog, nested to a depth.
func (g *generator) query(depth int) string {
	if depth == 0 {
		return pick(g, g.fullTextQuery, g.fullTextQuery, g.manyFieldsQuery, g.stringQuery, g.termQuery, g.valueQuery,
			g.positionalQuery, g.featureQuery)()
	}
	inner := func() string { return g.query(g.IntN(depth)) }
	clauses := func(key string, most int) string { return member(key, array(g.several(0, most, inner)...)) }
	switch g.IntN(12) {
	case 0:
		return named("dis_max", member("queries", array(g.several(1, 3, inner)...)), g.sometimes("tie_breaker", "0.3", "1"), g.boost())
	case 1:
		return named("boosting", member("positive", inner()), member("negative", inner()), member("negative_boost", 0.25), g.boost())
	case 2:
		return named("constant_score", member("filter", inner()), g.boost())
	case 3, 4:
		return g.functionScore(inner)
	case 5:
		return g.nestedQuery()
	case 6:
		return pick(g,
			named("has_child", member("type", `"child"`), member("query", inner()), g.scoreMode(),
				g.sometimes("min_children", "2"), g.sometimes("max_children", "3"), g.boost()),
			named("has_parent", member("parent_type", `"parent"`), member("query", inner()), g.sometimes("score", "true"), g.boost()),
			named("parent_id", member("type", `"child"`), member("id", quote(g.number(1, 15)))),
			named("wrapper", member("query", quote(base64.StdEncoding.EncodeToString([]byte(inner()))))))
	case 7:
		return named("bool", clauses("should", 4), g.minimumShouldMatch(), g.boost())
	}
	return named("bool", clauses("must", 1), clauses("should", 3), clauses("filter", 1), clauses("must_not", 1), g.boost())
}

func (g *generator) scoreMode() string {
	return g.sometimes("score_mode", quoted("avg max min sum none")...)
}

func (g *generator) nestedQuery() string {
	vote := named("nested", member("path", `"notes.votes"`), member("query", g.on("term", "notes.votes.by", member("value", g.keyword()))),
		g.scoreMode())
	note := pick(g, g.on("match", "notes.text", member("query", g.text())),
		g.on("range", "notes.stars", member("gte", g.number(1, 5))), vote)
	inner := pick(g, note, named("bool", member("must_not", note)), named("bool", member("should", array(note, vote))))
	return pick(g, vote, named("nested", member("path", `"notes"`), member("query", inner), g.scoreMode(), g.boost()))
}

func (g *generator) fullTextQuery() string {
	text, operator := member("query", quote(g.words(1, 3))), g.sometimes("operator", `"and"`)
	switch g.IntN(7) {
	case 0:
		return g.on("match_phrase", g.stringField(), text, g.sometimes("slop", "1", "2", "5"))
	case 1:
		return g.on("match_phrase", g.textField(), text, member("slop", g.number(1, 6)))
	case 2:
		return g.on("match_phrase_prefix", g.textField(), member("query", quote(g.words(0, 2)+" "+g.start())), g.sometimes("slop", "2"))
	case 3:
		return g.on("match_bool_prefix", g.stringField(), member("query", quote(g.words(0, 2)+" "+g.start())),
			operator, g.minimumShouldMatch())
	case 4:
		return g.on("match", g.stringField(), text, operator, member("fuzziness", pick(g, `"AUTO"`, "1", "2")),
			g.sometimes("prefix_length", "1", "2"))
	}
	return g.on("match", g.stringField(), text, operator, g.minimumShouldMatch(), g.sometimes("zero_terms_query", `"all"`),
		g.sometimes("auto_generate_synonyms_phrase_query", "false"))
}

// start returns the first letters of a word.
func (g *generator) start() string {
	word := []rune(strings.ToLower(g.word()))
	return string(word[:1+g.IntN(min(len(word), 2))])
}

func (g *generator) fields() string {
	return member("fields", pick(g, `["title","body"]`, `["title^2","english","tag"]`, `["body^0.5","copied","english"]`,
		`["body"]`, `["t*g","title.*"]`))
}

func (g *generator) manyFieldsQuery() string {
	text, operator := member("query", quote(g.words(1, 3))), g.sometimes("operator", `"and"`)
	switch g.IntN(6) {
	case 0:
		return named("multi_match", text, member("type", pick(g, `"phrase"`, `"phrase_prefix"`)),
			member("fields", `["title^2","english"]`), g.sometimes("slop", "2"), g.boost())
	case 1:
		return named("multi_match", text, member("type", `"bool_prefix"`),
			member("fields", `["typed","typed._2gram","typed._3gram"]`), operator)
	case 2:
		return named("more_like_this", member("fields", array(quote(g.textField()))),
			member("like", pick(g, g.text(), object(member("_id", quote(g.number(1, 60))), member("routing", `"r"`)))),
			`"min_term_freq":1,"max_query_terms":50`, g.sometimes("min_doc_freq", "1", "20"), g.sometimes("unlike", g.keyword()),
			g.sometimes("boost_terms", "2"), g.minimumShouldMatch())
	}
	return named("multi_match", text, g.fields(), member("type", pick(g, quoted("best_fields most_fields cross_fields bool_prefix")...)),
		operator, g.sometimes("tie_breaker", "0.3"), g.minimumShouldMatch(), g.boost())
}

func (g *generator) stringQuery() string {
	options := []string{g.fields(), g.sometimes("default_operator", `"and"`), g.sometimes("analyze_wildcard", "true"), g.boost()}
	if g.IntN(2) == 0 {
		return named("simple_query_string", append(options, member("query", quote(g.simpleSyntax(2))),
			g.sometimes("flags", quoted("OR|AND|PREFIX WHITESPACE|NOT|PHRASE NONE")...))...)
	}
	return named("query_string", append(options, member("query", quote(g.luceneSyntax(2))),
		g.sometimes("type", quoted("most_fields cross_fields")...), g.sometimes("phrase_slop", "1"))...)
}

func (g *generator) simpleSyntax(depth int) string {
	return strings.Join(g.several(1, 4, func() string {
		part := pick(g, g.word(), g.word(), g.start()+"*", g.word()+"~1", `"`+g.words(2, 2)+`"`+pick(g, "", "~2"), pick(g, `"`, "(", ")"))
		if depth > 0 && g.IntN(6) == 0 {
			part = "(" + g.simpleSyntax(depth-1) + ")"
		}
		return pick(g, "", "", "", "+", "-", "| ") + part
	}), " ")
}

func (g *generator) luceneSyntax(depth int) (text string) {
	for i := range 1 + g.IntN(3) {
		part := pick(g, g.word(), g.word(), g.start()+"*", g.start()+"?*x", "/"+g.start()+".+/", g.word()+pick(g, "~", "~1"),
			`"`+g.words(2, 2)+`"`+pick(g, "", "~2"))
		if depth > 0 && g.IntN(6) == 0 {
			part = "(" + g.luceneSyntax(depth-1) + ")"
		}
		part = pick(g, part, part, g.stringField()+":"+part, pick(g, "n:[2 TO 9}", "price:>=10", "_exists_:flag", "tag:[b TO g]"))
		if i > 0 {
			text += pick(g, " ", " ", " AND ", " OR ")
		}
		text += pick(g, "", "", "", "+", "-", "NOT ") + part + pick(g, "", "", "", "^2")
	}
	return text
}

func (g *generator) termQuery() string {
	field, folding := g.stringField(), g.sometimes("case_insensitive", "true")
	rewrite := g.sometimes("rewrite", quoted("scoring_boolean top_terms_2 top_terms_boost_3 top_terms_blended_freqs_5")...)
	return pick(g,
		g.on("term", field, member("value", g.keyword())),
		named("terms", member(field, array(g.several(0, 4, g.keyword)...)), g.boost()),
		g.on("prefix", field, member("value", quote(g.start())), folding, rewrite),
		g.on("wildcard", field, member("value", quote(pick(g, "*o*", "?o?", g.start()+"*s", "*"+g.start(), "c*"))), folding, rewrite),
		g.on("regexp", field, member("value", quote(pick(g, "[bf]ox(es)?", "qu.ck|dog", ".*o.*&~(fox)", "<40-50>",
			g.start()+"[a-z]{2,4}", "@y"))),
			`"flags":"COMPLEMENT|INTERSECTION|INTERVAL|ANYSTRING"`, rewrite),
		g.on("fuzzy", field, member("value", g.keyword()), g.sometimes("fuzziness", "1", "2"), g.sometimes("transpositions", "false"),
			g.sometimes("max_expansions", "2"), rewrite),
		g.on("range", field, member("gte", quote(g.start())), member("lt", g.keyword())),
		g.on("terms_set", "body", member("terms", array(g.several(1, 4, g.keyword)...)), member("minimum_should_match_field", `"least"`)),
		named("ids", member("values", array(g.several(0, 5, func() string { return quote(g.number(1, 70)) })...))),
	)
}

func (g *generator) valueQuery() string {
	choice := g.IntN(6)
	field, value := []string{"n", "price", "scaled", "when", "ip", "span"}[choice],
		[]func() string{g.integer, g.decimal, g.decimal, g.date, g.address, g.integer}[choice]
	bound := value
	if field == "scaled" { // between two steps, OpenSearch rounds a bound to the nearest and Elasticsearch inward
		bound = g.integer
	}
	return pick(g,
		g.on("term", field, member("value", value())),
		g.on("range", field, member(pick(g, "gt", "gte"), bound())),
		g.on("range", "span", member("gte", g.number(0, 7)), member("lte", g.number(8, 20)),
			member("relation", pick(g, quoted("within contains intersects")...))),
		g.on("range", field, member(pick(g, "lt", "lte"), bound())),
		g.on("term", "flag", member("value", pick(g, "true", "false"))),
		named("exists", member("field", pick(g, quoted("tag n when place flag span family")...))),
		named("match_all", g.boost()),
	)
}

func (g *generator) featureQuery() string {
	top, left := 44+g.Float64()*6, g.Float64()*10-10
	return pick(g,
		named("geo_distance", member("distance", pick(g, quoted("200km 300mi 900000")...)), member("place", g.point()), g.boost()),
		named("geo_bounding_box", member("place", fmt.Sprintf(`{"top":%.3f,"left":%.3f,"bottom":%.3f,"right":%.3f}`,
			top, left, top-4, left+pick(g, 8.0, -3)))),
		named("geo_polygon", member("place", object(member("points", array(g.point(), g.point(), g.point()))))),
		named("distance_feature", `"field":"when","pivot":"2d"`, member("origin", strings.Replace(g.date(), "Z", ".000Z", 1)), g.boost()),
		named("distance_feature", `"field":"place","pivot":"100km"`, member("origin", g.point())),
		named("rank_feature", member("field", pick(g, quoted("rank topics.a")...)), g.boost(),
			pick(g, "", `"saturation":{"pivot":8}`, `"log":{"scaling_factor":4}`, `"sigmoid":{"pivot":7,"exponent":0.6}`, `"linear":{}`)),
	)
}

func (g *generator) functionScore(inner func() string) string {
	function := func() string {
		shape, mode := pick(g, "gauss", "exp", "linear"), g.sometimes("multi_value_mode", quoted("max avg sum")...)
		body := pick(g, "",
			member("field_value_factor", object(`"field":"price","missing":2`, g.sometimes("factor", "1.5"),
				g.sometimes("modifier", quoted("log1p log2p ln1p ln2p sqrt square")...))),
			member(shape, object(member("n", object(member("origin", g.integer()), `"scale":5`, g.sometimes("offset", "2"),
				g.sometimes("decay", "0.2"))), mode)),
			member(shape, object(member("place", object(member("origin", g.point()), `"scale":"400km"`)), mode)))
		if body == "" || g.IntN(2) == 0 {
			return object(body, member("weight", pick(g, "0.5", "2", "7")), g.sometimes("filter", inner()))
		}
		return object(body, g.sometimes("filter", inner()))
	}
	return named("function_score", member("query", inner()), member("functions", array(g.several(0, 3, function)...)),
		g.sometimes("score_mode", quoted("sum avg first max min")...), g.sometimes("boost_mode", quoted("replace sum avg max min")...),
		g.sometimes("max_boost", "3"), pick(g, g.boost(), g.boost(), `"min_score":1.1`))
}
