package differential

import "strings"

// Results are asked of the catalog, with queries that score exactly alike on both
// servers, so that a cut after some hits falls in the same place.

func resultsRequest(g *generator) request {
	members := []string{
		member("query", pick(g, g.plainQuery(), g.plainQuery(), g.withInnerHits())), member("size", pick(g, 3, 10, 100)),
		g.sometimes("from", "2"),
		member("_source", pick(g, "false", `["n","notes.stars"]`)), g.sometimes("post_filter", g.plainQuery()),
		g.sometimes("min_score", "0.71"),
		g.sometimes("fields", g.fetchedFields()), g.sometimes("docvalue_fields", g.columns()), `"track_total_hits":true`,
	}
	switch g.IntN(5) {
	case 0:
		members = append(members, member("rescore", array(g.several(1, 2, g.rescorer)...)))
	case 1:
		members = append(members, member("collapse", g.collapse()), g.sometimes("sort", g.sort()))
	case 2, 3:
		members = append(members, member("sort", g.sort()), g.sometimes("track_scores", "true"))
	}
	return request{"/_search", object(members...)}
}

func (g *generator) plainQuery() string {
	return pick(g, named("match_all"), g.on("match", "title", member("query", g.keyword())),
		g.on("term", "english", member("value", g.keyword())), g.on("range", "n", member("gte", g.integer())))
}

func (g *generator) withInnerHits() string {
	inner := func(sort string, more ...string) string {
		return member("inner_hits", object(append(more, g.sometimes("size", "1", "5"), g.sometimes("from", "1"),
			g.sometimes("name", `"inner"`), g.sometimes("sort", sort))...))
	}
	votes := named("nested", `"path":"notes.votes"`,
		member("query", pick(g, named("match_all"), g.on("prefix", "notes.votes.by", member("value", quote(g.start()))))),
		inner(`{"notes.votes.by":"desc"}`, g.sometimes("docvalue_fields", `["notes.votes.by"]`)))
	note := pick(g, votes, g.on("match", "notes.text", member("query", g.keyword())),
		g.on("range", "notes.stars", member("gte", g.number(1, 5))))
	byVotes := `{"notes.votes.by":{"nested":{"path":"notes.votes"}}}`
	return pick(g, votes,
		named("nested", `"path":"notes"`, member("query", note), g.scoreMode(), inner(pick(g, `["notes.stars"]`, byVotes),
			g.sometimes("_source", "false", `["notes.stars"]`),
			g.sometimes("highlight", `{"number_of_fragments":0,"fields":{"notes.text":{}}}`))),
		named("has_child", `"type":"child"`, member("query", g.plainQuery()), g.scoreMode(), inner(`{"n":"desc"}`, `"_source":"n"`)),
		named("has_parent", `"parent_type":"parent"`, member("query", g.plainQuery()), inner(`["n"]`, `"_source":"n"`)))
}

func (g *generator) fetchedFields() string {
	return array(g.several(1, 3, func() string {
		return pick(g, append(quoted("title t*g title.raw n least ip flag when span"), `{"field":"when","format":"yyyy/MM/dd"}`)...)
	})...)
}

func (g *generator) columns() string {
	return array(pick(g, quoted("least ip flag price scaled title.raw")...),
		pick(g, `"when"`, `{"field":"when","format":"epoch_second"}`, `{"field":"n","format":"#.0"}`))
}

func (g *generator) rescorer() string {
	return object(g.sometimes("window_size", "2", "20"), member("query", object(member("rescore_query", g.plainQuery()),
		g.sometimes("query_weight", "0.5", "0"), g.sometimes("rescore_query_weight", "2"),
		g.sometimes("score_mode", quoted("multiply avg max min")...))))
}

func (g *generator) collapse() string {
	inner := object(`"name":"more","_source":false`, g.sometimes("size", "1", "5"),
		pick(g, "", `"sort":["_score",{"n":"desc"}],"track_scores":true`, `"collapse":{"field":"least"}`))
	return object(member("field", pick(g, `"least"`, `"single"`)), g.sometimes("inner_hits", inner))
}

