package differential

import (
	"fmt"
	"regexp"
	"strings"
)

// ledger is a larger catalog in several segments. Most have no parents and
// children, and so are spread over all shards. Every document has one "serial", "day"
// and "least", for the aggregations in which the peer counts a document once for each value.
func ledger(g *generator) index {
	ix, documents := catalog(g), 200
	if g.IntN(6) == 0 {
		documents = 2500 // with their nested ones, more than a block
	}
	for id := len(ix.Documents) + 1; id <= documents; id++ {
		ix.Documents = append(ix.Documents, g.catalogDocument(id))
	}
	ix.Mapping = strings.Replace(ix.Mapping, `"least":`, field("serial", "long")+","+field("day", "date")+`,"least":`, 1)
	for i, doc := range ix.Documents {
		ix.Documents[i] = strings.Replace(doc, `"least":`, member("serial", i)+","+member("day", g.date())+`,"least":`, 1)
	}
	ix.RefreshEvery = pick(g, 0, documents/3+1)
	if g.IntN(4) > 0 {
		family := regexp.MustCompile(`,"family":("parent"|\{[^}]*\})`)
		ix.Routing = ""
		for i, doc := range ix.Documents {
			ix.Documents[i] = family.ReplaceAllString(doc, "")
		}
	}
	return ix
}

func aggregationsRequest(g *generator) request {
	t := &tree{generator: g, alone: true}
	return request{"/_search" + pick(g, "", "", "", "?typed_keys=true"),
		object(`"size":0`, g.sometimes("query", g.filter(2), g.filter(1)), member("aggs", t.level(3)))}
}

func (g *generator) filter(depth int) string {
	if depth > 0 && g.IntN(2) == 0 {
		clause := func() string { return g.filter(depth - 1) }
		return named("bool", member(pick(g, "filter", "should", "must_not"), array(g.several(1, 2, clause)...)))
	}
	return pick(g,
		named("term", member("tag", g.keyword())), named("term", member("least", g.number(0, 3))),
		named("match", member("body", g.keyword())),
		named("range", member("n", object(member(pick(g, "gte", "lt"), g.integer())))),
		named("range", member("when", object(member("lt", g.date())))),
		named("exists", member("field", pick(g, quoted("tag price flag ip")...))))
}

// tree is the place for which aggregations are being made.
type tree struct {
	*generator
	deep   bool   // below another aggregation
	alone  bool   // below nothing that a composite cannot be in
	joined bool   // below children or parent, where the peer keeps scores that are not theirs
	nested string // the path of the documents
}

func (t *tree) level(depth int) string {
	var members []string
	for i := range 1 + t.IntN(2) {
		name := fmt.Sprint("a", i)
		switch {
		case depth > 1 && t.IntN(5) > 0:
			members = append(members, t.buckets(name, depth-1)...)
		case t.IntN(3) == 0:
			members = append(members, t.buckets(name, 0)...)
		default:
			members = append(members, member(name, object(t.metric())))
		}
	}
	return object(members...)
}

func on(kind, name string, members ...string) string {
	return member(kind, object(append([]string{member("field", quote(name))}, members...)...))
}

func (t *tree) numberField() string {
	if t.nested != "" {
		return "notes.stars"
	}
	return pick(t.generator, "n", "n", "least", "price", "scaled", "unmapped")
}

func (t *tree) keyField() (name, missing string) {
	if t.nested != "" {
		return pick(t.generator, "notes.stars", "notes.votes.by"), ""
	}
	choice := pick(t.generator, [2]string{"tag", `"none"`}, [2]string{"tag", `"fox"`}, [2]string{"n", "4"},
		[2]string{"least", "9"}, [2]string{"flag", "true"},
		[2]string{"ip", `"::1"`}, [2]string{"price", "1.5"}, [2]string{"when", `"2024-03-25"`}, [2]string{"unmapped", `"x"`})
	return choice[0], t.sometimes("missing", choice[1])
}

