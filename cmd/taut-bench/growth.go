package main

import (
	"errors"
	"fmt"
	"io"
	"time"
)

// grow loads taut alone with many times the logs, and shows what that does to its
// speed and its memory. It then starts it again, and asks each class of queries.
func (b *bench) grow(w io.Writer) error {
	s := b.servers[0]
	fmt.Fprint(w, "| Documents | Ingest (docs/s) | Peak anonymous memory (MB) |\n|--:|--:|--:|\n")
	var c *corpus
	for part := range b.Growth {
		c = logCorpus(b.Logs, b.Seed, part, b.Growth)
		if part == 0 {
			if err := b.recreate(s, c); err != nil {
				return err
			}
		}
		took, err := b.append(s, c, c.bulks)
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "| %d | %.0f | %.0f |\n", (part+1)*b.Logs, float64(b.Logs)/took.Seconds(), megabytes(s.memory.peak().anonymous))
	}
	c.docs *= b.Growth
	disk, err := b.finish(s, c)
	if err = errors.Join(err, s.restart()); err != nil {
		return err
	}
	fmt.Fprintf(w, "\nThe index takes %.0f MB, and is ready %d ms after a start.\n\n| Class | Median (ms) |\n|---|--:|\n",
		megabytes(disk), s.startup.Milliseconds())
	for _, class := range c.classes {
		var result latencies
		for rng := b.queries(timing); len(result.samples[0]) < b.Samples/30+1; {
			began := time.Now()
			if _, err := s.ask(class.next(rng)); err != nil {
				return err
			}
			result.samples[0] = append(result.samples[0], time.Since(began))
		}
		fmt.Fprintf(w, "| %s | %.2f |\n", class.name, result.quantile(0, median))
	}
	fmt.Fprintf(w, "\nPeak anonymous memory in the end: %.0f MB.\n", megabytes(s.memory.peak().anonymous))
	return nil
}