func (g *generator) sort() string {
	return array(g.several(1, 2, func() string {
		order, mode := g.sometimes("order", `"desc"`), g.sometimes("mode", quoted("min max avg")...)
		notes := []string{`"path":"notes"`, g.sometimes("filter", g.on("range", "notes.stars", member("lte", g.number(1, 5))))}
		votes := member("nested", object(`"path":"notes.votes"`, g.sometimes("filter", `{"prefix":{"notes.votes.by":"b"}}`)))
		return pick(g,
			named(pick(g, "n", "price"), order, mode, g.sometimes("missing", `"_first"`)),
			named(pick(g, "n", "price"), order, member("numeric_type", pick(g, `"double"`, `"long"`))),
			named("_geo_distance", member("place", pick(g, g.point(), array(g.point(), g.point()))), order, mode,
				g.sometimes("unit", `"km"`), g.sometimes("distance_type", `"plane"`)),
			named("notes.stars", order, g.sometimes("mode", quoted("sum avg max")...), g.sometimes("missing", "3"),
				member("nested", object(append(notes, g.sometimes("max_children", "1"))...))),
			named("notes.votes.by", order, member("nested", object(append(notes, votes)...))))
	})...)
}

// collapsible is the catalog with a keyword that has one value at most.
func collapsible(g *generator) index {
	ix := catalog(g)
	ix.Mapping = strings.Replace(ix.Mapping, `"properties":{`, `"properties":{`+field("single", "keyword")+",", 1)
	for i, doc := range ix.Documents {
		ix.Documents[i] = object(pick(g, "", member("single", g.keyword()), member("single", g.keyword())), doc[1:len(doc)-1])
	}
	return ix
}

// markedRequest compares the words that any query marks.
func markedRequest(g *generator) request {
	leaf := func() string {
		return pick(g, g.fullTextQuery, g.manyFieldsQuery, g.stringQuery, g.termQuery, g.positionalQuery)()
	}
	query := pick(g, leaf(), leaf(), named("bool", member("should", array(leaf(), leaf())),
		g.sometimes("must_not", g.on("match", "body", member("query", g.text())))))
	highlight := object(`"number_of_fragments":0`, member("highlight_query", query), member("fields", named(g.textField())))
	return request{"/_search", object(`"size":100,"_source":false`, member("highlight", highlight))}
}

// prose is an index of sentences, to cut fragments from. The field with term vectors
// has one value, as the peer's fvh lets a fragment run on into the next.
func prose(g *generator) index {
	ix := index{
		Mapping: object(properties(field("text", "text", `"term_vector":"with_positions_offsets"`), field("plain", "text"),
			field("tag", "keyword"))),
	}
	sentence := func() string {
		return pick(g, "The", "the", "A", "(The", `"Big`, "35", "Éa") + " " +
			strings.Join(g.several(1, 3, func() string { return g.words(1, 6) }), pick(g, ", ", " <b> & ", " - ", "; ", " 😀 ")) +
			pick(g, ". ", ". ", "! ", "?\n", ".  ", ".) ", ": ")
	}
	text := func() string { return quote(strings.Join(g.several(1, 8, sentence), "")) }
	for range 20 {
		ix.Documents = append(ix.Documents, object(member("text", text()), g.values("plain", text), g.values("tag", g.keyword)))
	}
	return ix
}

// fragmentsRequest compares whole fragments.
func fragmentsRequest(g *generator) request {
	kind, name := pick(g, "unified", "unified", "plain", "fvh"), pick(g, "text", "plain")
	options := []string{
		member("type", quote(kind)), g.sometimes("fragment_size", "20", "50", "150"), g.sometimes("number_of_fragments", "0", "1", "2"),
		g.sometimes("encoder", `"html"`), g.sometimes("no_match_size", "30"), g.sometimes("order", `"score"`),
	}
	switch kind {
	case "unified":
		options = append(options, g.sometimes("boundary_scanner", `"word"`))
	case "plain": // the peer keeps its fragments in order of score even so
		options[len(options)-1] = `"order":"score"`
		options = append(options, member("fragmenter", pick(g, `"simple"`, `"span"`)))
	case "fvh":
		name, options = "text", append(options, g.sometimes("boundary_scanner", `"word"`, `"sentence"`))
	}
	query := pick(g, named("match", member(name, quote(g.word()+" "+g.word()))), named("match_phrase", member(name, `"new york"`)),
		named("term", member("tag", g.keyword())))
	return request{
		"/_search", object(member("query", query), `"size":20,"_source":false,"sort":"_doc"`,
			member("highlight", object(append(options, member("fields", named(name)))...))),
	}
}