func (t *tree) metric() string {
	g, missing := t.generator, t.sometimes("missing", "2", "0.5")
	key, _ := t.keyField()
	return pick(g,
		on(pick(g, "min", "max", "sum", "avg", "stats"), t.numberField(), missing),
		on(pick(g, "avg", "extended_stats"), "least", member("format", pick(g, `"0.0"`, `"#,##0.00"`))),
		on(pick(g, "min", "max", "stats"), "when", g.sometimes("format", `"yyyy-MM-dd"`)),
		on("extended_stats", t.numberField(), missing, g.sometimes("sigma", "1", "3")),
		on("value_count", key), on("cardinality", pick(g, "tag", "n", "ip", "flag", "notes.stars")),
		on("percentiles", "least", member("hdr", object(g.sometimes("number_of_significant_value_digits", "2"))),
			g.sometimes("keyed", "false"), `"percents":[0,100]`),
		member("weighted_avg", object(member("value", object(member("field", quote(t.numberField())), missing)),
			`"weight":{"field":"least"}`)),
		on(pick(g, "geo_bounds", "geo_centroid"), "place"),
		t.topHits())
}

func (t *tree) topHits() string {
	order := pick(t.generator, quote(t.numberField()), `{"day":"desc"}`, `{"tag":"desc"},"least"`)
	if !t.joined && t.IntN(4) == 0 {
		order = `"_score"`
	}
	switch {
	case *shards == 1:
	case t.nested == "":
		order += `,"serial"` // the peer gives ties to any shard
	default:
		return on("value_count", "notes.stars")
	}
	return member("top_hits", object(`"_source":false`, t.sometimes("from", "1"), member("size", t.number(1, 2)),
		member("sort", array(order)),
		member("track_scores", strings.Contains(order, "_score"))))
}

// buckets returns an aggregation with buckets, and perhaps a pipeline beside it.
func (t *tree) buckets(name string, depth int) []string {
	below := &tree{generator: t.generator, deep: true, joined: t.joined, nested: t.nested}
	kind, many, series := below.singleBucket(t), false, false
	switch t.IntN(4) {
	case 0, 1:
		below, many = &tree{generator: t.generator, deep: true, joined: t.joined, nested: t.nested}, true
		kind = t.groups()
	case 2:
		below, many, series = &tree{generator: t.generator, deep: true, joined: t.joined, nested: t.nested}, true, true
		kind = t.series()
	}
	children := member("m", object(on(pick(t.generator, "max", "sum"), pick(t.generator, "n", "least"))))
	// The peer merges the sub-aggregations of an auto_date_histogram at times of its own.
	if depth > 0 && !strings.HasPrefix(kind, `"auto_`) {
		level := below.level(depth)
		children += "," + level[1:len(level)-1]
	}
	members := []string{
		member(name, object(kind, `"meta":{"a":[1]}`,
			member("aggs", object(children, t.parentPipeline(many, series && !strings.Contains(kind, "min_doc_count")))))),
	}
	if many && t.IntN(4) == 0 && !strings.HasPrefix(kind, `"composite`) {
		members = append(members,
			member(name+"p", named(pick(t.generator, "avg", "sum", "min", "max", "stats", "extended_stats", "percentiles")+"_bucket",
				member("buckets_path", quote(name+pick(t.generator, ">m", ">_count"))), t.gapPolicy())))
	}
	return members
}

func (t *tree) gapPolicy() string { return t.sometimes("gap_policy", `"insert_zeros"`) }

