package phases

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/search"
)

func oneOf[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func randomWords(rng *rand.Rand, n int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = fmt.Sprint("w", rng.IntN(1+rng.IntN(20)))
	}
	return strings.Join(words, " ")
}

func randomScript(rng *rand.Rand) string {
	return `"script":{"source":"` + oneOf(rng, "_score * Math.log(2 + doc.n.value)", "_score + doc.rising.value / 1000",
		"Math.pow(_score, 2) / (1 + doc.n.value)",
		"10 / (1 + _score)", "Math.abs(doc.x.value) + _score", "Math.max(_score, doc.x.value)", "_score + doc.rising.value % 7",
		"doc.n.value - _score + 100",
		"doc.rare.size() == 0 ? _score : doc.rare.value",
		"if (doc.n.empty || doc.rising.value < 9000) { return _score } _score * doc.n.value") + `"}`
}

func randomFunction(rng *rand.Rand) string {
	function := oneOf(rng, `"script_score":{`+randomScript(rng)+`},`, `"gauss":{"n":{"origin":50,"scale":20}},`,
		`"random_score":{"seed":1,"field":"n"},`, ``,
		fmt.Sprintf(`"field_value_factor":{"field":%q,"missing":%d,"modifier":%q},`,
			oneOf(rng, "n", "rising", "rare"), oneOf(rng, 1, 5000), oneOf(rng, "none", "log1p", "sqrt", "reciprocal", "square")),
		`"field_value_factor":{"field":"x","modifier":"square","factor":-0.5},`)
	return fmt.Sprintf(`{%s%s"weight":%v}`, function, oneOf(rng, ``, `"filter":{"term":{"t":"w3"}},`), oneOf(rng, 1, 1, 0, 0.25, 3))
}

func randomRescoredQuery(rng *rand.Rand) string {
	match := fmt.Sprintf(`{%q:{"t":%q}}`, oneOf(rng, "match", "match", "match_phrase"), randomWords(rng, 2))
	switch rng.IntN(8) {
	case 0:
		return match
	case 1, 2:
		return fmt.Sprintf(`{"script_score":{"query":%s,%s,"boost":%v}}`, match, randomScript(rng), oneOf(rng, 1, 2.5))
	case 3:
		return fmt.Sprintf(`{"boosting":{"positive":%s,"negative":{"term":{"t":"w1"}},"negative_boost":%v}}`, match, oneOf(rng, 0.5, 2))
	case 4:
		return fmt.Sprintf(`{"bool":{"should":[%s,%s]}}`, match, randomRescoredQuery(rng))
	}
	functions := []string{randomFunction(rng), randomFunction(rng), randomFunction(rng)}[rng.IntN(3):]
	return fmt.Sprintf(`{"function_score":{"query":%s,"functions":[%s],"score_mode":%q,"boost_mode":%q,"max_boost":%v}}`,
		match, strings.Join(functions, ","),
		oneOf(rng, "multiply", "sum", "avg", "max", "min", "first"), oneOf(rng, "multiply", "sum", "avg", "max", "min", "replace"),
		oneOf(rng, 1e9, 1e9, 50))
}

// page returns the merged hits of the shards, as their scores and documents.
func page(t *testing.T, shards []*reading.Shard, body string, threshold *SharedThreshold) (found []string, total Total) {
	t.Helper()
	q, err := searchrequest.Parse(searchrequest.Input{Body: []byte(body)})
	must(t, err)
	results := make([]*ShardResult, len(shards))
	for i, s := range shards {
		results[i], err = Query(context.Background(), q, s, QueryOptions{Threshold: threshold})
		must(t, err)
	}
	p, err := Merge(context.Background(), q, results, nil, nil)
	must(t, err)
	taken := make([]int, len(shards))
	for _, shard := range p.order[:min(len(p.order), 10)] {
		hit := p.Hits(int(shard))[taken[shard]]
		found, taken[shard] = append(found, fmt.Sprint(shard, hit.Doc, hit.Score)), taken[shard]+1
	}
	return found, p.Total
}

// A page as large as a shard lets nothing be skipped.
func TestSkippingLosesNoHit(t *testing.T) {
	const perShard, shardCount = 9000, 2
	rng := rand.New(rand.NewPCG(1, 1))
	docs := make([]string, perShard*shardCount)
	for i := range docs {
		docs[i] = fmt.Sprintf(`{"t":%q,"n":%d,"rising":%d,"x":%v%s}`, randomWords(rng, 1+rng.IntN(12)), 1+rng.IntN(100),
			i+1, rng.NormFloat64(), oneOf(rng, "", "", `,"rare":[7,90]`))
	}
	shards := newIndex(t, "i", shardCount,
		`{"properties":{"t":{"type":"text"},"n":{"type":"long"},"rising":{"type":"long"},"x":{"type":"float"},"rare":{"type":"long"}}}`,
		docs)
	for range 300 {
		query, counted := randomRescoredQuery(rng), oneOf(rng, "false", "true", "1", "300", "5000")
		body := func(size int) string {
			return fmt.Sprintf(`{"query":%s,"size":%d,"track_total_hits":%s}`, query, size, counted)
		}
		want, wantTotal := page(t, shards, body(perShard), nil)
		if got, total := page(t, shards, body(10), new(SharedThreshold)); !slices.Equal(got, want) || total != wantTotal {
			t.Fatalf("%s\n got %v of %v\nwant %v of %v", body(10), got, total, want, wantTotal)
		}
	}
}

