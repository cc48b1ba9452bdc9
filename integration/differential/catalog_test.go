package differential

import (
	"fmt"
	"strings"
)

// The catalog is an index with a field of nearly every type, over so few words
// that most queries match something.

var vocabulary = strings.Fields(`the quick brown fox foxes box lazy dog dogs new york city ny big apple wi-fi WiFi running runs
	quack brawn a of Café 42`)

const catalogDocuments = 60

func (g *generator) word() string {
	return vocabulary[min(g.IntN(len(vocabulary)), g.IntN(len(vocabulary)+6))]
}

func (g *generator) words(least, most int) string {
	return strings.Join(g.several(least, most, func() string {
		return pick(g, g.word(), g.word(), g.word(), g.word(), "new york", "quick brown fox")
	}), " ")
}

func (g *generator) text() string    { return quote(g.words(1, pick(g, 3, 8, 30))) }
func (g *generator) keyword() string { return quote(g.word()) }
func (g *generator) integer() string { return g.number(-3, 20) }
func (g *generator) decimal() string { return fmt.Sprintf("%.2f", g.Float64()*20) }
func (g *generator) address() string { return fmt.Sprintf(`"10.0.%d.%d"`, g.IntN(3), g.IntN(4)) }

func (g *generator) date() string {
	return fmt.Sprintf(`"2024-03-%02dT%02d:30:00Z"`, 20+g.IntN(12), g.IntN(24))
}

func (g *generator) point() string {
	return fmt.Sprintf(`{"lat":%.3f,"lon":%.3f}`, 40+g.Float64()*10, g.Float64()*20-10)
}

// values returns a member with no value, one, or several.
func (g *generator) values(key string, value func() string) string {
	switch g.IntN(6) {
	case 0:
		return ""
	case 1:
		return member(key, array(g.several(2, 3, value)...))
	}
	return member(key, value())
}

func field(name, kind string, parameters ...string) string {
	return member(name, object(append([]string{member("type", quote(kind))}, parameters...)...))
}

func properties(fields ...string) string { return member("properties", object(fields...)) }

const catalogAnalysis = `"analysis":{"filter":{"places":{"type":"synonym_graph","synonyms":["ny, new york, big apple","quick, lazy"]}},` +
	`"normalizer":{"folded":{"type":"custom","filter":["lowercase","asciifolding"]}},` +
	`"analyzer":{"places":{"tokenizer":"standard","filter":["lowercase","places"]},` +
	`"shingled":{"tokenizer":"standard","filter":["lowercase","shingle"]},` +
	`"parts":{"tokenizer":"whitespace","filter":["word_delimiter_graph","lowercase"]}}}`

func catalog(g *generator) index {
	ix := index{Settings: []string{catalogAnalysis}, Routing: "r", Mapping: object(properties(
		field("title", "text", g.sometimes("norms", "false"), g.sometimes("analyzer", `"whitespace"`, `"shingled"`),
			member("fields", object(field("raw", "keyword", g.sometimes("ignore_above", "20"))))),
		field("body", "text", g.sometimes("position_increment_gap", "0", "2"), g.sometimes("search_analyzer", `"places"`, `"parts"`, `"shingled"`),
			member("analyzer", `"standard"`)),
		field("english", "text", member("analyzer", `"english"`)),
		field("copied", "text", g.sometimes("similarity", `"boolean"`)), field("typed", "search_as_you_type"),
		field("tag", "keyword", g.sometimes("normalizer", `"folded"`), g.sometimes("copy_to", `"copied"`)),
		field("n", pick(g, "integer", "long", "short")), field("least", "integer"),
		field("price", pick(g, "float", "double", "half_float")), field("scaled", "scaled_float", member("scaling_factor", 10)),
		field("when", pick(g, "date", "date", "date_nanos"), g.sometimes("format", `"strict_date_optional_time || epoch_millis"`)),
		field("flag", "boolean"), field("ip", "ip"), field("place", "geo_point"),
		field("span", "integer_range"), field("rank", "rank_feature", g.sometimes("positive_score_impact", "false")),
		field("topics", "rank_features"),
		field("family", "join", member("relations", `{"parent":"child"}`)),
		field("notes", "nested", properties(field("text", "text"), field("stars", "integer"),
			field("votes", "nested", properties(field("by", "keyword"))))),
	))}
	for id := 1; id <= catalogDocuments; id++ {
		ix.Documents = append(ix.Documents, g.catalogDocument(id))
	}
	for range pick(g, 0, 3) { // few, or the peer would merge them away at a time of its choosing
		ix.Deleted = append(ix.Deleted, 1+g.IntN(catalogDocuments))
	}
	return ix
}

func (g *generator) catalogDocument(id int) string {
	from, family := g.IntN(15), `"parent"`
	if id > catalogDocuments/4 {
		family = object(member("name", `"child"`), member("parent", quote(g.number(1, catalogDocuments/4))))
	}
	note := func() string {
		return object(g.values("text", g.text), member("stars", g.number(1, 5)), g.values("votes", func() string {
			return object(member("by", g.keyword()))
		}))
	}
	return object(
		g.values("title", g.text), g.values("body", g.text), g.values("english", g.text), g.values("typed", g.text),
		g.values("tag", g.keyword),
		g.values("n", g.integer), member("least", g.number(0, 3)), g.values("price", g.decimal), g.values("scaled", g.decimal),
		g.values("when", g.date),
		g.sometimes("flag", "true", "false"), g.values("ip", g.address), g.values("place", g.point),
		g.sometimes("span", object(member("gte", from), member("lte", from+g.IntN(6)))), g.sometimes("rank", g.number(1, 900)),
		g.sometimes("topics", object(member(pick(g, "a", "b"), g.number(1, 50)))), member("family", family), g.values("notes", note),
	)
}
