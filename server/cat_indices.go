package server

import (
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/coordinate/monitor"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/cat"
	"github.com/taut-search/taut/engine"
)

var catIndicesParams = slices.Concat(catParams, expandParam, flags("pri include_unloaded_segments"),
	choice("health", "green", "yellow", "red"))

type indexRow struct {
	*state.Index
	health           string
	primaries, total *monitor.Stats // nil if no copy answered
}

func docCount(s *monitor.Stats) cat.Cell { return cat.Int(s.Docs.Count) }

func deletedCount(s *monitor.Stats) cat.Cell { return cat.Int(s.Docs.Deleted) }

func storeSize(s *monitor.Stats) cat.Cell { return cat.Bytes(s.Store.Bytes) }

var indexColumns = cat.Table[indexRow]{
	cat.Shown("health,h", "green, yellow or red", func(r *indexRow) cat.Cell { return cat.Text(r.health) }),
	cat.Shown("status,s", "open or close", func(r *indexRow) cat.Cell { return cat.Text(r.Status()) }),
	cat.Shown("index,i,idx", "index name", func(r *indexRow) cat.Cell { return cat.Text(r.Name) }),
	cat.Shown("uuid,id", "index id", func(r *indexRow) cat.Cell { return cat.Text(r.UUID) }),
	cat.Shown("pri,p,shards.primary,shardsPrimary", "shards", func(r *indexRow) cat.Cell { return cat.Int(len(r.Shards)) }),
	cat.Shown("rep,r,shards.replica,shardsReplica", "replicas of each", func(r *indexRow) cat.Cell {
		return cat.Int(r.Shards[0].Wanted() - 1)
	}),
	cat.Shown("docs.count,dc,docsCount", "searchable documents", func(r *indexRow) cat.Cell { return cellOf(r.primaries, docCount) }),
	cat.Shown("docs.deleted,dd,docsDeleted", "deleted, not yet merged away", func(r *indexRow) cat.Cell {
		return cellOf(r.primaries, deletedCount)
	}),
	cat.OnRequest("creation.date,cd", "in milliseconds since 1970", func(r *indexRow) cat.Cell { return cat.Int(r.Created().UnixMilli()) }),
	cat.OnRequest("creation.date.string,cds", "as a date", func(r *indexRow) cat.Cell { return cat.Text(compat.FormatTime(r.Created())) }),
	cat.Shown("store.size,ss,storeSize", "size of all copies", func(r *indexRow) cat.Cell { return cellOf(r.total, storeSize) }),
	cat.Shown("pri.store.size", "size of the primaries", func(r *indexRow) cat.Cell { return cellOf(r.primaries, storeSize) }),
	cat.Shown("dataset.size", "size of the primaries", func(r *indexRow) cat.Cell { return cellOf(r.primaries, storeSize) }),
}

// indexTable adds the statistics, each with a twin for the primaries. With pri,
// asking for one also brings its twin.
func indexTable(ps params) cat.Table[indexRow] {
	table, wanted := slices.Clone(indexColumns), ps.list("h")
	for _, c := range statistics {
		names := strings.Split(c.names, ",")
		table = append(table,
			cat.OnRequest(c.names, c.help, func(r *indexRow) cat.Cell { return cellOf(r.total, c.value) }),
			cat.OnRequest("pri."+names[0], c.help+" on the primaries", func(r *indexRow) cat.Cell { return cellOf(r.primaries, c.value) }))
		if i := slices.IndexFunc(wanted, func(name string) bool { return slices.Contains(names, name) }); i >= 0 && ps.flag("pri", false) {
			wanted = slices.Insert(wanted, i+1, "pri."+names[0])
		}
	}
	ps["h"] = strings.Join(wanted, ",")
	return table
}

func (s *Server) catIndices(x *exchange) error {
	return serveTable(s, x, indexTable(x.params), func(current *state.State) (rows []indexRow, _ error) {
		indices, err := x.params.selectorLike(forVisible).Resolve(x.ctx, current)
		open := slices.DeleteFunc(slices.Clone(indices), func(index *state.Index) bool { return index.Closed })
		report := s.Monitor.Report(x.ctx, current, open, monitor.Detail{})
		for _, index := range indices {
			row := indexRow{Index: index, health: index.Health(time.Now()).Status.String()}
			row.primaries, row.total = report.Sum(index.Name)
			if wanted, filtered := x.params["health"]; !filtered || wanted == row.health {
				rows = append(rows, row)
			}
		}
		return rows, err
	})
}

type shardRow struct {
	state.Copy
	shard        state.ShardID
	node, target *state.Node // nil if unassigned; nil unless relocating
	stats        *monitor.Stats
	engine       *engine.Stats
}

