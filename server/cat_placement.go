package server

import (
	"slices"
	"strings"

	"github.com/taut-search/taut/cluster/allocate"
	"github.com/taut-search/taut/cluster/coordinate/placement"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/cat"
)

var catRecoveryParams = slices.Concat(catParams, flags("active_only detailed"), texts("index"))

type loadRow = placement.NodeLoad

var allocationColumns = cat.Table[loadRow]{
	cat.Shown("shards,s", "copies on the node", func(r *loadRow) cat.Cell { return cat.Int(r.Copies) }),
	cat.Shown("disk.indices,di,diskIndices", "size of those copies", disk(func(d *allocate.Disk) cat.Cell {
		return cat.Bytes(d.ShardBytes())
	})),
	cat.Shown("disk.used,du,diskUsed", "space in use, by anything", disk(func(d *allocate.Disk) cat.Cell {
		return cat.Bytes(d.Total - d.Free)
	})),
	cat.Shown("disk.avail,da,diskAvail", "free space", disk(func(d *allocate.Disk) cat.Cell { return cat.Bytes(d.Free) })),
	cat.Shown("disk.total,dt,diskTotal", "size of the disk", disk(func(d *allocate.Disk) cat.Cell { return cat.Bytes(d.Total) })),
	cat.Shown("disk.percent,dp,diskPercent", "share in use", disk(func(d *allocate.Disk) cat.Cell {
		return percent(d.Total-d.Free, d.Total)
	})),
	cat.Shown("host,h", "host", func(r *loadRow) cat.Cell { return hostCell(r.Node, cat.Cell{}) }),
	cat.Shown("ip", "address", func(r *loadRow) cat.Cell { return hostCell(r.Node, cat.Cell{}) }),
	cat.Shown("node,n", "node name", func(r *loadRow) cat.Cell { return nameCell(r.Node, cat.Text("UNASSIGNED")) }),
	cat.Shown("node.role,r,role,nodeRole", "d: data, i: ingest, m: master-eligible", func(r *loadRow) cat.Cell {
		if r.Node == nil {
			return cat.Cell{}
		}
		return roleLetters(r.Node)
	}),
}

func disk(value func(*allocate.Disk) cat.Cell) func(*loadRow) cat.Cell {
	return func(r *loadRow) cat.Cell {
		if r.Disk == nil {
			return cat.Cell{}
		}
		return value(r.Disk)
	}
}

func hostCell(node *state.Node, otherwise cat.Cell) cat.Cell {
	if node == nil {
		return otherwise
	}
	return cat.Text(node.Host())
}

func nameCell(node *state.Node, otherwise cat.Cell) cat.Cell {
	if node == nil {
		return otherwise
	}
	return cat.Text(node.Name)
}

func (s *Server) catAllocation(x *exchange) error {
	return serveTable(s, x, allocationColumns, func(current *state.State) ([]loadRow, error) {
		return s.Placement.Loads(x.ctx, current, x.params.list("node_id")), nil
	})
}

type recoveryRow = placement.Recovery

var notApplicable = cat.Text("n/a")

var recoveryColumns = cat.Table[recoveryRow]{
	cat.Shown("index,i,idx", "index name", func(r *recoveryRow) cat.Cell { return cat.Text(r.Shard.Index) }),
	cat.Shown("shard,s,sh", "shard number", func(r *recoveryRow) cat.Cell { return cat.Int(r.Shard.Number) }),
	cat.OnRequest("start_time,start", "when it began", func(r *recoveryRow) cat.Cell { return cat.Text(compat.FormatTime(r.Start)) }),
	cat.OnRequest("start_time_millis,start_millis", "the same, since 1970", func(r *recoveryRow) cat.Cell {
		return cat.Int(r.Start.UnixMilli())
	}),
	cat.Shown("time,t,ti", "time taken", func(r *recoveryRow) cat.Cell { return cat.Duration(r.Elapsed()) }),
	cat.Shown("type,ty", "empty_store, existing_store or peer", func(r *recoveryRow) cat.Cell { return cat.Text(strings.ToLower(r.Type)) }),
	cat.Shown("stage,st", "how far it is", func(r *recoveryRow) cat.Cell { return cat.Text(strings.ToLower(r.Stage)) }),
	cat.Shown("source_host,shost", "the primary's host", func(r *recoveryRow) cat.Cell { return hostCell(r.SourceNode, notApplicable) }),
	cat.Shown("source_node,snode", "the primary's node", func(r *recoveryRow) cat.Cell { return nameCell(r.SourceNode, notApplicable) }),
	cat.Shown("target_host,thost", "the copy's host", func(r *recoveryRow) cat.Cell { return hostCell(r.TargetNode, notApplicable) }),
	cat.Shown("target_node,tnode", "the copy's node", func(r *recoveryRow) cat.Cell { return nameCell(r.TargetNode, notApplicable) }),
	cat.Shown("repository,rep", "of the snapshot", func(r *recoveryRow) cat.Cell {
		return restoredFrom(r, func(o *state.Origin) string { return o.Repository })
	}),
	cat.Shown("snapshot,snap", "that is restored", func(r *recoveryRow) cat.Cell {
		return restoredFrom(r, func(o *state.Origin) string { return o.Snapshot })
	}),
	cat.Shown("files,f", "files to copy", func(r *recoveryRow) cat.Cell { return cat.Int(r.FileCount().Total) }),
	cat.Shown("files_recovered,fr", "files copied", func(r *recoveryRow) cat.Cell { return cat.Int(r.FileCount().Done) }),
	cat.Shown("files_percent,fp", "share of files copied", func(r *recoveryRow) cat.Cell { return progressCell(r.FileCount()) }),
	cat.Shown("files_total,tf", "files to copy", func(r *recoveryRow) cat.Cell { return cat.Int(r.FileCount().Total) }),
	cat.Shown("bytes,b", "bytes to copy", func(r *recoveryRow) cat.Cell { return cat.Bytes(r.Bytes().Total) }),
	cat.Shown("bytes_recovered,br", "bytes copied", func(r *recoveryRow) cat.Cell { return cat.Bytes(r.Bytes().Done) }),
	cat.Shown("bytes_percent,bp", "share of bytes copied", func(r *recoveryRow) cat.Cell { return progressCell(r.Bytes()) }),
	cat.Shown("bytes_total,tb", "bytes to copy", func(r *recoveryRow) cat.Cell { return cat.Bytes(r.Bytes().Total) }),
	cat.Shown("translog_ops,to", "operations to catch up on", func(r *recoveryRow) cat.Cell { return cat.Int(r.Operations.Total) }),
	cat.Shown("translog_ops_recovered,tor", "operations applied", func(r *recoveryRow) cat.Cell { return cat.Int(r.Operations.Done) }),
	cat.Shown("translog_ops_percent,top", "share of operations applied", func(r *recoveryRow) cat.Cell {
		return progressCell(r.Operations)
	}),
}

func progressCell(p shard.Progress) cat.Cell { return cat.Text(placement.Percent(p)) }

func (s *Server) catRecovery(x *exchange) error {
	return serveTable(s, x, recoveryColumns, func(current *state.State) ([]recoveryRow, error) {
		indices, err := x.params.selectorLike(forAll).Resolve(x.ctx, current)
		return s.Placement.Recoveries(x.ctx, current, indices, x.params.flag("active_only", false)), err
	})
}

func restoredFrom(r *recoveryRow, part func(*state.Origin) string) cat.Cell {
	if r.Type != state.Restored {
		return notApplicable
	}
	return cat.Text(part(r.Origin))
}