func (t *tree) parentPipeline(many, series bool) string {
	path := member("buckets_path", pick(t.generator, `"m"`, `"_count"`))
	switch {
	case series && t.IntN(3) == 0:
		return member("p", pick(t.generator, named("derivative", path, t.gapPolicy(), t.sometimes("unit", `"1d"`, `"2h"`)),
			named("cumulative_sum", path),
			named("serial_diff", path, t.gapPolicy(), t.sometimes("lag", "2"))))
	case series && t.IntN(10) == 0:
		return member("p", named("bucket_sort", `"sort":[{"m":"desc"},"_key"]`, t.gapPolicy()))
	case many && t.IntN(10) == 0:
		return member("p", named("bucket_sort", member("sort", pick(t.generator, `[{"m":"desc"}]`, `["_count",{"m":{"order":"asc"}}]`)),
			t.gapPolicy(), t.sometimes("from", "1"), t.sometimes("size", "2")))
	}
	return ""
}

// singleBucket also moves the tree to where the bucket's documents are.
func (t *tree) singleBucket(outer *tree) string {
	key, _ := t.keyField()
	switch choice := t.IntN(8); {
	case choice < 3 && t.nested == "notes.votes", choice == 0 && t.nested != "":
		t.nested = ""
		return `"reverse_nested":{}`
	case choice < 3:
		t.alone, t.nested = outer.alone, map[string]string{"": "notes", "notes": "notes.votes"}[t.nested]
		return member("nested", object(member("path", quote(t.nested))))
	case choice == 3 && !outer.deep:
		return `"global":{}`
	case choice == 4 && t.nested == "":
		t.joined = true
		return member(pick(t.generator, "children", "parent"), `{"type":"child"}`)
	case choice == 5 && !outer.deep:
		size := member("shard_size", t.number(1, 30))
		return pick(t.generator, member("sampler", object(size)),
			on("diversified_sampler", "least", size, t.sometimes("max_docs_per_value", "3")))
	case choice == 6 && key != "unmapped": // for which the peer takes all buckets of a parent for one
		return on("missing", key)
	}
	return member("filter", t.filter(1))
}

func (t *tree) order() string {
	return t.sometimes("order", `{"_key":"asc"}`, `{"_key":"desc"}`, `{"_count":"asc"}`, `{"m":"desc"}`, `[{"m":"asc"},{"_count":"desc"}]`)
}

func (t *tree) ranges(end func() string) string {
	one := func() string {
		return object(pick(t.generator, member("from", end()), member("to", end()), member("from", end())+","+member("to", end())))
	}
	return member("ranges", array(t.several(1, 3, one)...))
}

func (t *tree) groups() string {
	g, size := t.generator, member("size", t.number(1, 4))
	key, missing := t.keyField()
	other, _ := t.keyField()
	filters := member("filters", object(member("b", g.filter(1)), member("a", g.filter(0)), g.sometimes("c", g.filter(0))))
	switch choice := g.IntN(16); {
	case choice == 12: // only values that deletes will not remove, as the peer shows those too
		return on("terms", pick(g, "least", "flag"), size, t.order(), `"min_doc_count":0`)
	case choice < 4:
		return on("terms", key, missing, size, t.order(), g.sometimes("shard_size", "2", "100"), g.sometimes("min_doc_count", "3"),
			// The peer subtracts a shard's error of 1 from a bucket's, and then reads that -1 as "unknown".
			g.sometimes("show_term_doc_count_error", fmt.Sprint(*shards == 1)))
	case choice == 4:
		return on("terms", "tag", size, pick(g, `"include":"[a-f].*"`, `"exclude":["the","fox"]`,
			`"include":{"partition":1,"num_partitions":2}`), g.sometimes("execution_hint", `"map"`))
	case choice == 5:
		return member("multi_terms",
			object(member("terms", array(object(member("field", quote(key)), missing), object(member("field", quote(other))))),
				size, t.order()))
	case choice == 6 && !t.deep: // the peer mixes up the buckets of a parent here
		return on("rare_terms", pick(g, "tag", "day", "ip"), g.sometimes("max_doc_count", "2", "4"))
	case choice == 7:
		return member("filters", object(filters, g.sometimes("other_bucket", "true")))
	case choice == 11 && !t.deep: // and here
		return member("adjacency_matrix", object(filters))
	case choice == 8:
		return on("range", t.numberField(), t.ranges(func() string {
			return g.integer() + pick(g, "", ".25")
		}), g.sometimes("keyed", "true"), g.sometimes("missing", "3"))
	case choice == 9:
		return pick(g, on("date_range", "when", t.ranges(g.date), g.sometimes("time_zone", `"Europe/Paris"`)),
			on("ip_range", "ip", t.ranges(g.address)),
			on("geo_distance", "place", member("origin", g.point()), `"unit":"km"`,
				`"ranges":[{"to":300},{"from":200,"to":500},{"from":500}]`))
	case choice == 10:
		return pick(g, on("geohash_grid", "place", member("precision", g.number(1, 3)), size),
			on("geotile_grid", "place", member("precision", g.number(3, 8)), size))
	case t.alone:
		return t.composite()
	}
	return on("terms", key, size, t.order())
}

