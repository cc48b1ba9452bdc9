// Command taut-bench runs one workload against taut and against a peer that
// speaks the same API. It checks that their answers agree, then prints how many
// times faster, or smaller, taut is.
package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Taut string `default:"bin/taut" help:"A command that takes -E settings, or the URL of a running server, whose bench-* indices are replaced."`
	Peer string `required:"" help:"The same, for OpenSearch or Elasticsearch."`

	Text      string `type:"existingfile" help:"An NDJSON file for the text corpus. Without it, Debian's dict-gcide, dict-wn and linux-doc are read."`
	TextField string `default:"body" help:"The field of that file to search."`
	TextDocs  int    `default:"-1" help:"The most text documents to load; -1 for all."`
	Logs      int    `default:"2000000" help:"How many log lines to generate, and a tenth as many for a grok pipeline."`
	Seed      uint64 `default:"1" help:"Seeds the logs and the queries."`

	Nodes    int  `default:"1" help:"Nodes to start of each server."`
	Shards   int  `default:"1" help:"Primary shards of each index."`
	Replicas int  `default:"0" help:"Replicas of each shard."`
	Merge    bool `help:"Force-merge to one segment before searching."`

	Classes     *regexp.Regexp `default:"." help:"Run only the query classes that match."`
	Warmup      time.Duration  `default:"3s" help:"How long to warm the peer on each class."`
	Samples     int            `default:"300" help:"Timed requests in each class; a tenth of that in heavy ones."`
	Connections int            `default:"4" help:"Connections for ingest and for throughput."`
}

func main() {
	var o options
	command := kong.Parse(&o, kong.Name("taut-bench"), kong.Description("Compare taut's answers, speed and size with a peer's."))
	command.FatalIfErrorf(run(&o))
}

func run(o *options) (err error) {
	corpora, err := loadCorpora(o)
	if err != nil {
		return err
	}
	b := &bench{options: o}
	for i, target := range []string{o.Taut, o.Peer} {
		if b.servers[i], err = startServer([]string{"taut", "peer"}[i], target, o.Nodes); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, b.servers[i].stop()) }()
	}
	if err := b.run(corpora); err != nil {
		return err
	}
	b.report.print(os.Stdout)
	if b.report.differing > 0 {
		return fmt.Errorf("%d answers differ", b.report.differing)
	}
	return nil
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
		corpora = append(corpora, logCorpus(o.Logs, o.Seed), accessCorpus(o.Logs/10+1, o.Seed))
	}
	return corpora, nil
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
