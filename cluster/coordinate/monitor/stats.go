package monitor

import (
	"reflect"

	"github.com/taut-search/taut/cluster/cache"
)

// IndexMetrics are the sections of Stats that a request can name.
var IndexMetrics = metricsOf[Stats]("mappings")

// Stats are the figures of one copy of a shard, or the sum of several.
type Stats struct {
	Docs          *docStats        `json:"docs,omitempty" metric:"docs"`
	Shards        *shardCount      `json:"shard_stats,omitempty" metric:"shard_stats"`
	Store         *storeStats      `json:"store,omitempty" metric:"store"`
	Indexing      *indexingStats   `json:"indexing,omitempty" metric:"indexing"`
	Get           *getStats        `json:"get,omitempty" metric:"get"`
	Search        *searchStats     `json:"search,omitempty" metric:"search"`
	Merges        *mergeStats      `json:"merges,omitempty" metric:"merge"`
	Refresh       *refreshStats    `json:"refresh,omitempty" metric:"refresh"`
	Flush         *flushStats      `json:"flush,omitempty" metric:"flush"`
	Warmer        *warmerStats     `json:"warmer,omitempty" metric:"warmer"`
	QueryCache    *queryCacheStats `json:"query_cache,omitempty" metric:"query_cache"`
	Fielddata     *fielddataStats  `json:"fielddata,omitempty" metric:"fielddata"`
	Completion    *completionStats `json:"completion,omitempty" metric:"completion"`
	Segments      *segmentStats    `json:"segments,omitempty" metric:"segments"`
	Translog      *translogStats   `json:"translog,omitempty" metric:"translog"`
	RequestCache  *cache.Stats     `json:"request_cache,omitempty" metric:"request_cache"`
	Recovery      *recoveryStats   `json:"recovery,omitempty" metric:"recovery"`
	Bulk          *bulkStats       `json:"bulk,omitempty" metric:"bulk"`
	DenseVectors  *vectorStats     `json:"dense_vector,omitempty" metric:"dense_vector"`
	SparseVectors *vectorStats     `json:"sparse_vector,omitempty" metric:"sparse_vector"`
}

type docStats struct {
	Count   int64 `json:"count"`
	Deleted int64 `json:"deleted"`
	Bytes   int64 `json:"total_size_in_bytes"`
}

type shardCount struct {
	Count int64 `json:"total_count"`
}

type storeStats struct {
	Bytes        int64 `json:"size_in_bytes"`
	DataSetBytes int64 `json:"total_data_set_size_in_bytes"`

	// taut has none of these.
	Reserved int64 `json:"reserved_in_bytes"`
}

// indexingStats times batches, which mix deletes with the rest, so deletes have no time of their own.
type indexingStats struct {
	Total          int64 `json:"index_total"`
	Millis         int64 `json:"index_time_in_millis"`
	Current        int64 `json:"index_current"`
	Failed         int64 `json:"index_failed"`
	Deletes        int64 `json:"delete_total"`
	NoopUpdates    int64 `json:"noop_update_total"`
	Throttled      bool  `json:"is_throttled"`
	ThrottleMillis int64 `json:"throttle_time_in_millis"`

	// taut has none of these.
	DeleteMillis  int64 `json:"delete_time_in_millis"`
	DeleteCurrent int64 `json:"delete_current"`
}

type getStats struct {
	Total         int64 `json:"total"`
	Millis        int64 `json:"time_in_millis"`
	Found         int64 `json:"exists_total"`
	FoundMillis   int64 `json:"exists_time_in_millis"`
	Missing       int64 `json:"missing_total"`
	MissingMillis int64 `json:"missing_time_in_millis"`
	Current       int64 `json:"current"`
}

type searchStats struct {
	Contexts int64 `json:"open_contexts"`
	Phases
	Groups map[string]Phases `json:"groups,omitempty"`
}

// Phases are the figures of searches.
type Phases struct {
	Queries        int64 `json:"query_total"`
	QueryMillis    int64 `json:"query_time_in_millis"`
	QueryCurrent   int64 `json:"query_current"`
	Fetches        int64 `json:"fetch_total"`
	FetchMillis    int64 `json:"fetch_time_in_millis"`
	FetchCurrent   int64 `json:"fetch_current"`
	Scrolls        int64 `json:"scroll_total"`
	ScrollMillis   int64 `json:"scroll_time_in_millis"`
	ScrollCurrent  int64 `json:"scroll_current"`
	Suggests       int64 `json:"suggest_total"`
	SuggestMillis  int64 `json:"suggest_time_in_millis"`
	SuggestCurrent int64 `json:"suggest_current"`
}

type mergeStats struct {
	Current      int64 `json:"current"`
	CurrentDocs  int64 `json:"current_docs"`
	CurrentBytes int64 `json:"current_size_in_bytes"`
	Total        int64 `json:"total"`
	Millis       int64 `json:"total_time_in_millis"`
	Docs         int64 `json:"total_docs"`
	Bytes        int64 `json:"total_size_in_bytes"`

	// taut has none of these.
	StoppedMillis   int64 `json:"total_stopped_time_in_millis"`
	ThrottledMillis int64 `json:"total_throttled_time_in_millis"`
	AutoThrottle    int64 `json:"total_auto_throttle_in_bytes"`
}

