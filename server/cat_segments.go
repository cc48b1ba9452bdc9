package server

import (
	"slices"

	"github.com/taut-search/taut/cluster/coordinate/monitor"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/cat"
	"github.com/taut-search/taut/engine"
)

var catSegmentsParams = slices.Concat(catParams, selectorParams, flags("allow_closed ignore_throttled"))

type segmentRow struct {
	engine.SegmentInfo
	holder *monitor.Copy
	node   *state.Node
}

var segmentColumns = cat.Table[segmentRow]{
	cat.Shown("index,i,idx", "index name", func(r *segmentRow) cat.Cell { return cat.Text(r.holder.ID.Index) }),
	cat.Shown("shard,s,sh", "shard number", func(r *segmentRow) cat.Cell { return cat.Int(r.holder.ID.Number) }),
	cat.Shown("prirep,p,pr,primaryOrReplica", "p for a primary, r for a replica", func(r *segmentRow) cat.Cell {
		return primaryLetter(r.holder.Routing.Primary)
	}),
	cat.Shown("ip", "address of its node", func(r *segmentRow) cat.Cell { return cat.Text(r.node.Host()) }),
	cat.OnRequest("id", "id of its node", func(r *segmentRow) cat.Cell { return cat.Text(r.node.ID) }),
	cat.Shown("segment,seg", "its first operation, in base 36", func(r *segmentRow) cat.Cell {
		return cat.Text(monitor.SegmentName(r.SegmentInfo))
	}),
	cat.Shown("generation,g,gen", "the number of its file", func(r *segmentRow) cat.Cell { return cat.Int(r.Generation) }),
	cat.Shown("docs.count,dc,docsCount", "live documents", func(r *segmentRow) cat.Cell { return cat.Int(r.Docs) }),
	cat.Shown("docs.deleted,dd,docsDeleted", "deleted documents", func(r *segmentRow) cat.Cell { return cat.Int(r.DeletedDocs) }),
	cat.Shown("size,si", "size on disk", func(r *segmentRow) cat.Cell { return cat.Bytes(r.Bytes) }),
	cat.Shown("size.memory,sm,sizeMemory", "0, as it is mapped", func(*segmentRow) cat.Cell { return cat.Int(0) }),
	cat.Shown("committed,ic,isCommitted", "whether the last commit has it", func(r *segmentRow) cat.Cell { return cat.Bool(r.Committed) }),
	cat.Shown("searchable,is,isSearchable", "whether searches see it", func(r *segmentRow) cat.Cell { return cat.Bool(r.Searchable) }),
	cat.Shown("version,v,ver", "of taut's format", func(r *segmentRow) cat.Cell { return cat.Int(r.Format) }),
	cat.Shown("compound,ico,isCompound", "true, as it is one file", func(*segmentRow) cat.Cell { return cat.Bool(true) }),
}

func (s *Server) catSegments(x *exchange) error {
	return serveTable(s, x, segmentColumns, func(current *state.State) (rows []segmentRow, _ error) {
		selector := x.params.selector()
		selector.AllowClosed = x.params.flag("allow_closed", false)
		indices, err := selector.Resolve(x.ctx, current)
		report := s.Monitor.ReportSegments(x.ctx, current, indices)
		for _, index := range indices {
			for _, c := range report.Copies(index.Name) {
				for _, segment := range c.Segments {
					rows = append(rows, segmentRow{segment, c, current.Nodes.Get(c.Node)})
				}
			}
		}
		return rows, err
	})
}
