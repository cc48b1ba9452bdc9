package server

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/taut-search/taut/cluster/snapshot"
	"github.com/taut-search/taut/cluster/snapshot/repository"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/cat"
)

var (
	putRepositoryParams  = slices.Concat(changeParams, flags("verify"))
	snapshotParams       = slices.Concat(durations("master_timeout"), flags("wait_for_completion"))
	snapshotStatusParams = slices.Concat(durations("master_timeout"), flags("ignore_unavailable"))
	getSnapshotsParams   = slices.Concat(snapshotStatusParams, flags("verbose index_names index_details include_repository"),
		choice("sort", slices.Sorted(maps.Keys(snapshot.Orders))...), choice("order", "asc", "desc"),
		integers("size", -1), integers("offset", 0), texts("after from_sort_value slm_policy_filter"))
	catSnapshotsParams = slices.Concat(catParams, flags("ignore_unavailable"))
)

func (ps params) snapshot() snapshot.Ref {
	return snapshot.Ref{Repository: ps["repository"], Snapshot: ps["snapshot"]}
}

func (s *Server) putRepository(x *exchange) error {
	config, err := repository.ParseConfig(x.params["repository"], x.body)
	if err != nil {
		return err
	}
	return x.encode(s.Snapshots.Register(x.ctx, config, x.params.flag("verify", true), x.params.timeouts()))
}

func (s *Server) getRepositories(x *exchange) error {
	current, err := s.state(x)
	if err != nil {
		return err
	}
	configs, err := snapshot.Repositories(current, x.params.list("repository"))
	byName := map[string]repository.Config{}
	for _, config := range configs {
		byName[config.Name] = repository.Config{Type: config.Type, UUID: config.UUID, Settings: config.Settings}
	}
	return x.encode(byName, err)
}

func (s *Server) deleteRepositories(x *exchange) error {
	return x.encode(s.Snapshots.Unregister(x.ctx, x.params["repository"], x.params.timeouts()))
}

func (s *Server) verifyRepository(x *exchange) error {
	return x.encode(s.Snapshots.Verify(x.ctx, x.params["repository"], x.params.timeouts()))
}

func (s *Server) cleanUpRepository(x *exchange) error {
	return x.encode(s.Snapshots.CleanUp(x.ctx, x.params["repository"], x.params.timeouts()))
}

func (s *Server) createSnapshot(x *exchange) error {
	request := &snapshot.Create{Ref: x.params.snapshot(), Wait: x.params.flag("wait_for_completion", false)}
	if err := request.ParseBody(x.body); err != nil {
		return err
	}
	return x.encode(s.Snapshots.Create(x.ctx, request, x.params.timeouts()))
}

func (s *Server) cloneSnapshot(x *exchange) error {
	return x.encode(s.Snapshots.Clone(x.ctx, x.params.snapshot(), x.params["target_snapshot"], x.body, x.params.timeouts()))
}

func (s *Server) deleteSnapshots(x *exchange) error {
	ps := x.params
	return x.encode(s.Snapshots.Delete(x.ctx, ps["repository"], ps.list("snapshot"), ps.flag("wait_for_completion", true), ps.timeouts()))
}

func (s *Server) restoreSnapshot(x *exchange) error {
	request := &snapshot.Restore{Ref: x.params.snapshot(), Timeouts: x.params.timeouts()}
	if err := request.ParseBody(x.body); err != nil {
		return err
	}
	return x.encode(s.Snapshots.Restore(x.ctx, request, x.params.flag("wait_for_completion", false)))
}

func (s *Server) listSnapshots(x *exchange, names []string) ([]*repository.Snapshot, error) {
	query := &snapshot.Query{
		Repositories: x.params.list("repository"), Snapshots: names, IgnoreUnavailable: x.params.flag("ignore_unavailable", false),
	}
	return s.Snapshots.List(x.ctx, query, x.params.timeouts())
}