func (t *tree) zone() string {
	return t.sometimes("time_zone", quoted("Europe/Paris America/Sao_Paulo +05:30 Australia/Lord_Howe")...)
}

func (t *tree) interval() string {
	return pick(t.generator, `"calendar_interval":"day"`, `"calendar_interval":"week"`, `"calendar_interval":"month"`,
		`"fixed_interval":"36h"`, `"fixed_interval":"5d"`)
}

func (t *tree) series() string {
	g := t.generator
	common := pick(g, "", "", "", `"min_doc_count":2`, t.order(), `"keyed":true`)
	switch g.IntN(5) {
	case 0:
		return on("auto_date_histogram", "day", member("buckets", g.number(1, 6)), t.zone(), g.sometimes("minimum_interval", `"day"`))
	case 1, 2:
		offset := g.sometimes("offset", `"+6h"`, `"-90m"`)
		bounds := pick(g, "", "", "", `"extended_bounds":{"min":1710000000000,"max":1712500000000}`,
			`"hard_bounds":{"min":1711200000000,"max":1711700000000}`)
		if t.deep && strings.Contains(bounds, "extended") {
			offset = "" // which the peer applies twice in a bucket that is empty
		}
		return on("date_histogram", "when", t.interval(), t.zone(), common, offset, bounds, g.sometimes("format", `"yyyy-MM-dd HH"`))
	}
	return on("histogram", t.numberField(), member("interval", pick(g, 2.5, 5, 7)), common, g.sometimes("offset", "1", "-0.5"),
		g.sometimes("missing", "11"),
		pick(g, "", "", "", `"extended_bounds":{"min":-8,"max":30}`, `"hard_bounds":{"min":1,"max":14}`))
}

func (t *tree) composite() string {
	g := t.generator
	var sources, after []string
	for i := range 1 + g.IntN(3) {
		name, common := fmt.Sprint("s", i), g.sometimes("order", `"desc"`)
		if g.IntN(3) == 0 {
			common = pick(g, `"missing_bucket":true`, `"missing_bucket":true,"order":"desc"`,
				`"missing_bucket":true,"missing_order":"last"`)
		}
		choice := pick(g, [2]string{on("terms", "tag", common), g.keyword()},
			[2]string{on("terms", pick(g, "least", "serial", "notes.stars"), common), g.integer()},
			[2]string{on("terms", "ip", common), g.address()},
			[2]string{on("histogram", "least", `"interval":2`, common), pick(g, "0", "2")},
			[2]string{on("date_histogram", "day", `"calendar_interval":"day"`, common), pick(g, "1711065600000", "1711584000000")})
		sources, after = append(sources, object(member(name, object(choice[0])))), append(after, member(name, choice[1]))
	}
	return member("composite", object(member("sources", array(sources...)), member("size", g.number(1, 6)),
		g.sometimes("after", object(after...))))
}