var shardColumns = cat.Table[shardRow]{
	cat.Shown("index,i,idx", "index name", func(r *shardRow) cat.Cell { return cat.Text(r.shard.Index) }),
	cat.Shown("shard,s,sh", "shard number", func(r *shardRow) cat.Cell { return cat.Int(r.shard.Number) }),
	cat.Shown("prirep,p,pr,primaryOrReplica", "p for a primary, r for a replica", func(r *shardRow) cat.Cell {
		return primaryLetter(r.Primary)
	}),
	cat.Shown("state,st", "state of the copy", func(r *shardRow) cat.Cell {
		if r.target != nil {
			return cat.Text("RELOCATING")
		}
		return cat.Text(r.Status.String())
	}),
	cat.Shown("docs,d,dc", "searchable documents", func(r *shardRow) cat.Cell { return cellOf(r.stats, docCount) }),
	cat.Shown("store,sto", "size on disk", func(r *shardRow) cat.Cell { return cellOf(r.stats, storeSize) }),
	cat.Shown("dataset", "size on disk", func(r *shardRow) cat.Cell { return cellOf(r.stats, storeSize) }),
	cat.Shown("ip", "address of its node", assigned(func(r *shardRow) string { return r.node.Host() })),
	cat.OnRequest("id", "id of its node", assigned(func(r *shardRow) string { return r.node.ID })),
	cat.Shown("node,n", "name of its node", assigned(func(r *shardRow) string {
		if r.target != nil {
			return r.node.Name + " -> " + r.target.Host() + " " + r.target.ID + " " + r.target.Name
		}
		return r.node.Name
	})),
	cat.OnRequest("unassigned.reason,ur", "why it has no node", absence(func(a *state.UnassignedInfo) string { return a.Reason })),
	cat.OnRequest("unassigned.at,ua", "since when", absence(func(a *state.UnassignedInfo) string { return compat.FormatTime(a.At) })),
	cat.OnRequest("unassigned.for,uf", "for how long", absence(func(a *state.UnassignedInfo) string {
		return compat.FormatDuration(time.Since(a.At))
	})),
	cat.OnRequest("unassigned.details,ud", "more about why", absence(func(a *state.UnassignedInfo) string { return a.Details })),
	cat.OnRequest("seq_no.max,sqm,maxSeqNo", "its last operation", func(r *shardRow) cat.Cell { return cellOf(r.engine, maxSeqNo) }),
	cat.OnRequest("seq_no.local_checkpoint,sql,localCheckpoint", "the same", func(r *shardRow) cat.Cell {
		return cellOf(r.engine, maxSeqNo)
	}),
	cat.OnRequest("seq_no.global_checkpoint,sqg,globalCheckpoint", "the last that all copies are known to have",
		func(r *shardRow) cat.Cell {
			return cellOf(r.engine, func(e *engine.Stats) cat.Cell { return cat.Int(e.Checkpoint) })
		}),
}

func maxSeqNo(e *engine.Stats) cat.Cell { return cat.Int(e.MaxSeqNo) }

func assigned(value func(*shardRow) string) func(*shardRow) cat.Cell {
	return func(r *shardRow) cat.Cell {
		if r.node == nil {
			return cat.Cell{}
		}
		return cat.Text(value(r))
	}
}

func absence(value func(*state.UnassignedInfo) string) func(*shardRow) cat.Cell {
	return func(r *shardRow) cat.Cell {
		if r.Unassigned == nil {
			return cat.Cell{}
		}
		return cat.Text(value(r.Unassigned))
	}
}

func (s *Server) catShards(x *exchange) error {
	table := withStatistics(shardColumns, func(r *shardRow) *monitor.Stats { return r.stats })
	return serveTable(s, x, table, func(current *state.State) (rows []shardRow, _ error) {
		indices, err := x.params.selectorLike(forAll).Resolve(x.ctx, current)
		report := s.Monitor.Report(x.ctx, current, indices, monitor.Detail{})
		for _, index := range indices {
			for number, shard := range index.Shards {
				rows = appendShardRows(rows, current, index.ShardID(number), shard, report)
			}
		}
		return rows, err
	})
}

// appendShardRows shows a copy on the move once, at its source.
func appendShardRows(rows []shardRow, current *state.State, id state.ShardID, shard *state.Shard, report *monitor.Report) []shardRow {
	for _, c := range shard.Copies {
		row := shardRow{Copy: c, shard: id, node: current.Nodes.Get(c.Node)}
		if answer := report.Of(id, c.Node); answer != nil {
			row.stats, row.engine = answer.Stats, &answer.Engine
		}
		if target := shard.Target(c); target != nil {
			row.target = current.Nodes.Get(target.Node)
		}
		if c.Replaces == "" {
			rows = append(rows, row)
		}
	}
	return rows
}

func primaryLetter(primary bool) cat.Cell {
	if primary {
		return cat.Text("p")
	}
	return cat.Text("r")
}