func (s *Server) getSnapshots(x *exchange) error {
	ps := x.params
	records, err := s.listSnapshots(x, ps.list("snapshot"))
	if err != nil {
		return err
	}
	records = snapshot.OfPolicies(records, ps.list("slm_policy_filter"))
	offset, _ := ps.integer("offset")
	size, _ := ps.integer("size")
	paging := snapshot.Paging{
		Sort: ps["sort"], Descending: ps["order"] == "desc", From: ps["from_sort_value"], After: ps["after"],
		Offset: int(offset), Size: int(size),
	}
	return x.encodeHuman(paging.Page(records, snapshot.Detail{
		Verbose: ps.flag("verbose", true), IndexNames: ps.flag("index_names", true),
		IndexDetails: ps.flag("index_details", false), Repository: ps.flag("include_repository", true),
	}))
}

func (s *Server) snapshotStatus(x *exchange) error {
	records, err := s.listSnapshots(x, compat.SplitList(cmp.Or(x.params["snapshot"], snapshot.Current)))
	return x.encodeHuman(snapshot.StatusOf(records), err)
}

var repositoryColumns = cat.Table[repository.Config]{
	cat.Shown("id,repoId", "repository name", func(c *repository.Config) cat.Cell { return cat.Text(c.Name) }),
	cat.Shown("type,t", "repository type", func(c *repository.Config) cat.Cell { return cat.Text(c.Type) }),
}

func (s *Server) catRepositories(x *exchange) error {
	return serveTable(s, x, repositoryColumns, func(current *state.State) ([]repository.Config, error) {
		return snapshot.Repositories(current, nil)
	})
}

func clock(millis int64) cat.Cell {
	return cat.Text(time.UnixMilli(millis).UTC().Format(time.TimeOnly))
}

var snapshotColumns = cat.Table[snapshot.Info]{
	cat.Shown("id,snapshot", "snapshot name", func(i *snapshot.Info) cat.Cell { return cat.Text(i.Snapshot) }),
	cat.Shown("repository,re", "repository name", func(i *snapshot.Info) cat.Cell { return cat.Text(i.Repository) }),
	cat.Shown("status,s", "state of the snapshot", func(i *snapshot.Info) cat.Cell { return cat.Text(i.State) }),
	cat.Shown("start_epoch,ste,startEpoch", "start, in seconds since 1970", func(i *snapshot.Info) cat.Cell {
		return cat.Int(i.StartMillis / 1000)
	}),
	cat.Shown("start_time,sti,startTime", "start, in UTC", func(i *snapshot.Info) cat.Cell { return clock(i.StartMillis) }),
	cat.Shown("end_epoch,ete,endEpoch", "end, in seconds since 1970", func(i *snapshot.Info) cat.Cell {
		return cat.Int(i.EndMillis / 1000)
	}),
	cat.Shown("end_time,eti,endTime", "end, in UTC", func(i *snapshot.Info) cat.Cell { return clock(i.EndMillis) }),
	cat.Shown("duration,dur", "time taken", func(i *snapshot.Info) cat.Cell {
		return cat.Duration(time.Duration(i.DurationMillis) * time.Millisecond)
	}),
	cat.Shown("indices,i", "indices", func(i *snapshot.Info) cat.Cell { return cat.Int(len(*i.Indices)) }),
	cat.Shown("successful_shards,ss", "shards stored", func(i *snapshot.Info) cat.Cell { return cat.Int(i.Shards.Successful) }),
	cat.Shown("failed_shards,fs", "shards that failed", func(i *snapshot.Info) cat.Cell { return cat.Int(i.Shards.Failed) }),
	cat.Shown("total_shards,ts", "shards", func(i *snapshot.Info) cat.Cell { return cat.Int(i.Shards.Total) }),
	cat.OnRequest("reason,r", "why it failed", func(i *snapshot.Info) cat.Cell { return cat.Text(i.Reason) }),
}

func (s *Server) catSnapshots(x *exchange) error {
	return serveTable(s, x, snapshotColumns, func(*state.State) (rows []snapshot.Info, err error) {
		records, err := s.listSnapshots(x, nil)
		for _, record := range records {
			rows = append(rows, *snapshot.Describe(record, snapshot.Detail{Verbose: true, IndexNames: true, Repository: true}))
		}
		return rows, err
	})
}
