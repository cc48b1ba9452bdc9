package server_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func sameHits(t *testing.T, n *nodetest.Node, quick, slow string) {
	t.Helper()
	want := n.Must("POST", "/i/_search", slow)
	n.Must("POST", "/i/_search", quick).Expect(200, "hits.total.value", want.Get("hits.total.value"),
		"hits.hits.*._id", want.Get("hits.hits.*._id"), "hits.hits.*.sort", want.Get("hits.hits.*.sort"))
}

// A keyword has no trigrams.
func TestTrigramsSkipNoMatch(t *testing.T) {
	n, rng := nodetest.Start(t), rand.New(rand.NewPCG(1, 1))
	n.Must("PUT", "/i", `{"mappings":{"properties":{"w":{"type":"wildcard","fields":{"k":{"type":"keyword"}}}}}}`)
	letters, texts := []rune("abcdefghijABCDEFGHIJ0123é漢/"), make([][]rune, 3000)
	var bulk strings.Builder
	for i := range texts {
		texts[i] = []rune("/shared/")
		for range 8 + rng.IntN(12) {
			texts[i] = append(texts[i], letters[rng.IntN(len(letters))])
		}
		bulk.WriteString(ndjson(`{"index":{}}`, `{"w":"`+string(texts[i])+`"}`))
	}
	n.Must("POST", "/i/_bulk?refresh", bulk.String())
	for range 200 {
		text := texts[rng.IntN(len(texts))][4+rng.IntN(6):]
		parts := strings.NewReplacer("<", string(text[:3]), ">", string(text[3:6]))
		kind, pattern := "wildcard", []string{"*<>*", "*<*>*", "/sh*<>*", "*<?*"}[rng.IntN(4)]
		if rng.IntN(2) == 0 {
			kind, pattern = "regexp", []string{".*<>.*", ".*(<)+(>|x).*", ".*<(zzz)?>.*", ".*<>z{0,2}.*", ".*<.*&~(.*zzz.*)"}[rng.IntN(5)]
		}
		pattern, folds := parts.Replace(pattern), rng.IntN(2) == 0
		if folds {
			pattern = strings.ToLower(pattern)
		}
		body := fmt.Sprintf(`{"query":{%q:{"@":{"value":%q,"case_insensitive":%v}}}}`, kind, pattern, folds)
		sameHits(t, n, strings.Replace(body, "@", "w", 1), strings.Replace(body, "@", "w.k", 1))
	}
}

// The points of a runtime field are all measured.
func TestSortsByDistanceSkipNoHit(t *testing.T) {
	n, rng := nodetest.Start(t), rand.New(rand.NewPCG(1, 1))
	n.Must("PUT", "/i", `{"mappings":{"properties":{"p":{"type":"geo_point"}}}}`)
	point := func(spread float64) string {
		return fmt.Sprintf("[%.4f,%.4f]", 180-360*spread*rng.Float64(), 90-180*spread*rng.Float64())
	}
	for round, spread := range []float64{0.2, 1, 0.001} {
		var bulk strings.Builder
		for i := range 4500 {
			points := point(spread)
			if round == 1 && i > 4096 {
				points = []string{"null", "[" + points + "," + point(spread) + "]"}[i%2]
			}
			bulk.WriteString(ndjson(`{"index":{}}`, `{"p":`+points+`}`))
		}
		n.Must("POST", "/i/_bulk?refresh", bulk.String())
	}
	const runtime = `"runtime_mappings":{"r":{"type":"geo_point","script":"for (p in doc['p']) emit(p.lat, p.lon)"}},`
	for range 40 {
		origins := []string{point(1), point(0.2), point(0.001), "[" + point(1) + "," + point(0.2) + "]"}[rng.IntN(4)]
		body := fmt.Sprintf(`"query":{"exists":{"field":"p"}},
			"sort":{"_geo_distance":{"@":%s,"order":%q,"mode":%q,"distance_type":%q,"unit":"km"}}}`,
			origins, []string{"asc", "desc"}[rng.IntN(2)], []string{"min", "max", "avg"}[rng.IntN(3)],
			[]string{"arc", "plane"}[rng.IntN(2)])
		sameHits(t, n, "{"+strings.Replace(body, "@", "p", 1), "{"+runtime+strings.Replace(body, "@", "r", 1))
	}
}
