package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

const logProperties = `"@timestamp":{"type":"date"},"level":{"type":"keyword"},"service":{"type":"keyword"},
"host":{"type":"keyword"},"client_ip":{"type":"ip"},"user":{"type":"keyword"},"method":{"type":"keyword"},
"path":{"type":"keyword"},"status":{"type":"short"},"bytes":{"type":"long"},"duration_ms":{"type":"float"},
"message":{"type":"text"}`

// The logs cover a week, almost in order of time.
var logStart = time.Date(2025, time.March, 3, 0, 0, 0, 0, time.UTC)

const (
	logSpan  = 7 * 24 * time.Hour
	services = 24
	hosts    = 400
	users    = 200_000
)

var (
	levels    = []string{"info", "debug", "warn", "error", "fatal"}
	methods   = []string{"GET", "POST", "PUT", "DELETE"}
	statuses  = []int{200, 304, 201, 404, 302, 400, 500, 403, 503}
	resources = []string{"orders", "users", "carts", "items", "payments", "sessions", "reviews", "invoices"}
	events    = []string{
		"request completed for", "cache hit while loading", "cache miss while loading", "slow query on table",
		"retrying upstream call to", "connection reset by peer during", "permission denied when reading", "timeout waiting for lock on",
	}
)

// skewed returns small numbers often and numbers near limit seldom.
func skewed(rng *rand.Rand, limit int) int { return int(math.Pow(float64(limit+1), rng.Float64())) - 1 }

func often[T any](rng *rand.Rand, choices []T) T {
	return choices[min(skewed(rng, len(choices)), skewed(rng, len(choices)))]
}

// logCorpus generates documents whose ids the server chooses, for one of some equal parts of the week.
func logCorpus(docs int, seed uint64, part, parts int) *corpus {
	c := &corpus{name: "logs", properties: logProperties, tenth: `{"range":{"host":{"lt":"host-040"}}}`}
	rng := rand.New(rand.NewPCG(seed, uint64(1+part<<8)))
	var line []byte
	for i := range docs {
		at := logStart.Add(logSpan/time.Duration(docs*parts)*time.Duration(part*docs+i) + time.Duration(rng.Int64N(int64(2*time.Second))))
		user := skewed(rng, users)
		resource := often(rng, resources)
		item := skewed(rng, 5000)
		address := uint32(user) * 2654435761
		line = fmt.Appendf(line[:0], `{"@timestamp":%q,"level":%q,"service":"service-%d","host":"host-%03d","client_ip":"10.%d.%d.%d",`+
			`"user":"user-%d","method":%q,"path":"/api/%s/%d","status":%d,"bytes":%d,"duration_ms":%.2f,"message":"%s %s %d after `+
			`%d attempts"}`,
			at.Format("2006-01-02T15:04:05.000Z"), often(rng, levels), skewed(rng, services), rng.IntN(hosts),
			address>>24, byte(address>>16), byte(address>>8),
			user, often(rng, methods), resource, item, often(rng, statuses), 100+skewed(rng, 500_000), rng.ExpFloat64()*40,
			often(rng, events), resource, item, 1+skewed(rng, 5))
		c.add("", line)
	}
	c.endBulk()
	c.classes = append(logSearches(c), logAggregations(c)...)
	return c
}

func moment(rng *rand.Rand, latest time.Duration) int64 {
	return logStart.UnixMilli() + rng.Int64N(latest.Milliseconds())
}

// during returns a query for a period of the given length, anywhere in the week.
func during(rng *rand.Rand, length time.Duration) string {
	from := moment(rng, logSpan-length)
	return fmt.Sprintf(`{"range":{"@timestamp":{"gte":%d,"lt":%d}}}`, from, from+length.Milliseconds())
}

func ofService(rng *rand.Rand) string {
	return fmt.Sprintf(`{"term":{"service":"service-%d"}}`, rng.IntN(services))
}

func largerThan(rng *rand.Rand) string {
	return fmt.Sprintf(`{"range":{"bytes":{"gte":%d}}}`, 100+rng.IntN(2000))
}

func logSearches(c *corpus) []class {
	filtered := func(name, rest string, filter func(rng *rand.Rand) string) class {
		return c.searches(name, func(rng *rand.Rand) string { return `{"query":{"bool":{"filter":[` + filter(rng) + `]}}` + rest + `}` })
	}
	const newest = `,"sort":[{"@timestamp":"desc"}]`
	return []class{
		filtered("range-narrow", "", func(rng *rand.Rand) string { return during(rng, 10*time.Minute) }),
		filtered("range-wide", `,"track_total_hits":true`, largerThan),
		filtered("range-scattered", "", func(rng *rand.Rand) string {
			from := 10_000 + rng.IntN(400_000)
			return fmt.Sprintf(`{"range":{"bytes":{"gte":%d,"lt":%d}}}`, from, from+from/200)
		}),
		filtered("filters", "", func(rng *rand.Rand) string {
			return fmt.Sprintf(`%s,%s,{"term":{"status":%d}}`, ofService(rng), during(rng, 48*time.Hour), pick(rng, statuses))
		}),
		filtered("sort-newest", newest, ofService),
		filtered("sort-oldest", `,"sort":[{"@timestamp":"asc"}]`, largerThan),
		filtered("sort-number", `,"sort":[{"duration_ms":"desc"}]`, ofService),
		filtered("sort-keyword", `,"sort":[{"path":"desc"},{"@timestamp":"asc"}]`, ofService),
		filtered("match-newest", newest, func(rng *rand.Rand) string {
			return fmt.Sprintf(`{"match":{"message":{"operator":"and","query":"%s %s"}}}`, pick(rng, events), pick(rng, resources))
		}),
		c.searches("search-after", func(rng *rand.Rand) string {
			return fmt.Sprintf(`{"query":%s,"search_after":[%d]%s}`, ofService(rng), moment(rng, logSpan), newest)
		}),
		c.exports("scroll", func(rng *rand.Rand) string { return during(rng, time.Hour) }),
	}
}

func logAggregations(c *corpus) (classes []class) {
	for _, a := range []struct{ name, body string }{
		{"terms-few", `{"terms":{"field":"service","shard_size":100}}`},
		{"terms-many", `{"terms":{"field":"user"}}`},
		{"histogram", `{"date_histogram":{"field":"@timestamp","fixed_interval":"1h"}}`},
		{"histogram-nested", `{"date_histogram":{"field":"@timestamp","calendar_interval":"day","time_zone":"Europe/Paris"},
			"aggs":{"levels":{"terms":{"field":"level"},"aggs":{"took":{"avg":{"field":"duration_ms"}}}}}}`},
		{"cardinality", `{"cardinality":{"field":"user"}}`},
		{"percentiles", `{"percentiles":{"field":"duration_ms"}}`},
		{"composite", `{"composite":{"size":100,"sources":[{"service":{"terms":{"field":"service"}}},{"host":{"terms":{"field":"host"}}},
			{"status":{"terms":{"field":"status"}}}],"after":{"service":"service-1","host":"host-200","status":200}}}`},
		{"stats", `{"stats":{"field":"bytes"}}`},
	} {
		name := "result"
		if a.name == "cardinality" || a.name == "percentiles" {
			name = estimate
		}
		body := func(query string) string {
			return `{"size":0,"query":` + query + `,"aggs":{"` + name + `":` + a.body + `}}`
		}
		classes = append(classes,
			c.searches(a.name, func(*rand.Rand) string { return body(`{"match_all":{}}`) }),
			c.searches(a.name+"-filtered", func(rng *rand.Rand) string { return body(largerThan(rng)) }))
	}
	return classes
}
