package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// pair holds a figure for taut and then for the peer.
type pair[T any] [2]T

type bench struct {
	*options
	servers pair[*server]
	report  report
}

// The phases of a class draw different queries, so none is timed that was seen before.
const (
	checking = iota
	warming
	timing
	saturating
	ingesting
	mixing
)

func (b *bench) queries(phase int) *rand.Rand {
	return rand.New(rand.NewPCG(b.Seed, uint64(100+phase)))
}

func (b *bench) settle() {
	for _, s := range b.servers {
		if s != nil {
			s.settle()
		}
	}
}

func (b *bench) run(corpora []*corpus) error {
	b.settle()
	b.report.addCost("start to first answer", "ms", b.each(func(s *server) float64 { return s.startup.Seconds() * 1000 }))
	b.report.addCost("idle resident memory", "MB", b.each(func(s *server) float64 { return megabytes(memoryOf(s.processes).resident) }))
	var classes []class
	for _, c := range corpora {
		if err := b.build(c); err != nil {
			return err
		}
		for _, class := range c.classes {
			class.name = c.name + "/" + class.name
			if b.Classes.MatchString(class.name) {
				classes = append(classes, class)
			}
		}
	}
	if err := forEach(classes, b.check, b.warm); err != nil {
		return err
	}
	if err := b.warmTogether(classes); err != nil {
		return err
	}
	if err := forEach(classes, b.measure); err != nil {
		return err
	}
	err := b.saturate(classes)
	if i := slices.IndexFunc(corpora, func(c *corpus) bool { return c.name == "logs" }); i >= 0 && err == nil {
		err = b.searchDuringIngest(corpora[i], classes)
	}
	b.report.addCost("peak anonymous memory", "MB", b.each(func(s *server) float64 { return megabytes(s.memory.peak().anonymous) }))
	b.report.addCost("peak resident memory", "MB", b.each(func(s *server) float64 { return megabytes(s.memory.peak().resident) }))
	return err
}

