package admin

import (
	"reflect"
	"slices"

	"github.com/taut-search/taut/cluster/cache"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/aggs"
)

// Stats are the figures of one copy, or the sum of several, by section. Every
// figure is an int64 that adds up. A section that was not asked for is nil.
type Stats struct {
	Docs      *docsStats      `json:"docs,omitempty"`
	Store     *storeStats     `json:"store,omitempty"`
	Indexing  *indexingStats  `json:"indexing,omitempty"`
	Merges    *activityStats  `json:"merges,omitempty"`
	Refresh   *activityStats  `json:"refresh,omitempty"`
	Flush     *activityStats  `json:"flush,omitempty"`
	Segments  *segmentStats   `json:"segments,omitempty"`
	Translog  *translogStats  `json:"translog,omitempty"`
	Cache     *cache.Stats    `json:"request_cache,omitempty"`
	Fielddata *fielddataStats `json:"fielddata,omitempty"`
}

// metricNames are how requests name the sections, in the order of their fields.
var metricNames = []string{"docs", "store", "indexing", "merge", "refresh", "flush", "segments", "translog", "request_cache", "fielddata"}

type docsStats struct {
	Count   int64 `json:"count"`
	Deleted int64 `json:"deleted"`
}

type storeStats struct {
	Size        int64 `json:"size_in_bytes"`
	DataSetSize int64 `json:"total_data_set_size_in_bytes"`
}

type indexingStats struct {
	IndexTotal   int64 `json:"index_total"`
	IndexTime    int64 `json:"index_time_in_millis"`
	DeleteTotal  int64 `json:"delete_total"`
	NoopUpdates  int64 `json:"noop_update_total"`
	ThrottleTime int64 `json:"throttle_time_in_millis"`
}

type activityStats struct {
	Total int64 `json:"total"`
	Time  int64 `json:"total_time_in_millis"`
}

type segmentStats struct {
	Count       int64 `json:"count"`
	BufferBytes int64 `json:"index_writer_memory_in_bytes"`
}

type translogStats struct {
	Ops              int64 `json:"operations"`
	Bytes            int64 `json:"size_in_bytes"`
	UncommittedOps   int64 `json:"uncommitted_operations"`
	UncommittedBytes int64 `json:"uncommitted_size_in_bytes"`
}

// fielddataStats is the tables that aggregations keep for the current reader.
type fielddataStats struct {
	Bytes  int64                 `json:"memory_size_in_bytes"`
	Fields map[string]fieldBytes `json:"fields,omitempty"`
}

type fieldBytes struct {
	Bytes int64 `json:"memory_size_in_bytes"`
}

func (f *fielddataStats) addField(name string, bytes int64) {
	if f.Fields == nil {
		f.Fields = map[string]fieldBytes{}
	}
	f.Fields[name] = fieldBytes{f.Fields[name].Bytes + bytes}
}

func (f *fielddataStats) measure(e *engine.Engine) error {
	reader, err := e.Acquire()
	if err != nil {
		return err
	}
	defer reader.Release()
	for name, bytes := range aggs.FieldBytes(reader) {
		f.Bytes += bytes
		f.addField(name, bytes)
	}
	return nil
}

func statsOf(e engine.Stats, noopUpdates int64, cached cache.Stats) *Stats {
	activity := func(a engine.Activity) *activityStats { return &activityStats{a.Count, a.Time.Milliseconds()} }
	return &Stats{
		Docs:      &docsStats{e.Docs, e.DeletedDocs},
		Store:     &storeStats{e.StoreBytes, e.StoreBytes},
		Indexing:  &indexingStats{e.Indexed, e.Indexing.Time.Milliseconds(), e.Deleted, noopUpdates, e.Stalls.Time.Milliseconds()},
		Merges:    activity(e.Merges),
		Refresh:   activity(e.Refreshes),
		Flush:     activity(e.Flushes),
		Segments:  &segmentStats{int64(e.Segments), e.BufferBytes},
		Translog:  &translogStats{e.TranslogOps, e.TranslogBytes, e.UncommittedOps, e.UncommittedBytes},
		Cache:     &cached,
		Fielddata: new(fielddataStats),
	}
}

// plus adds other to s, which may be nil, and returns the sum. Going by
// reflection means that a new figure cannot be forgotten here.
func (s *Stats) plus(other *Stats) *Stats {
	if other == nil {
		return s
	} else if s == nil {
		s = statsOf(engine.Stats{}, 0, cache.Stats{})
	}
	for i := range metricNames {
		sum, term := reflect.ValueOf(*s).Field(i).Elem(), reflect.ValueOf(*other).Field(i).Elem()
		for j := range sum.NumField() {
			if sum.Field(j).CanInt() {
				sum.Field(j).SetInt(sum.Field(j).Int() + term.Field(j).Int())
			}
		}
	}
	for name, field := range other.Fielddata.Fields {
		s.Fielddata.addField(name, field.Bytes)
	}
	return s
}

// only returns the sections that metrics name. Those of nil are none.
func (s *Stats) only(metrics []string) (kept Stats) {
	for i, name := range metricNames {
		if s != nil && slices.Contains(metrics, name) {
			reflect.ValueOf(&kept).Elem().Field(i).Set(reflect.ValueOf(*s).Field(i))
		}
	}
	return kept
}
