package migrate

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/compat/settings"
)

// maxNamed is how many differing documents of an index are listed.
const maxNamed = 10

// verify succeeds if the copy has exactly the source's documents, and the source is still at the
// given sequence numbers. It repairs differences as far as allowed permits, and then compares
// again.
func (m *migration) verify(ctx context.Context, i *index, seqNos []int64, allowed permission) error {
	c, err := m.compare(ctx, i, seqNos, allowed)
	if err == nil && c.repaired.Load() {
		c, err = m.compare(ctx, i, seqNos, mayCompare)
	}
	if err != nil {
		return err
	}
	differing := c.differing.Load()
	if differing == 0 && c.held == i.documents && c.held == c.read.Load() {
		return nil
	}
	found := fmt.Sprintf("the source has %d documents and taut %d, and %d are missing or differ", i.documents, c.held, differing)
	if allowed < mayDelete {
		found += ". It is not known who else has written to the copy: " + overwriteAdvice
	}
	return problem(found)
}

// comparison is one pass over the source, in which each document is looked up in the copy. Shards
// are compared concurrently, so its counters are atomic.
type comparison struct {
	*migration
	index   *index
	allowed permission

	read, differing, named atomic.Int64
	held                   int64 // how many documents the copy has at the end
	repaired               atomic.Bool
	// forgetDeletions lets a document take a lower version than a deleted one with its id had.
	forgetDeletions func() error
}

func (m *migration) compare(ctx context.Context, i *index, seqNos []int64, allowed permission) (*comparison, error) {
	c := &comparison{migration: m, index: i, allowed: allowed}
	c.forgetDeletions = sync.OnceValue(func() error {
		wanted := m.workingSettings(i)
		wanted[settings.GCDeletes.Name] = quoted("0s")
		return m.applySettings(ctx, i, wanted)
	})
	m.meter.Start("Verifying "+i.name, 0, i.documents)
	err := m.eachShard(ctx, i, func(ctx context.Context, s shard) error {
		return s.scroll(ctx, `{"match_all":{}}`, func(documents []document) error { return c.check(ctx, documents) })
	})
	if err != nil {
		return nil, err
	}
	if err := refresh(ctx, m.target, i.name); err != nil {
		return nil, err
	}
	if c.held, err = count(ctx, m.target, i.name); err != nil {
		return nil, err
	}
	if allowed == mayDelete && c.held > c.read.Load()-c.differing.Load() {
		if err := c.deleteSurplus(ctx); err != nil {
			return nil, err
		}
	}
	latest, err := m.sourceSeqNos(ctx, i)
	if err == nil && !slices.Equal(latest, seqNos) {
		err = problem("it was written to while it was copied, so the copy is behind: stop the writes, and run again to catch up")
	}
	return c, err
}

func (c *comparison) check(ctx context.Context, documents []document) error {
	copies, err := get(ctx, c.target, c.index.name, documents, true)
	if err != nil {
		return err
	}
	c.read.Add(int64(len(documents)))
	c.meter.Add(len(documents))
	var differing, ahead []document
	for n, want := range documents {
		got := copies[n]
		if got.Routing != want.Routing || got.Version != want.Version || !bytes.Equal(got.Source, oneLine(want.Source)) {
			differing = append(differing, want)
		}
		if got.Version > want.Version {
			// This happens if the source has deleted the document and created it again.
			ahead = append(ahead, want)
		}
	}
	c.differing.Add(int64(len(differing)))
	if c.allowed == mayCompare {
		for _, d := range differing {
			c.name(d, "is missing or differs")
		}
		return nil
	}
	if differing == nil {
		return nil
	}
	return c.repair(ctx, differing, ahead)
}

func (c *comparison) name(d document, fault string) {
	if c.named.Add(1) <= maxNamed {
		c.meter.Printf("%s: document %s %s", c.index.name, d.ID, fault)
	}
}

// repair writes documents again. Those whose copies have a higher version must be deleted first.
func (c *comparison) repair(ctx context.Context, differing, ahead []document) error {
	c.repaired.Store(true)
	if c.allowed == mayDelete {
		if err := c.forgetDeletions(); err != nil {
			return err
		}
		if err := c.deleteDocuments(ctx, c.index, ahead); err != nil {
			return err
		}
	}
	refusals, err := c.store(ctx, c.index, differing)
	for n, refusal := range refusals {
		if refusal != nil {
			c.name(differing[n], "was refused: "+refusal.Error())
		}
	}
	return err
}

// deleteSurplus deletes the copies of documents that the source says it does not have.
func (c *comparison) deleteSurplus(ctx context.Context) error {
	name := c.index.name
	c.meter.Start("Looking for deletions in "+name, 0, c.held)
	body := fmt.Sprintf(`{"size":%d,"_source":false,"sort":["_doc"]}`, c.pageSize(c.index))
	return scroll(ctx, c.target, client.Path(name, "_search")+"?scroll="+keepAlive, body, func(copies []document) error {
		originals, err := get(ctx, c.source, name, copies, false)
		if err != nil {
			return err
		}
		c.meter.Add(len(copies))
		var surplus []document
		for n, original := range originals {
			moved := original.Routing != "" && original.Routing != copies[n].Routing // a get without the source may omit the routing
			if !*original.Found || moved {
				surplus = append(surplus, copies[n])
				c.repaired.Store(true)
			}
		}
		return c.deleteDocuments(ctx, c.index, surplus)
	})
}