// forEach takes all classes through one step, and then through the next.
func forEach(classes []class, steps ...func(class) error) error {
	for _, step := range steps {
		for _, class := range classes {
			if err := step(class); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) each(figure func(*server) float64) pair[float64] {
	return pair[float64]{figure(b.servers[0]), figure(b.servers[1])}
}

func megabytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }

func (b *bench) build(c *corpus) error {
	var rates, disk pair[float64]
	for i, s := range b.servers {
		took, err := b.ingest(s, c)
		if err != nil {
			return err
		}
		progress("%s: %s took %d documents (%.0f MB) in %.1f s", c.name, s.name, c.docs, megabytes(c.bytes), took.Seconds())
		bytes, err := b.finish(s, c)
		if err != nil {
			return err
		}
		rates[i] = float64(c.docs) / took.Seconds()
		disk[i] = megabytes(bytes)
	}
	b.report.addRate(c.name+" ingest", "docs/s", rates)
	b.report.addCost(c.name+" on disk", "MB", disk)
	return nil
}

func (b *bench) samples(c class) int {
	if c.heavy {
		return max(1, b.Samples/10)
	}
	return b.Samples
}

// check compares answers, before anything is timed.
func (b *bench) check(c class) (err error) {
	rng := b.queries(checking)
	for range b.samples(c)/10 + 1 {
		r := c.next(rng)
		var answers pair[[][]byte]
		for i, s := range b.servers {
			if answers[i], err = s.ask(r); err != nil {
				return err
			}
		}
		b.compare(c, r, answers)
	}
	return nil
}

func (b *bench) compare(c class, r request, answers pair[[][]byte]) {
	b.report.compared++
	if found := difference(answers[0], answers[1], b.Update); found != "" {
		b.report.differing++
		progress("%s differs: %s\n  %s %s", c.name, found, r.path, r.body)
	}
}

// warm gives the peer's JIT compiler time. taut only needs its pages mapped.
func (b *bench) warm(c class) error {
	periods := pair[time.Duration]{b.Warmup / 10, b.Warmup}
	for i, period := range periods {
		rng := b.queries(warming)
		for began := time.Now(); time.Since(began) < period; {
			if _, err := b.servers[i].ask(c.next(rng)); err != nil {
				return err
			}
		}
	}
	return nil
}

// warmTogether mixes the classes, so that the peer compiles its code for all of them at once.
func (b *bench) warmTogether(classes []class) error {
	rng := b.queries(mixing)
	var requests []func() error
	for _, c := range classes {
		requests = append(requests, func() error {
			_, err := b.servers[1].ask(c.next(rng))
			return err
		})
	}
	return shareTime(b.WarmFor, requests)
}

// shareTime repeats some requests for a total time, always taking the one that has had the least of it.
func shareTime(total time.Duration, requests []func() error) error {
	spent := make([]time.Duration, len(requests))
	for end := time.Now().Add(total); len(requests) > 0 && time.Now().Before(end); {
		next := slices.Index(spent, slices.Min(spent))
		began := time.Now()
		if err := requests[next](); err != nil {
			return err
		}
		spent[next] += time.Since(began)
	}
	return nil
}

// measure times the same requests on each server, one at a time, in alternating
// rounds so that a slow spell of the machine falls on both.
func (b *bench) measure(c class) (err error) {
	const rounds = 3
	b.settle()
	rng := b.queries(timing)
	result := latencies{class: c.name}
	for range rounds {
		requests := make([]request, b.samples(c)/rounds+1)
		for i := range requests {
			requests[i] = c.next(rng)
		}
		answers := make([]pair[[][]byte], len(requests))
		for side, s := range b.servers {
			before := s.cpu()
			for i, r := range requests {
				began := time.Now()
				if answers[i][side], err = s.ask(r); err != nil {
					return err
				}
				result.samples[side] = append(result.samples[side], time.Since(began))
			}
			result.cpu[side] += s.cpu() - before
		}
		for i, r := range requests {
			b.compare(c, r, answers[i])
		}
	}
	b.report.classes = append(b.report.classes, result)
	progress("%s: %.1fx", c.name, result.ratio(median))
	return nil
}

// mix returns an equal number of requests from each class of searches that is not heavy.
func (b *bench) mix(classes []class, phase int) (requests []request) {
	rng := b.queries(phase)
	for range b.Samples / 3 {
		for _, c := range classes {
			if !c.heavy && !c.writes {
				requests = append(requests, c.next(rng))
			}
		}
	}
	return requests
}

// searchDuringIngest times the mix on one connection, while two others write as fast as they can.
func (b *bench) searchDuringIngest(c *corpus, classes []class) error {
	const writers = 2
	var result latencies
	requests := b.mix(classes, ingesting)
	for side, s := range b.servers {
		b.settle()
		ctx, stop := context.WithTimeout(context.Background(), 5*b.Warmup)
		group, ctx := errgroup.WithContext(ctx)
		for first := range writers {
			group.Go(func() (err error) {
				for i := first; ctx.Err() == nil && err == nil; i += writers {
					err = s.write(c, c.bulks[i%len(c.bulks)])
				}
				return err
			})
		}
		group.Go(func() (err error) {
			defer stop()
			for i := 0; i < len(requests) && ctx.Err() == nil && err == nil; i++ {
				began := time.Now()
				_, err = s.send(requests[i])
				result.samples[side] = append(result.samples[side], time.Since(began))
			}
			return err
		})
		if err := group.Wait(); err != nil || len(result.samples[side]) == 0 {
			return err
		}
	}
	b.report.addCost("search median during ingest", "ms", pair[float64]{result.quantile(0, median), result.quantile(1, median)})
	b.report.addCost("search p99 during ingest", "ms", pair[float64]{result.quantile(0, p99), result.quantile(1, p99)})
	return nil
}

// saturate measures throughput on the mix.
func (b *bench) saturate(classes []class) error {
	requests := b.mix(classes, saturating)
	var rates pair[float64]
	for i, s := range b.servers {
		b.settle()
		var taken atomic.Int64
		var group errgroup.Group
		began := time.Now()
		for range b.Connections {
			group.Go(func() (err error) {
				for n := taken.Add(1); int(n) <= len(requests) && err == nil; n = taken.Add(1) {
					_, err = s.send(requests[n-1])
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		rates[i] = float64(len(requests)) / time.Since(began).Seconds()
	}
	b.report.addRate(fmt.Sprintf("throughput over %d connections", b.Connections), "requests/s", rates)
	return nil
}
