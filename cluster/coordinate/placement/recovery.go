package placement

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
)

// recoveriesTimeout keeps a frozen node from holding up a listing of all.
const recoveriesTimeout = 5 * time.Second

// Recovery is a copy's record with its nodes resolved.
type Recovery struct {
	shard.Recovery
	SourceNode, TargetNode *state.Node // SourceNode is nil unless the source is a peer that is still a member
}

// Elapsed returns how long the recovery took, or has taken so far.
func (r *Recovery) Elapsed() time.Duration {
	if r.Stop.IsZero() {
		return max(0, time.Since(r.Start))
	}
	return r.Stop.Sub(r.Start)
}

// Percent prints progress as Elasticsearch does.
func Percent(p shard.Progress) string {
	if p.Total == 0 {
		return "100.0%"
	}
	return fmt.Sprintf("%.1f%%", 100*float64(p.Done)/float64(p.Total))
}

// Recoveries returns the records of the indices' copies.
func (s *Service) Recoveries(ctx context.Context, st *state.State, indices []*state.Index, activeOnly bool) (all []Recovery) {
	ctx, cancel := context.WithTimeout(ctx, recoveriesTimeout)
	defer cancel()
	for _, r := range s.node.Shards.Recoveries(ctx, st, indices) {
		if !activeOnly || r.Stage != shard.StageDone {
			all = append(all, Recovery{r, st.Nodes.Get(r.Source), st.Nodes.Get(r.Target)})
		}
	}
	return all
}

// IndexRecoveries is one index in the response of _recovery.
type IndexRecoveries struct {
	Shards []recoveryView `json:"shards"`
}

type recoveryView struct {
	ID          int          `json:"id"`
	Type        string       `json:"type"`
	Stage       string       `json:"stage"`
	Primary     bool         `json:"primary"`
	Start       string       `json:"start_time,omitempty"`
	StartMillis int64        `json:"start_time_in_millis"`
	Stop        string       `json:"stop_time,omitempty"`
	StopMillis  int64        `json:"stop_time_in_millis"`
	Total       string       `json:"total_time,omitempty"`
	TotalMillis int64        `json:"total_time_in_millis"`
	Source      endpoint     `json:"source"`
	Target      endpoint     `json:"target"`
	Index       filesView    `json:"index"`
	Translog    translogView `json:"translog"`
	Verify      verifyView   `json:"verify_index"`
}

type endpoint struct {
	ID               string `json:"id,omitempty"`
	Host             string `json:"host,omitempty"`
	TransportAddress string `json:"transport_address,omitempty"`
	IP               string `json:"ip,omitempty"`
	Name             string `json:"name,omitempty"`

	Repository string `json:"repository,omitempty"`
	Snapshot   string `json:"snapshot,omitempty"`
	Index      string `json:"index,omitempty"`
}

// filesView describes the files of a recovery. Some fields that clients require are always zero,
// because taut reuses no file of an old copy, and the target does not throttle.
type filesView struct {
	Size struct {
		Total     int64  `json:"total_in_bytes"`
		Reused    int64  `json:"reused_in_bytes"`
		Recovered int64  `json:"recovered_in_bytes"`
		Percent   string `json:"percent"`
	} `json:"size"`
	Files struct {
		Total     int64         `json:"total"`
		Reused    int64         `json:"reused"`
		Recovered int64         `json:"recovered"`
		Percent   string        `json:"percent"`
		Details   []fileDetails `json:"details,omitempty"`
	} `json:"files"`
	Millis               int64 `json:"total_time_in_millis"`
	SourceThrottleMillis int64 `json:"source_throttle_time_in_millis"`
	TargetThrottleMillis int64 `json:"target_throttle_time_in_millis"`
}

type fileDetails struct {
	Name           string `json:"name"`
	LengthBytes    int64  `json:"length_in_bytes"`
	RecoveredBytes int64  `json:"recovered_in_bytes"`

	// The same, under the names that typed clients require.
	Length    int64 `json:"length"`
	Recovered int64 `json:"recovered"`
}

type translogView struct {
	Recovered    int64  `json:"recovered"`
	Total        int64  `json:"total"`
	Percent      string `json:"percent"`
	TotalOnStart int64  `json:"total_on_start"`
	Millis       int64  `json:"total_time_in_millis"`
}

type verifyView struct {
	CheckMillis int64 `json:"check_index_time_in_millis"`
	Millis      int64 `json:"total_time_in_millis"`
}

// ViewRecoveries returns the response of _recovery.
func ViewRecoveries(all []Recovery, detailed, human bool) map[string]*IndexRecoveries {
	byIndex := map[string]*IndexRecoveries{}
	for i := range all {
		r := &all[i]
		view := recoveryView{
			ID: r.Shard.Number, Type: r.Type, Stage: r.Stage, Primary: r.Primary,
			StartMillis: r.Start.UnixMilli(), TotalMillis: r.Elapsed().Milliseconds(),
			Source: sourceOf(r), Target: endpointOf(r.TargetNode), Index: viewFiles(r, detailed),
			Translog: translogView{
				Recovered: r.Operations.Done, Total: r.Operations.Total, Percent: Percent(r.Operations),
				TotalOnStart: r.OperationsAtStart, Millis: r.Spent[shard.StageTranslog].Milliseconds(),
			},
			Verify: verifyView{r.Spent[shard.StageVerify].Milliseconds(), r.Spent[shard.StageVerify].Milliseconds()},
		}
		if human {
			view.Start = compat.FormatTime(r.Start)
			view.Total = compat.FormatDuration(r.Elapsed())
		}
		if !r.Stop.IsZero() {
			view.StopMillis = r.Stop.UnixMilli()
			if human {
				view.Stop = compat.FormatTime(r.Stop)
			}
		}
		ix := cmp.Or(byIndex[r.Shard.Index], new(IndexRecoveries))
		byIndex[r.Shard.Index] = ix
		ix.Shards = append(ix.Shards, view)
	}
	return byIndex
}

func viewFiles(r *Recovery, detailed bool) (v filesView) {
	files := r.FileCount()
	bytes := r.Bytes()
	v.Size.Total = bytes.Total
	v.Size.Recovered = bytes.Done
	v.Size.Percent = Percent(bytes)
	v.Files.Total = files.Total
	v.Files.Recovered = files.Done
	v.Files.Percent = Percent(files)
	v.Millis = r.Spent[shard.StageFiles].Milliseconds()
	v.SourceThrottleMillis = r.Throttled.Milliseconds()
	for i := 0; detailed && i < len(r.Files); i++ {
		total, done := r.Files[i].Bytes.Total, r.Files[i].Bytes.Done
		v.Files.Details = append(v.Files.Details, fileDetails{
			Name: r.Files[i].Name, LengthBytes: total, RecoveredBytes: done, Length: total, Recovered: done,
		})
	}
	return v
}

func endpointOf(node *state.Node) endpoint {
	if node == nil {
		return endpoint{}
	}
	return endpoint{ID: node.ID, Host: node.Host(), TransportAddress: node.Address, IP: node.Host(), Name: node.Name}
}

func sourceOf(r *Recovery) endpoint {
	if r.Type == state.Restored {
		return endpoint{Repository: r.Origin.Repository, Snapshot: r.Origin.Snapshot, Index: r.Origin.Index.Name}
	}
	return endpointOf(r.SourceNode)
}
