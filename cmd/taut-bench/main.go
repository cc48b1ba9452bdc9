// Command taut-bench runs one workload against taut and against a peer that
// speaks the same API. It checks that their answers agree, then prints how many
// times faster, or smaller, taut is.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Taut    string   `default:"bin/taut" help:"A command that takes -E settings, or the URL of a running server, whose bench-* indices are replaced."`
	Peer    string   `xor:"mode" required:"" help:"The same, for OpenSearch or Elasticsearch."`
	Growth  int      `xor:"mode" required:"" help:"Instead of comparing, load taut with this many times the logs."`
	Vectors int      `xor:"mode" required:"" help:"Instead of comparing, load taut with this many vectors, and measure recall against speed."`
	Idle    int      `xor:"mode" required:"" help:"Instead of comparing, give taut this many indices, and measure a restart and its memory."`
	Setting []string `short:"E" sep:"none" help:"A setting of taut's, as name=value."`

	Text      string `type:"existingfile" help:"An NDJSON file for the text corpus. Without it, Debian's dict-gcide, dict-wn and linux-doc are read."`
	TextField string `default:"body" help:"The field of that file to search."`
	TextDocs  int    `default:"-1" help:"The most text documents to load; -1 for all."`
	Logs      int    `default:"2000000" help:"How many log lines to generate, and a tenth as many for a grok pipeline."`
	Weblog    int    `help:"Only ingest this many lines of a web log, through grok, date, user_agent and perhaps geoip."`
	Agents    int    `default:"5000" help:"How many user agents that log draws on."`
	Geoip     string `type:"existingfile" help:"The peer's GeoLite2-City.mmdb, for taut to use too. Without it, that pipeline has no geoip."`
	Dims      int    `default:"384" help:"The dimensions of the vectors."`
	Seed      uint64 `default:"1" help:"Seeds the logs and the queries."`

	Features  int           `help:"Time every feature instead, on this many documents (10000 is usual) and on ten times as many."`
	ClassTime time.Duration `default:"150ms" help:"How long to time each feature at each size, beyond three requests."`
	Reuse     bool          `help:"Keep the indices of features that a running server holds from an earlier run."`

	Nodes    int  `default:"1" help:"Nodes to start of each server."`
	Shards   int  `default:"1" help:"Primary shards of each index."`
	Replicas int  `default:"0" help:"Replicas of each shard."`
	Merge    bool `help:"Force-merge to one segment before searching."`
	Update   bool `help:"Write a tenth of the documents again before searching."`

	Classes     *regexp.Regexp `default:"." help:"Run only the query classes that match."`
	Warmup      time.Duration  `default:"3s" help:"How long to warm the peer on each class."`
	WarmFor     time.Duration  `help:"How long to warm the peer on all classes together, after that."`
	Ingests     int            `default:"1" help:"How often to load each corpus; the median counts."`
	Samples     int            `default:"300" help:"Timed requests in each class; a tenth of that in heavy ones."`
	Connections int            `default:"4" help:"Connections for ingest and for throughput."`
	Chart       string         `type:"path" help:"An SVG file to draw the ratios, or the curves of recall, in."`
}

func main() {
	var o options
	command := kong.Parse(&o, kong.Name("taut-bench"), kong.Description("Compare taut's answers, speed and size with a peer's."))
	command.FatalIfErrorf(run(&o))
}

func run(o *options) (err error) {
	// An interrupt makes the next request fail, so that the servers are stopped and their data removed.
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := &bench{options: o}
	if o.Geoip != "" {
		config, err := configWith(o.Geoip)
		defer os.RemoveAll(config)
		if err != nil {
			return err
		}
		o.Setting = append(o.Setting, "path.conf="+config)
	}
	if b.servers[0], err = startServer(interrupted, "taut", o.Taut, o.Nodes, o.Setting); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.servers[0].stop()) }()
	if o.Growth > 0 {
		return b.grow(os.Stdout)
	}
	if o.Idle > 0 {
		return b.measureIdle(os.Stdout)
	}
	if o.Vectors > 0 {
		return b.measureVectors(os.Stdout)
	}
	if b.servers[1], err = startServer(interrupted, "peer", o.Peer, o.Nodes, nil); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.servers[1].stop()) }()
	if o.Features > 0 {
		return b.measureFeatures(os.Stdout)
	}
	if err := b.compareServers(); err != nil {
		return err
	}
	b.report.print(os.Stdout)
	if o.Chart != "" {
		err = b.report.drawChart(o.Chart)
	}
	if b.report.differing > 0 {
		err = errors.Join(err, fmt.Errorf("%d answers differ", b.report.differing))
	}
	return err
}

func (b *bench) compareServers() error {
	if b.Weblog > 0 {
		return b.measurePipeline()
	}
	corpora, err := loadCorpora(b.options)
	if err != nil {
		return err
	}
	return b.run(corpora)
}

func loadCorpora(o *options) (corpora []*corpus, err error) {
	if o.TextDocs != 0 {
		text, err := textCorpus(o)
		if err != nil {
			return nil, err
		}
		corpora = append(corpora, text)
	}
	if o.Logs > 0 {
		corpora = append(corpora, logCorpus(o.Logs, o.Seed, 0, 1), accessCorpus(o.Logs/10+1, o.Seed))
	}
	return corpora, nil
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
