package main

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

var (
	shards = flag.Int("shards", 1, "of each index in BenchmarkWorkload")
	config = flag.String("config", "", "a config folder with ingest-geoip/GeoLite2-City.mmdb, for the web log")
)

// BenchmarkWorkload runs the workload on a node in this process, so that
// -cpuprofile sees the server. Select with -bench Workload/logs/ingest and the like.
func BenchmarkWorkload(b *testing.B) {
	o := &options{TextField: "body", TextDocs: -1, Seed: 1, Shards: *shards, Connections: 4}
	for name, load := range map[string]func() (*corpus, error){
		"text":   func() (*corpus, error) { return textCorpus(o) },
		"logs":   func() (*corpus, error) { return withTables(logCorpus(1_000_000, o.Seed, 0, 1)), nil },
		"grok":   func() (*corpus, error) { return accessCorpus(200_000, o.Seed), nil },
		"weblog": func() (*corpus, error) { return webCorpus(200_000, 5000, *config != "", o.Seed), nil },
	} {
		b.Run(name, func(b *testing.B) {
			c, err := load()
			if err != nil {
				b.Skip(err)
			}
			s := &server{name: "taut", urls: []string{nodetest.Start(b, "path.conf="+cmp.Or(*config, b.TempDir())).URL}}
			profile(b, &bench{options: o, servers: pair[*server]{s, s}}, c)
		})
	}
}

// withTables adds classes in ES|QL, which the peer of a comparison does not speak.
func withTables(logs *corpus) *corpus {
	for i, commands := range []string{
		`WHERE status == 200 AND bytes > 500 | STATS COUNT(*), SUM(bytes), MAX(duration_ms)`,
		`WHERE bytes > 200 | STATS AVG(bytes), COUNT_DISTINCT(user), MEDIAN(duration_ms) BY service`,
		`STATS total = SUM(bytes) BY path | SORT total DESC | LIMIT 10`,
		`STATS n = COUNT(*) BY host, user | SORT n DESC | LIMIT 10`,
		`STATS COUNT(*) BY BUCKET(@timestamp, 1 hour), level | LIMIT 1000`,
		`STATS AVG(LENGTH(path)) BY LEFT(host, 6), bytes / 100000 | LIMIT 100`,
		`WHERE message LIKE \"*42*\" | STATS COUNT(*)`,
		`WHERE level == \"error\" | SORT bytes DESC | LIMIT 20`,
	} {
		query := request{"POST", "/_query", `{"query":"FROM ` + logs.index() + " | " + commands + `"}`}
		logs.classes = append(logs.classes, class{name: fmt.Sprint("esql-", i), next: func(*rand.Rand) request { return query }})
	}
	return logs
}

func profile(b *testing.B, workload *bench, c *corpus) {
	s, loaded := workload.servers[0], false
	load := func(b *testing.B) {
		if _, err := workload.load(s, c, c.bulks); err != nil {
			b.Fatal(err)
		}
		loaded = true
	}
	b.Run("ingest", func(b *testing.B) {
		for b.Loop() {
			load(b)
		}
	})
	for _, class := range c.classes {
		b.Run(class.name, func(b *testing.B) {
			if !loaded {
				load(b)
			}
			for rng := workload.queries(timing); b.Loop(); {
				if _, err := s.ask(class.next(rng)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
