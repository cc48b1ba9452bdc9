package phases

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/searchrequest"
	"github.com/taut-search/taut/engine/search"
)

// aggregationSamples returns the index and the aggregations of the data-driven
// files, beside an index that maps none of their fields.
func aggregationSamples(tb testing.TB) (shards []*reading.Shard, samples []string) {
	paths, err := filepath.Glob("testdata/aggregation_*")
	must(tb, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		must(tb, err)
		lines := strings.Split(string(text), "\n")
		if shards == nil {
			shards = append(newIndex(tb, "i", 2, lines[1], lines[2:slices.Index(lines, "----")]),
				newIndex(tb, "bare", 1, "{}", []string{"{}"})...)
		}
		for _, line := range lines {
			var request struct{ Aggs map[string]json.RawMessage }
			if json.Unmarshal([]byte(line), &request) == nil {
				for _, name := range slices.Sorted(maps.Keys(request.Aggs)) {
					samples = append(samples, string(request.Aggs[name]))
				}
			}
		}
	}
	return shards, samples
}

func checkAnswered(t *testing.T, shards []*reading.Shard, aggregation string) {
	body := `{"size":0,"aggs":{"a":` + aggregation + `}}`
	input := searchrequest.Input{Body: []byte(body), Params: map[string]string{"typed_keys": "true"}}
	response, err := respond(shards, input, make([]*search.Hit, len(shards)))
	if err == nil && !json.Valid(response) || err != nil && compat.AsError(err).Status >= 500 {
		t.Fatalf("%s: %s, %v", body, response, err)
	}
}

// Parents make buckets that no shard has, that are empty, and that overlap.
func TestAnyAggregationFitsInAnyBucket(t *testing.T) {
	shards, samples := aggregationSamples(t)
	for _, parent := range []string{
		`"histogram":{"field":"n","interval":8}`, `"terms":{"field":"k","min_doc_count":0}`, `"filter":{"match_none":{}}`,
		`"nested":{"path":"o"}`,
		`"range":{"field":"f","ranges":[{"to":0},{"to":3},{"from":1}]}`, `"sampler":{}`, `"auto_date_histogram":{"field":"d"}`,
		`"random_sampler":{"probability":0.5}`,
		`"multi_terms":{"terms":[{"field":"k"},{"field":"n"}]}`, `"composite":{"sources":[{"k":{"terms":{"field":"k"}}}]}`,
		`"variable_width_histogram":{"field":"n"}`,
	} {
		for _, child := range samples {
			checkAnswered(t, shards, `{`+parent+`,"aggs":{"b":`+child+`}}`)
			checkAnswered(t, shards[2:], `{`+parent+`,"aggs":{"b":`+child+`}}`)
		}
	}
}

func TestAggregationsTakeExtremeNumbers(t *testing.T) {
	shards, samples := aggregationSamples(t)
	samples = append(samples,
		`{"date_histogram":{"field":"d","calendar_interval":"year","offset":1,"missing":2,"extended_bounds":{"min":3,"max":4},`+
			`"time_zone":"CET"}}`,
		`{"date_histogram":{"field":"n","fixed_interval":"1d","missing":1,"hard_bounds":{"min":2,"max":3}}}`,
		`{"auto_date_histogram":{"field":"d","missing":1}}`,
		`{"histogram":{"field":"f","interval":1,"offset":2,"missing":3,"extended_bounds":{"min":4,"max":5}}}`,
		`{"variable_width_histogram":{"field":"f","missing":1,"shard_size":50}}`,
		`{"terms":{"field":"n","size":1,"shard_size":2,"missing":3,"min_doc_count":0,"include":{"partition":0,"num_partitions":1}}}`,
		`{"percentiles":{"field":"f","missing":1,"tdigest":{"compression":2}}}`, `{"percentiles":{"field":"n","missing":1,"hdr":{}}}`,
		`{"cardinality":{"field":"n","missing":1,"precision_threshold":2}}`)
	for _, sample := range samples {
		for _, at := range regexp.MustCompile(`[:\[,]([0-9][-0-9.e]*)`).FindAllStringSubmatchIndex(sample, -1) {
			for extreme := range strings.FieldsSeq("0 -1 2147483647 9223372036854775807 -9223372036854775808 1e308 1e-320 1e999") {
				checkAnswered(t, shards, sample[:at[2]]+extreme+sample[at[3]:])
			}
		}
	}
}

func FuzzAggregation(f *testing.F) {
	shards, samples := aggregationSamples(f)
	for _, sample := range samples {
		f.Add(sample)
	}
	f.Fuzz(func(t *testing.T, aggregation string) { checkAnswered(t, shards, aggregation) })
}
