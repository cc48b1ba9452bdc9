package monitor

import (
	"context"
	"maps"
	"slices"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/meter"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/group"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// Detail says which figures of indices are wanted, and how they are broken down.
type Detail struct {
	Metrics                                   []string // none for all
	Level                                     string
	Groups, FielddataFields, CompletionFields []string // patterns
	FileSizes                                 bool
	ClosedSegments                            bool // count those of closed indices too
}

// workOf returns the cumulative counters of a copy. It takes no lock that a write holds.
func workOf(c *shard.Copy) *Stats {
	s, m, w := zeros(), &c.Meters, c.Engine().Work()
	*s.Indexing = indexingStats{
		Total: w.Indexed, Millis: w.Indexing.Time.Milliseconds(), Failed: m.Failed.Load(), Deletes: w.Deleted,
		NoopUpdates: m.NoopUpdates.Load(), ThrottleMillis: w.Stalls.Time.Milliseconds(),
	}
	found, gets := m.Found.Read(), m.Gets.Read() // in this order, so that none is found but not yet counted
	*s.Get = getStats{
		Total: gets.Count, Millis: gets.Millis, Found: found.Count, FoundMillis: found.Millis, Missing: gets.Count - found.Count,
		MissingMillis: gets.Millis - found.Millis, Current: 0,
	}
	scrolls, suggests, bulks := m.Scrolls.Read(), m.Suggests.Read(), m.Bulks.Read()
	s.Search.Phases = phasesOf(&m.Phases)
	s.Search.Scrolls, s.Search.ScrollMillis, s.Search.Suggests, s.Search.SuggestMillis = scrolls.Count, scrolls.Millis,
		suggests.Count, suggests.Millis
	*s.Merges = mergeStats{Total: w.Merges.Count, Millis: w.Merges.Time.Milliseconds(), Docs: w.Merged.Docs, Bytes: w.Merged.Bytes}
	*s.Refresh = refreshStats{
		Total: w.Refreshes.Count, Millis: w.Refreshes.Time.Milliseconds(), External: w.Refreshes.Count,
		ExternalMillis: w.Refreshes.Time.Milliseconds(), Listeners: 0,
	}
	*s.Flush = flushStats{w.Flushes.Count, w.UnaskedFlushes, w.Flushes.Time.Milliseconds()}
	*s.Bulk = bulkStats{Total: bulks.Count, Millis: bulks.Millis, Bytes: m.BulkBytes.Load()}
	*s.RequestCache = c.Cache.Stats()
	s.RequestCache.Bytes = 0
	filters := c.Filters.Stats()
	*s.QueryCache = queryCacheStats{
		Lookups: filters.Hits + filters.Misses, Hits: filters.Hits, Misses: filters.Misses, Count: filters.Added,
		Evictions: filters.Added - filters.Held,
	}
	return s.plus(nil)
}

func phasesOf(p *meter.Phases) Phases {
	queries, fetches := p.Queries.Read(), p.Fetches.Read()
	return Phases{Queries: queries.Count, QueryMillis: queries.Millis, Fetches: fetches.Count, FetchMillis: fetches.Millis}
}

// keepWorkOf keeps a node's counters from falling when a copy leaves it.
func (s *Service) keepWorkOf(c *shard.Copy) {
	if c.Engine() != nil {
		work := workOf(c)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.removedCopies.plus(work)
	}
}

// measure returns all the figures of a copy, whose engine is in the given state.
func measure(node *cluster.Node, c *shard.Copy, e engine.Stats, d *Detail) (*Stats, error) {
	s := workOf(c)
	s.measureLoad(c)
	*s.Docs, *s.Shards = docStats{e.Docs, e.DeletedDocs, e.StoreBytes}, shardCount{1}
	*s.Store = storeStats{Bytes: e.StoreBytes, DataSetBytes: e.StoreBytes}
	*s.Translog = translogStats{
		Ops: e.TranslogOps, Bytes: e.TranslogBytes, UncommittedOps: e.UncommittedOps, UncommittedBytes: e.UncommittedBytes,
		AgeMillis: e.TranslogAge.Milliseconds(),
	}
	s.Segments.Count, s.Segments.BufferBytes, s.Refresh.Listeners = int64(e.Segments), e.BufferBytes, int64(e.RefreshWaiters)
	if c.Index().Closed && !d.ClosedSegments {
		s.Segments.Count = 0
	}
	s.RequestCache.Bytes = c.Cache.Stats().Bytes
	filters := c.Filters.Stats()
	s.QueryCache.Bytes, s.QueryCache.Size = filters.Bytes, filters.Held
	if d.FileSizes {
		s.Segments.Files["segment"] = fileSizes{e.StoreBytes, int64(e.Segments), "Segments"}
	}
	s.Search.Groups = map[string]Phases{}
	for label, phases := range c.Meters.Groups() {
		if compat.MatchAny(d.Groups, label) || slices.Contains(d.Groups, "_all") {
			s.Search.Groups[label] = phasesOf(phases)
		}
	}
	if !d.needsFields() {
		return s, nil
	}
	return s, c.Error(s.measureFields(node, c, d))
}

// needsFields reports whether any figure is wanted that takes a look at each field.
func (d *Detail) needsFields() bool {
	isWanted := func(metric string) bool { return wants(d.Metrics, metric) }
	return slices.ContainsFunc([]string{"fielddata", "completion", "dense_vector", "sparse_vector"}, isWanted)
}

// measureLoad fills in what is in progress.
func (s *Stats) measureLoad(c *shard.Copy) {
	m, w := &c.Meters, c.Engine().Work()
	s.Indexing.Current, s.Indexing.Throttled, s.Get.Current = w.Indexing.Running, w.Stalls.Running > 0, m.Gets.Read().Current
	s.Search.Contexts, s.Search.QueryCurrent, s.Search.FetchCurrent = m.Contexts.Load(), m.Queries.Read().Current, m.Fetches.Read().Current
	s.Search.ScrollCurrent, s.Search.SuggestCurrent = m.Scrolls.Read().Current, m.Suggests.Read().Current
	s.Merges.Current, s.Merges.CurrentDocs, s.Merges.CurrentBytes = w.Merges.Running, w.Merging.Docs, w.Merging.Bytes
	asSource, asTarget, throttled := c.Recovering()
	*s.Recovery = recoveryStats{asSource, asTarget, throttled.Milliseconds()}
}

func (s *Stats) measureFields(node *cluster.Node, c *shard.Copy, d *Detail) error {
	opened, err := coordinate.Open(context.Background(), node, c) // as the cluster, since sizes are of whole segments
	if err != nil {
		return err
	}
	defer opened.Close()
	reader := opened.Reader
	s.Fielddata.Fields, s.Completion.Fields = map[string]heapBytes{}, map[string]diskBytes{}
	fielddata := map[string]int64{}
	maps.Copy(fielddata, group.FieldBytes(c.Memory(), reader))
	for _, field := range c.Index().Mapping.Compiled().Fields("*") {
		switch {
		case field.Type == "text" && field.DocValues: // "fielddata": true is a mapped column here
			fielddata[field.Name] += sizeIn(reader, field.Name, (*segment.Field).OrdinalBytes)
		case field.Type == "dense_vector": // those of deleted documents count until they are merged away
			s.DenseVectors.Values += sizeIn(reader, field.Name, docsWith)
		case field.Type == "sparse_vector":
			s.SparseVectors.Values += sizeIn(reader, field.Name, docsWith)
		case field.Type == "completion":
			bytes := sizeIn(reader, field.Name, (*segment.Field).TermBytes)
			s.Completion.Bytes += bytes
			if compat.MatchAny(d.CompletionFields, field.Name) {
				s.Completion.Fields[field.Name] = diskBytes{bytes}
			}
		}
	}
	for name, bytes := range fielddata {
		s.Fielddata.Bytes += bytes
		if compat.MatchAny(d.FielddataFields, name) {
			s.Fielddata.Fields[name] = heapBytes{bytes}
		}
	}
	return nil
}

func sizeIn(reader *search.Reader, field string, size func(*segment.Field) int64) (bytes int64) {
	for _, leaf := range reader.Leaves {
		bytes += size(leaf.Segment.Field(field))
	}
	return bytes
}

func docsWith(f *segment.Field) int64 {
	if f == nil {
		return 0
	}
	return int64(f.DocCount())
}