// A local variable keeps a script from being run a block at a time.
func TestFormulasAgreeWithScripts(t *testing.T) {
	rng, docs := rand.New(rand.NewPCG(2, 2)), make([]string, 6000)
	for i := range docs {
		docs[i] = fmt.Sprintf(`{"n":%d,"x":%v,"k":[%d,%d]%s}`, rng.IntN(100), rng.NormFloat64(), rng.IntN(3),
			rng.IntN(9), oneOf(rng, "", `,"rare":[7,90]`, `,"rare":1`))
	}
	shards := newIndex(t, "i", 1, `{"properties":{"n":{"type":"long"},"x":{"type":"float"},"k":{"type":"long"},"rare":{"type":"long"}}}`,
		docs)
	for _, number := range []string{"doc.n.value * 2", "doc.x.value > 0 ? doc.n.value / 7 : -doc.x.value",
		"doc.rare.size() * 30", "doc.rare.empty ? 0 : doc.rare.value",
		"doc.n.value == 0 ? 1 : 100 / doc.n.value", "doc.rare.value"} {
		for _, request := range []string{
			`{"query":{"script":{"script":"%s(%s) > 20 && !doc.rare.isEmpty()"}},"track_total_hits":true}`,
			`{"query":{"range":{"n":{"gt":40}}},"sort":{"_script":{"type":"number","order":"desc","script":"%s%s"}}}`,
			`{"size":0,"aggs":{"k":{"terms":{"field":"k"},"aggs":{"s":{"stats":{"script":"%s%s"}}}}}}`,
		} {
			answer := func(prefix string) string {
				reply, err := respond(shards, searchrequest.Input{Body: fmt.Appendf(nil, request, prefix, number)}, make([]*search.Hit, 1))
				_, found, _ := strings.Cut(string(reply), `"hits"`)
				return fmt.Sprint(err != nil, found)
			}
			if got, want := answer(""), answer("int unused = 0; "); got != want ||
				strings.HasPrefix(got, "true") != (number == "doc.rare.value") {
				t.Errorf(request+"\n got %s\nwant %s", "", number, got, want)
			}
		}
	}
}

func TestRuntimeFormulasAgreeWithScripts(t *testing.T) {
	rng, docs := rand.New(rand.NewPCG(3, 3)), make([]string, 9000)
	for i := range docs {
		docs[i] = fmt.Sprintf(`{"n":%d,"w":"%s-%d"%s}`, rng.IntN(1000), oneOf(rng, "ab", "Straße", "İx", "𝄞y"), rng.IntN(40),
			oneOf(rng, "", `,"rare":"q"`, `,"rare":"Long"`))
	}
	shards := newIndex(t, "i", 2, `{"properties":{"n":{"type":"long"},"w":{"type":"keyword"},"rare":{"type":"keyword"}}}`, docs)
	for _, field := range []struct {
		kind, script string
		fails        bool
	}{
		{"long", "emit(doc.n.value / params.step / 3)", false},
		{"long", "emit(doc.n.value * 9223372036854775807L % 5)", false},
		{"long", "emit(doc.w.value.length() + doc.w.value.indexOf('-'))", false},
		{"long", "emit(doc.n.value / 2.0)", true},
		{"long", "emit(10 / doc.n.value)", true},
		{"double", "if (doc.n.value % 3 == 0) { emit(Math.floor(Math.sqrt(doc.n.value))) }", false},
		{"boolean", "emit(doc.w.value.startsWith('S') || doc.w.value == 'ab-1')", false},
		{"keyword", "emit(doc.w.value.substring(0, params.step - 4).toUpperCase())", false},
		{"keyword", "emit(doc.w.value.substring(5))", true},
		{"keyword", "if (doc.rare.size() > 0) emit(doc.rare.value.toLowerCase() + '!'); else emit('none')", false},
		{"keyword", "emit(doc.rare.value)", true},
	} {
		answer := func(prefix string) string {
			body := fmt.Appendf(nil, `{"size":0,"runtime_mappings":{"made":{"type":%q,"script":{"source":%q,"params":{"step":7}}}},
				"aggs":{"all":{"terms":{"field":"made","size":200}}}}`, field.kind, prefix+field.script)
			reply, err := respond(shards, searchrequest.Input{Body: body}, make([]*search.Hit, 2))
			_, found, _ := strings.Cut(string(reply), `"aggregations"`)
			return fmt.Sprint(err != nil, found)
		}
		if got, want := answer(""), answer("int unused = 0; "); got != want || strings.HasPrefix(got, "true") != field.fails {
			t.Errorf("%s\n got %s\nwant %s", field.script, got, want)
		}
	}
}
