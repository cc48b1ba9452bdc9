package admin

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/host"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
)

// usageTimeout keeps a frozen node from holding up a listing of all.
const usageTimeout = 5 * time.Second

var usageAction = transport.NewAction[transport.None, Usage]("admin/usage")

// Usage is how hard a node's process and machine are working.
type Usage struct {
	HeapUsed, HeapMax int64
	Memory            host.Memory
	CPUPercent        int
	Load              []string // over 1, 5 and 15 minutes; nil if unknown
	Uptime            time.Duration
}

// NodeReport is a node and its usage, which is nil if it did not answer.
type NodeReport struct {
	*state.Node
	IsMaster bool
	Usage    *Usage
}

// Nodes asks every node for its usage.
func (s *Service) Nodes(ctx context.Context, current *state.State) (reports []NodeReport) {
	for node := range current.Nodes.All() {
		reports = append(reports, NodeReport{Node: node, IsMaster: node.ID == current.Master})
	}
	ctx, cancel := context.WithTimeout(ctx, usageTimeout)
	defer cancel()
	coordinate.Concurrently(len(reports), func(i int) {
		reports[i].Usage, _ = usageAction.Call(ctx, s.node.Transport, reports[i].ID, &transport.None{}) // shown as blanks
	})
	return reports
}

func (s *Service) serveUsage(context.Context, *transport.None) (*Usage, error) {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	return &Usage{
		HeapUsed: int64(heap[0].Value.Uint64()), HeapMax: debug.SetMemoryLimit(-1),
		Memory: host.ReadMemory(), CPUPercent: s.cpu.Percent(), Load: host.Load(), Uptime: time.Since(s.started),
	}, nil
}
