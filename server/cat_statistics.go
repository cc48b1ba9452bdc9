package server

import (
	"slices"

	"github.com/taut-search/taut/cluster/coordinate/monitor"
	"github.com/taut-search/taut/compat/cat"
)

// statistics are the columns that _cat/indices, _cat/shards and _cat/nodes all offer on request.
var statistics = []struct {
	names, help string
	value       func(*monitor.Stats) cat.Cell
}{
	{"completion.size,cs,completionSize", "size of the completion fields", func(s *monitor.Stats) cat.Cell {
		return cat.Bytes(s.Completion.Bytes)
	}},
	{"fielddata.memory_size,fm,fielddataMemory", "tables kept for aggregations", func(s *monitor.Stats) cat.Cell {
		return cat.Bytes(s.Fielddata.Bytes)
	}},
	{"fielddata.evictions,fe,fielddataEvictions", "always 0", func(s *monitor.Stats) cat.Cell { return cat.Int(s.Fielddata.Evictions) }},
	{"query_cache.memory_size,qcm,queryCacheMemory", "size of the cached filters", func(s *monitor.Stats) cat.Cell {
		return cat.Bytes(s.QueryCache.Bytes)
	}},
	{"query_cache.evictions,qce,queryCacheEvictions", "cached filters that were dropped", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.QueryCache.Evictions)
	}},
	{"request_cache.memory_size,rcm,requestCacheMemory", "size of the cached answers", func(s *monitor.Stats) cat.Cell {
		return cat.Bytes(s.RequestCache.Bytes)
	}},
	{"request_cache.evictions,rce,requestCacheEvictions", "answers pushed out of the cache", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.RequestCache.Evictions)
	}},
	{"request_cache.hit_count,rchc,requestCacheHitCount", "answers found in the cache", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.RequestCache.Hits)
	}},
	{"request_cache.miss_count,rcmc,requestCacheMissCount", "answers not found there", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.RequestCache.Misses)
	}},
	{"flush.total,ft,flushTotal", "flushes", func(s *monitor.Stats) cat.Cell { return cat.Int(s.Flush.Total) }},
	{"flush.total_time,ftt,flushTotalTime", "time in flushes", func(s *monitor.Stats) cat.Cell { return cat.Millis(s.Flush.Millis) }},
	{"get.current,gc,getCurrent", "gets in progress", func(s *monitor.Stats) cat.Cell { return cat.Int(s.Get.Current) }},
	{"get.time,gti,getTime", "time in gets", func(s *monitor.Stats) cat.Cell { return cat.Millis(s.Get.Millis) }},
	{"get.total,gto,getTotal", "gets", func(s *monitor.Stats) cat.Cell { return cat.Int(s.Get.Total) }},
	{"get.exists_time,geti,getExistsTime", "time in gets that found a document", func(s *monitor.Stats) cat.Cell {
		return cat.Millis(s.Get.FoundMillis)
	}},
	{"get.exists_total,geto,getExistsTotal", "gets that found a document", func(s *monitor.Stats) cat.Cell { return cat.Int(s.Get.Found) }},
	{"get.missing_time,gmti,getMissingTime", "time in gets that found none", func(s *monitor.Stats) cat.Cell {
		return cat.Millis(s.Get.MissingMillis)
	}},
	{"get.missing_total,gmto,getMissingTotal", "gets that found none", func(s *monitor.Stats) cat.Cell { return cat.Int(s.Get.Missing) }},
	{"indexing.delete_current,idc,indexingDeleteCurrent", "always 0", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.Indexing.DeleteCurrent)
	}},
	{"indexing.delete_time,idti,indexingDeleteTime", "always 0", func(s *monitor.Stats) cat.Cell {
		return cat.Millis(s.Indexing.DeleteMillis)
	}},
	{"indexing.delete_total,idto,indexingDeleteTotal", "deletes", func(s *monitor.Stats) cat.Cell { return cat.Int(s.Indexing.Deletes) }},
	{"indexing.index_current,iic,indexingIndexCurrent", "batches being written", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.Indexing.Current)
	}},
	{"indexing.index_time,iiti,indexingIndexTime", "time in writes", func(s *monitor.Stats) cat.Cell {
		return cat.Millis(s.Indexing.Millis)
	}},
	{"indexing.index_total,iito,indexingIndexTotal", "documents indexed", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.Indexing.Total)
	}},
	{"indexing.index_failed,iif,indexingIndexFailed", "documents refused", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.Indexing.Failed)
	}},
	{"merges.current,mc,mergesCurrent", "merges in progress", func(s *monitor.Stats) cat.Cell { return cat.Int(s.Merges.Current) }},
	{"merges.current_docs,mcd,mergesCurrentDocs", "documents being merged", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.Merges.CurrentDocs)
	}},
	{"merges.current_size,mcs,mergesCurrentSize", "size being merged", func(s *monitor.Stats) cat.Cell {
		return cat.Bytes(s.Merges.CurrentBytes)
	}},
	{"merges.total,mt,mergesTotal", "merges", func(s *monitor.Stats) cat.Cell { return cat.Int(s.Merges.Total) }},
	{"merges.total_docs,mtd,mergesTotalDocs", "documents merged", func(s *monitor.Stats) cat.Cell { return cat.Int(s.Merges.Docs) }},
	{"merges.total_size,mts,mergesTotalSize", "size merged", func(s *monitor.Stats) cat.Cell { return cat.Bytes(s.Merges.Bytes) }},
	{"merges.total_time,mtt,mergesTotalTime", "time in merges", func(s *monitor.Stats) cat.Cell { return cat.Millis(s.Merges.Millis) }},
	{"refresh.total,rto,refreshTotal", "refreshes", func(s *monitor.Stats) cat.Cell { return cat.Int(s.Refresh.Total) }},
	{"refresh.time,rti,refreshTime", "time in refreshes", func(s *monitor.Stats) cat.Cell { return cat.Millis(s.Refresh.Millis) }},
	{"refresh.external_total,reto,refreshExternalTotal", "refreshes", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.Refresh.External)
	}},
	{"refresh.external_time,reti,refreshExternalTime", "time in refreshes", func(s *monitor.Stats) cat.Cell {
		return cat.Millis(s.Refresh.ExternalMillis)
	}},
	{"refresh.listeners,rli,refreshListeners", "writes that wait for a refresh", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.Refresh.Listeners)
	}},
	{"search.fetch_current,sfc,searchFetchCurrent", "fetch phases in progress", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.Search.FetchCurrent)
	}},
	{"search.fetch_time,sfti,searchFetchTime", "time in fetch phases", func(s *monitor.Stats) cat.Cell {
		return cat.Millis(s.Search.FetchMillis)
	}},
	{"search.fetch_total,sfto,searchFetchTotal", "fetch phases", func(s *monitor.Stats) cat.Cell { return cat.Int(s.Search.Fetches) }},
	{"search.open_contexts,so,searchOpenContexts", "readers held by searches", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.Search.Contexts)
	}},
	{"search.query_current,sqc,searchQueryCurrent", "query phases in progress", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.Search.QueryCurrent)
	}},
	{"search.query_time,sqti,searchQueryTime", "time in query phases", func(s *monitor.Stats) cat.Cell {
		return cat.Millis(s.Search.QueryMillis)
	}},
	{"search.query_total,sqto,searchQueryTotal", "query phases", func(s *monitor.Stats) cat.Cell { return cat.Int(s.Search.Queries) }},
	{"search.scroll_current,scc,searchScrollCurrent", "open scrolls and points in time", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.Search.ScrollCurrent)
	}},
	{"search.scroll_time,scti,searchScrollTime", "time that closed ones were open", func(s *monitor.Stats) cat.Cell {
		return cat.Millis(s.Search.ScrollMillis)
	}},
	{"search.scroll_total,scto,searchScrollTotal", "closed scrolls and points in time", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.Search.Scrolls)
	}},
	{"segments.count,sc,segmentsCount", "segments", func(s *monitor.Stats) cat.Cell { return cat.Int(s.Segments.Count) }},
	{"segments.memory,sm,segmentsMemory", "always 0", func(s *monitor.Stats) cat.Cell { return cat.Bytes(s.Segments.Memory) }},
	{"segments.index_writer_memory,siwm,segmentsIndexWriterMemory", "size of the unrefreshed documents", func(s *monitor.Stats) cat.Cell {
		return cat.Bytes(s.Segments.BufferBytes)
	}},
	{"segments.version_map_memory,svmm,segmentsVersionMapMemory", "always 0", func(s *monitor.Stats) cat.Cell {
		return cat.Bytes(s.Segments.VersionMap)
	}},
	{"segments.fixed_bitset_memory,sfbm,segmentsFixedBitsetMemory", "always 0", func(s *monitor.Stats) cat.Cell {
		return cat.Bytes(s.Segments.FixedBitSets)
	}},
	{"suggest.current,suc,suggestCurrent", "suggestions in progress", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.Search.SuggestCurrent)
	}},
	{"suggest.time,suti,suggestTime", "time in suggestions", func(s *monitor.Stats) cat.Cell { return cat.Millis(s.Search.SuggestMillis) }},
	{"suggest.total,suto,suggestTotal", "suggestions", func(s *monitor.Stats) cat.Cell { return cat.Int(s.Search.Suggests) }},
	{"bulk.total_operations,bto,bulkTotalOperations", "write requests to primaries", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.Bulk.Total)
	}},
	{"bulk.total_time,btti,bulkTotalTime", "time in them", func(s *monitor.Stats) cat.Cell { return cat.Millis(s.Bulk.Millis) }},
	{"bulk.total_size_in_bytes,btsi,bulkTotalSizeInBytes", "their size", func(s *monitor.Stats) cat.Cell { return cat.Int(s.Bulk.Bytes) }},
	{"bulk.avg_time,bati,bulkAvgTime", "their mean time", func(s *monitor.Stats) cat.Cell { return cat.Millis(s.Bulk.AverageMillis) }},
	{"bulk.avg_size_in_bytes,basi,bulkAvgSizeInBytes", "their mean size", func(s *monitor.Stats) cat.Cell {
		return cat.Int(s.Bulk.AverageBytes)
	}},
}

// withStatistics adds those columns to a table.
func withStatistics[R any](table cat.Table[R], statsOf func(*R) *monitor.Stats) cat.Table[R] {
	table = slices.Clone(table)
	for _, c := range statistics {
		table = append(table, cat.OnRequest(c.names, c.help, func(r *R) cat.Cell { return cellOf(statsOf(r), c.value) }))
	}
	return table
}

// cellOf leaves the cell empty for a node or copy that did not answer.
func cellOf[T any](figures *T, value func(*T) cat.Cell) cat.Cell {
	if figures == nil {
		return cat.Cell{}
	}
	return value(figures)
}
