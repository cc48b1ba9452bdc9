package monitor

import (
	"strconv"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/engine"
)

// IndicesStats is the response of _stats.
type IndicesStats struct {
	Shards  coordinate.Shards      `json:"_shards"`
	All     totals                 `json:"_all"`
	Indices *map[string]indexStats `json:"indices,omitempty"` // nil at the cluster level
}

type totals struct {
	Primaries *Stats `json:"primaries"`
	Total     *Stats `json:"total"`
}

type indexStats struct {
	UUID   string `json:"uuid"`
	Health string `json:"health"`
	Status string `json:"status"`
	totals
	Shards map[int][]copyStats `json:"shards,omitempty"`
}

type copyStats struct {
	Routing routing `json:"routing"`
	Stats
	Commit commit `json:"commit"`
	SeqNo  seqNos `json:"seq_no"`
}

type commit struct {
	ID         string   `json:"id"`
	Generation int64    `json:"generation"`
	UserData   struct{} `json:"user_data"`
	Docs       int64    `json:"num_docs"`
}

type seqNos struct {
	Max    int64 `json:"max_seq_no"`
	Local  int64 `json:"local_checkpoint"`
	Global int64 `json:"global_checkpoint"`
}

// Stats shows a Report at a level: cluster, indices or shards.
func (r *Report) Stats(indices []*state.Index, d Detail) *IndicesStats {
	byIndex := map[string]indexStats{}
	var allPrimaries, all *Stats
	for _, index := range indices {
		primaries, total := r.Sum(index.Name)
		allPrimaries, all = allPrimaries.plus(primaries), all.plus(total)
		entry := indexStats{
			UUID: index.UUID, Health: index.Health(time.Now()).Status.String(), Status: index.Status(),
			totals: totals{only(primaries, d.Metrics), only(total, d.Metrics)}, Shards: nil,
		}
		if d.Level == "shards" {
			entry.Shards = map[int][]copyStats{}
			for _, c := range r.byIndex[index.Name] {
				entry.Shards[c.ID.Number] = append(entry.Shards[c.ID.Number], c.view(d.Metrics))
			}
		}
		byIndex[index.Name] = entry
	}
	response := &IndicesStats{Shards: r.shards, All: totals{only(allPrimaries, d.Metrics), only(all, d.Metrics)}}
	if d.Level != "cluster" {
		response.Indices = &byIndex
	}
	return response
}

// view has one number for both the last operation and the local checkpoint, as a
// copy's history has no gaps.
func (c *Copy) view(metrics []string) copyStats {
	e := &c.Engine
	return copyStats{
		Routing: c.Routing, Stats: *only(c.Stats, metrics),
		Commit: commit{ID: e.CommitName, Generation: e.CommitGeneration, Docs: e.CommitDocs},
		SeqNo:  seqNos{e.MaxSeqNo, e.MaxSeqNo, e.Checkpoint},
	}
}

// IndicesSegments is the response of _segments.
type IndicesSegments struct {
	Shards  coordinate.Shards        `json:"_shards"`
	Indices map[string]indexSegments `json:"indices"`
}

type indexSegments struct {
	Shards map[int][]copySegments `json:"shards"`
}

type copySegments struct {
	Routing    routing                `json:"routing"`
	Committed  int                    `json:"num_committed_segments"`
	Searchable int                    `json:"num_search_segments"`
	Segments   map[string]segmentView `json:"segments"`
}

type segmentView struct {
	Generation int64             `json:"generation"`
	Docs       int64             `json:"num_docs"`
	Deleted    int64             `json:"deleted_docs"`
	Bytes      int64             `json:"size_in_bytes"`
	Committed  bool              `json:"committed"`
	Searchable bool              `json:"search"`
	Version    string            `json:"version"`
	Compound   bool              `json:"compound"`
	Attributes map[string]string `json:"attributes"`
}

// SegmentName names a segment after its first operation, so that names sort as
// the documents do. Like Lucene's, it is in base 36.
func SegmentName(s engine.SegmentInfo) string { return "_" + strconv.FormatInt(s.FirstSeqNo, 36) }

// Segments shows what ReportSegments found. Each segment is compound: it is one file.
func (r *Report) Segments() *IndicesSegments {
	response := &IndicesSegments{r.shards, map[string]indexSegments{}}
	for index, copies := range r.byIndex {
		shards := map[int][]copySegments{}
		for _, c := range copies {
			view := copySegments{Routing: c.Routing, Segments: map[string]segmentView{}}
			for _, s := range c.Segments {
				view.Segments[SegmentName(s)] = segmentView{
					Generation: s.Generation, Docs: s.Docs, Deleted: s.DeletedDocs, Bytes: s.Bytes, Committed: s.Committed,
					Searchable: s.Searchable, Version: strconv.Itoa(s.Format), Compound: true,
					Attributes: map[string]string{"file": s.File},
				}
				view.Committed, view.Searchable = view.Committed+count(s.Committed), view.Searchable+count(s.Searchable)
			}
			shards[c.ID.Number] = append(shards[c.ID.Number], view)
		}
		response.Indices[index] = indexSegments{shards}
	}
	return response
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}
