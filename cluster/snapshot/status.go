package snapshot

import (
	"cmp"
	"strconv"

	"github.com/taut-search/taut/cluster/snapshot/repository"
)

// Statuses is the response of _status.
type Statuses struct {
	Snapshots []status `json:"snapshots"`
}

type status struct {
	Snapshot   string `json:"snapshot"`
	Repository string `json:"repository"`
	UUID       string `json:"uuid"`
	State      string `json:"state"`
	WithGlobal bool   `json:"include_global_state"`
	progress
	Indices map[string]indexStatus `json:"indices"`
}

type indexStatus struct {
	progress
	Shards map[string]shardStatus `json:"shards"`
}

type shardStatus struct {
	Stage  string    `json:"stage"`
	Stats  fileStats `json:"stats"`
	Node   string    `json:"node,omitempty"`
	Reason string    `json:"reason,omitempty"`
}

type progress struct {
	Stages struct {
		Initializing int `json:"initializing"`
		Started      int `json:"started"`
		Finalizing   int `json:"finalizing"`
		Done         int `json:"done"`
		Failed       int `json:"failed"`
		Total        int `json:"total"`
	} `json:"shards_stats"`
	Stats fileStats `json:"stats"`
}

type fileStats struct {
	Incremental repository.FileTotals `json:"incremental"`
	Total       repository.FileTotals `json:"total"`
	StartMillis int64                 `json:"start_time_in_millis"`
	Millis      int64                 `json:"time_in_millis"`
}

func (p *progress) add(sh shardStatus) {
	stages := &p.Stages
	switch sh.Stage {
	case "INIT":
		stages.Initializing++
	case "STARTED":
		stages.Started++
	case "DONE":
		stages.Done++
	case "FAILURE":
		stages.Failed++
	}
	stages.Total++
	p.Stats.Incremental.Add(sh.Stats.Incremental)
	p.Stats.Total.Add(sh.Stats.Total)
	if start := sh.Stats.StartMillis; start > 0 {
		end := max(p.Stats.StartMillis+p.Stats.Millis, start+sh.Stats.Millis)
		p.Stats.StartMillis = min(cmp.Or(p.Stats.StartMillis, start), start)
		p.Stats.Millis = end - p.Stats.StartMillis
	}
}

// StatusOf describes snapshots shard by shard. A shard's files count once it is done.
func StatusOf(records []*repository.Snapshot) Statuses {
	all := Statuses{Snapshots: []status{}}
	for _, s := range records {
		whole := status{
			Snapshot: s.Name, Repository: s.Repository, UUID: s.UUID, State: s.State, WithGlobal: s.WithGlobal,
			Indices: map[string]indexStatus{},
		}
		if s.State == repository.InProgress {
			whole.State = "STARTED"
		}
		for _, entry := range s.Indices {
			index := indexStatus{Shards: map[string]shardStatus{}}
			for n, o := range entry.Shards {
				sh := shardStatus{
					Stage: stageOf(s, o), Stats: fileStats{
						Incremental: o.Added, Total: o.Total, StartMillis: millis(o.Start), Millis: elapsed(o.Start, o.End).Milliseconds(),
					}, Node: o.Node, Reason: o.Failure,
				}
				index.Shards[strconv.Itoa(n)] = sh
				index.add(sh)
				whole.add(sh)
			}
			whole.Indices[entry.Name] = index
		}
		whole.Stats.StartMillis = millis(s.Start)
		whole.Stats.Millis = Duration(s).Milliseconds()
		all.Snapshots = append(all.Snapshots, whole)
	}
	return all
}

func stageOf(s *repository.Snapshot, o repository.ShardOutcome) string {
	switch {
	case o.Stored():
		return "DONE"
	case o.Failure != "" || s.State == repository.Failed:
		return "FAILURE"
	case o.Start.IsZero():
		return "INIT"
	}
	return "STARTED"
}