// refreshStats are all external: each refresh is one that searches see.
type refreshStats struct {
	Total          int64 `json:"total"`
	Millis         int64 `json:"total_time_in_millis"`
	External       int64 `json:"external_total"`
	ExternalMillis int64 `json:"external_total_time_in_millis"`
	Listeners      int64 `json:"listeners"`
}

type flushStats struct {
	Total    int64 `json:"total"`
	Periodic int64 `json:"periodic"`
	Millis   int64 `json:"total_time_in_millis"`
}

// warmerStats are zero, as nothing is warmed.
type warmerStats struct {
	Current int64 `json:"current"`
	Total   int64 `json:"total"`
	Millis  int64 `json:"total_time_in_millis"`
}

// queryCacheStats count a filter once for each segment. As in Elasticsearch, an entry that has gone for any reason is evicted.
type queryCacheStats struct {
	Bytes     int64 `json:"memory_size_in_bytes"`
	Lookups   int64 `json:"total_count"`
	Hits      int64 `json:"hit_count"`
	Misses    int64 `json:"miss_count"`
	Size      int64 `json:"cache_size"`
	Count     int64 `json:"cache_count"`
	Evictions int64 `json:"evictions"`
}

// fielddataStats are the tables that aggregations keep with the current reader, and
// the columns of text fields.
type fielddataStats struct {
	Bytes  int64                `json:"memory_size_in_bytes"`
	Fields map[string]heapBytes `json:"fields,omitempty"`

	// These are not counted.
	Evictions int64 `json:"evictions"`
	Ordinals  struct {
		BuildMillis int64 `json:"build_time_in_millis"`
	} `json:"global_ordinals"`
}

type heapBytes struct {
	Bytes int64 `json:"memory_size_in_bytes"`
}

type completionStats struct {
	Bytes  int64                `json:"size_in_bytes"`
	Fields map[string]diskBytes `json:"fields,omitempty"`
}

type diskBytes struct {
	Bytes int64 `json:"size_in_bytes"`
}

type segmentStats struct {
	Count       int64                `json:"count"`
	BufferBytes int64                `json:"index_writer_memory_in_bytes"`
	Files       map[string]fileSizes `json:"file_sizes"`

	// taut has none of these.
	Memory       int64 `json:"memory_in_bytes"`
	Terms        int64 `json:"terms_memory_in_bytes"`
	StoredFields int64 `json:"stored_fields_memory_in_bytes"`
	TermVectors  int64 `json:"term_vectors_memory_in_bytes"`
	Norms        int64 `json:"norms_memory_in_bytes"`
	Points       int64 `json:"points_memory_in_bytes"`
	DocValues    int64 `json:"doc_values_memory_in_bytes"`
	VersionMap   int64 `json:"version_map_memory_in_bytes"`
	FixedBitSets int64 `json:"fixed_bit_set_memory_in_bytes"`
	UnsafeAutoID int64 `json:"max_unsafe_auto_id_timestamp"`
}

type fileSizes struct {
	Bytes       int64  `json:"size_in_bytes"`
	Count       int64  `json:"count"`
	Description string `json:"description"`
}

type translogStats struct {
	Ops              int64 `json:"operations"`
	Bytes            int64 `json:"size_in_bytes"`
	UncommittedOps   int64 `json:"uncommitted_operations"`
	UncommittedBytes int64 `json:"uncommitted_size_in_bytes"`
	AgeMillis        int64 `json:"earliest_last_modified_age" sum:"max"`
}

type recoveryStats struct {
	AsSource       int64 `json:"current_as_source"`
	AsTarget       int64 `json:"current_as_target"`
	ThrottleMillis int64 `json:"throttle_time_in_millis"`
}

type bulkStats struct {
	Total         int64 `json:"total_operations"`
	Millis        int64 `json:"total_time_in_millis"`
	Bytes         int64 `json:"total_size_in_bytes"`
	AverageMillis int64 `json:"avg_time_in_millis"`
	AverageBytes  int64 `json:"avg_size_in_bytes"`
}

// plus adds other to s, which may be nil, and returns the sum.
func (s *Stats) plus(other *Stats) *Stats {
	s = plus(s, other)
	if s != nil && s.Bulk != nil && s.Bulk.Total > 0 {
		s.Bulk.AverageMillis, s.Bulk.AverageBytes = s.Bulk.Millis/s.Bulk.Total, s.Bulk.Bytes/s.Bulk.Total
	}
	return s
}

// zeros returns every section, with nothing counted.
func zeros() *Stats {
	s := new(Stats)
	for _, section := range reflect.ValueOf(s).Elem().Fields() {
		section.Set(reflect.New(section.Type().Elem()))
	}
	s.Segments.Files = map[string]fileSizes{}
	return s
}
