package server

import (
	"iter"
	"maps"
	"slices"

	"github.com/taut-search/taut/cluster/coordinate/monitor"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/cat"
)

var (
	catFielddataParams = slices.Concat(catParams, texts("fields"))
	catPluginsParams   = slices.Concat(catParams, flags("include_bootstrap"))
)

// partRow is one of something that each node has several of, such as attributes.
type partRow struct {
	nodeRow
	part string
}

// serveParts lists the parts that match the patterns, or all, of each node that answers. Of the
// figures of indices, it asks only for one metric.
func (s *Server) serveParts(
	x *exchange, table cat.Table[partRow], metric string, patterns []string, partsOf func(*nodeRow) iter.Seq[string],
) error {
	return serveTable(s, x, table, func(current *state.State) (rows []partRow, _ error) {
		for _, n := range s.nodeRows(x, current, monitor.Detail{Metrics: []string{metric}, FielddataFields: []string{"*"}}) {
			if n.info == nil || n.stats == nil {
				continue
			}
			for _, part := range slices.Sorted(partsOf(&n)) {
				if patterns == nil || compat.MatchAny(patterns, part) {
					rows = append(rows, partRow{n, part})
				}
			}
		}
		return rows, nil
	})
}

var attributeColumns = cat.Table[partRow]{
	cat.Shown("node,name", "node name", func(n *partRow) cat.Cell { return cat.Text(n.Name) }),
	cat.OnRequest("id,nodeId", "node id", func(n *partRow) cat.Cell { return cat.Text(n.shownID) }),
	cat.OnRequest("pid,p", "process id", (*partRow).pid),
	cat.Shown("host,h", "host", func(n *partRow) cat.Cell { return cat.Text(n.Host()) }),
	cat.Shown("ip,i", "address", func(n *partRow) cat.Cell { return cat.Text(n.Host()) }),
	cat.OnRequest("port,po", "transport port", func(n *partRow) cat.Cell { return portOf(n.Node) }),
	cat.Shown("attr,attr.name", "attribute", func(n *partRow) cat.Cell { return cat.Text(n.part) }),
	cat.Shown("value,attr.value", "its value", func(n *partRow) cat.Cell { return cat.Text(n.Attributes[n.part]) }),
}

func (s *Server) catNodeAttributes(x *exchange) error {
	return s.serveParts(x, attributeColumns, "docs", nil, func(n *nodeRow) iter.Seq[string] { return maps.Keys(n.Attributes) })
}

var poolColumns = cat.Table[partRow]{
	cat.Shown("node_name,nn", "node name", func(n *partRow) cat.Cell { return cat.Text(n.Name) }),
	cat.OnRequest("node_id,id", "node id", func(n *partRow) cat.Cell { return cat.Text(n.ID) }),
	cat.OnRequest("ephemeral_node_id,eid", "id of the node's process", func(n *partRow) cat.Cell { return cat.Text(n.Instance) }),
	cat.OnRequest("pid,p", "process id", (*partRow).pid),
	cat.OnRequest("host,h", "host", func(n *partRow) cat.Cell { return cat.Text(n.Host()) }),
	cat.OnRequest("ip,i", "address", func(n *partRow) cat.Cell { return cat.Text(n.Host()) }),
	cat.OnRequest("port,po", "transport port", func(n *partRow) cat.Cell { return portOf(n.Node) }),
	cat.Shown("name,n", "kind of work", func(n *partRow) cat.Cell { return cat.Text(n.part) }),
	cat.OnRequest("type,t", "fixed if it has a limit", func(n *partRow) cat.Cell { return cat.Text(n.info.Pools[n.part].Type) }),
	cat.Shown("active,a", "calls in progress", func(n *partRow) cat.Cell { return cat.Int(n.stats.Pools[n.part].Active) }),
	cat.OnRequest("pool_size,psz", "the same", func(n *partRow) cat.Cell { return cat.Int(n.stats.Pools[n.part].Threads) }),
	cat.Shown("queue,q", "calls that wait", func(n *partRow) cat.Cell { return cat.Int(n.stats.Pools[n.part].Queue) }),
	cat.OnRequest("queue_size,qs", "the most that may wait", func(n *partRow) cat.Cell { return cat.Int(n.info.Pools[n.part].QueueSize) }),
	cat.Shown("rejected,r", "calls refused", func(n *partRow) cat.Cell { return cat.Int(n.stats.Pools[n.part].Rejected) }),
	cat.OnRequest("completed,c", "calls ended", func(n *partRow) cat.Cell { return cat.Int(n.stats.Pools[n.part].Completed) }),
	cat.OnRequest("size,sz", "the most that may run", func(n *partRow) cat.Cell { return cat.Int(n.info.Pools[n.part].Size) }),
}

func (s *Server) catThreadPool(x *exchange) error {
	return s.serveParts(x, poolColumns, "docs", x.params.list("thread_pool_patterns"), func(n *nodeRow) iter.Seq[string] {
		return maps.Keys(n.stats.Pools)
	})
}

var fielddataColumns = cat.Table[partRow]{
	cat.Shown("id", "node id", func(n *partRow) cat.Cell { return cat.Text(n.ID) }),
	cat.Shown("host,h", "host", func(n *partRow) cat.Cell { return cat.Text(n.Host()) }),
	cat.Shown("ip", "address", func(n *partRow) cat.Cell { return cat.Text(n.Host()) }),
	cat.Shown("node,n", "node name", func(n *partRow) cat.Cell { return cat.Text(n.Name) }),
	cat.Shown("field,f", "field name", func(n *partRow) cat.Cell { return cat.Text(n.part) }),
	cat.Shown("size,s", "tables kept for it", func(n *partRow) cat.Cell {
		return cat.Bytes(n.stats.Indices.Fielddata.Fields[n.part].Bytes)
	}),
}

func (s *Server) catFielddata(x *exchange) error {
	return s.serveParts(x, fielddataColumns, "fielddata", x.params.list("fields"), func(n *nodeRow) iter.Seq[string] {
		return maps.Keys(n.stats.Indices.Fielddata.Fields)
	})
}

// catPlugins has no rows, as taut has no plugins.
func (s *Server) catPlugins(x *exchange) error {
	table := cat.Table[struct{}]{
		cat.Shown[struct{}]("name,n", "node name", nil), cat.Shown[struct{}]("component,c", "plugin name", nil),
		cat.Shown[struct{}]("version,v", "its version", nil),
	}
	return serveTable(s, x, table, func(*state.State) ([]struct{}, error) { return nil, nil })
}
