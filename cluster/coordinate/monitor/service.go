// Package monitor answers what dashboards and exporters ask: the statistics of
// indices, nodes and the cluster. Each figure is counted or measured. One for
// something that taut does not have is zero, if clients require it, or else absent.
package monitor

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/coordinate/searcher"
	"github.com/taut-search/taut/cluster/coordinate/write"
	"github.com/taut-search/taut/cluster/host"
	"github.com/taut-search/taut/cluster/snapshot"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat/settings"
)

// Timeout keeps a frozen node from holding up the figures of all.
const Timeout = 10 * time.Second

// Config is what a Service reads its figures from.
type Config struct {
	Node      *cluster.Node
	Settings  settings.Values // that the node was started with
	Searches  *searcher.Service
	Writes    *write.Service
	Snapshots *snapshot.Service
	HTTP      func() HTTPStats
	Calls     func() map[string]int64 // of each endpoint
}

// Service collects figures from the cluster, and answers for this node.
type Service struct {
	Config
	started time.Time
	cpu     host.CPUMeter

	mu            sync.Mutex     // guards the rest
	removedCopies Stats          // the work of copies that have left this node
	masters       []masterChange // that this node has followed, the oldest first
}

// New returns the node's Service and has it answer other nodes.
func New(config Config) *Service {
	s := &Service{Config: config, started: time.Now()}
	t := s.Node.Transport
	copiesAction.Handle(t, s.serveCopies)
	statsAction.Handle(t, s.serveStats)
	infoAction.Handle(t, s.serveInfo)
	usageAction.Handle(t, s.serveUsage)
	aggregationUsageAction.Handle(t, s.serveAggregationUsage)
	hotAction.Handle(t, s.serveHot)
	s.Node.Shards.OnRetire(s.keepWorkOf)
	s.Node.Master.OnState(s.noteMaster)
	return s
}

// Answers are what some nodes said, in the shape that all such responses have.
type Answers[T any] struct {
	Counts      Counts        `json:"_nodes"`
	ClusterName string        `json:"cluster_name"`
	Nodes       map[string]*T `json:"nodes"` // by id
}

// Counts says how many nodes were asked, and why some did not answer.
type Counts struct {
	Total      int               `json:"total"`
	Successful int               `json:"successful"`
	Failed     int               `json:"failed"`
	Failures   []json.RawMessage `json:"failures,omitempty"`
}

func collect[T any](s *Service, nodes []*state.Node, answer func(*state.Node) (*T, error)) *Answers[T] {
	values, errs := make([]*T, len(nodes)), make([]error, len(nodes))
	coordinate.Concurrently(len(nodes), func(i int) { values[i], errs[i] = answer(nodes[i]) })
	all := &Answers[T]{ClusterName: settings.ClusterName.Get(s.Settings), Nodes: map[string]*T{}}
	for i, node := range nodes {
		if errs[i] == nil {
			all.Nodes[node.ID] = values[i]
			continue
		}
		all.Counts.Failures = append(all.Counts.Failures, coordinate.NodeFailure(node.ID, errs[i]))
	}
	all.Counts.Total, all.Counts.Successful, all.Counts.Failed = len(nodes), len(all.Nodes), len(all.Counts.Failures)
	return all
}

// NodeSelection is the nodes that a request is for, and how long each may take.
type NodeSelection struct {
	Nodes   []*state.Node
	Timeout time.Duration
}

func ask[Request, T any](
	ctx context.Context, s *Service, to NodeSelection, action transport.Action[Request, T], request *Request,
) *Answers[T] {
	ctx, cancel := context.WithTimeout(ctx, to.Timeout)
	defer cancel()
	return collect(s, to.Nodes, func(n *state.Node) (*T, error) { return action.Call(ctx, s.Node.Transport, n.ID, request) })
}

// Identity begins each node's answer.
type Identity struct {
	Name             string            `json:"name"`
	TransportAddress string            `json:"transport_address"`
	Host             string            `json:"host"`
	IP               string            `json:"ip"`
	Roles            []string          `json:"roles"`
	Attributes       map[string]string `json:"attributes"`
}

// Identify describes a node.
func Identify(n *state.Node) Identity {
	id := Identity{
		Name: n.Name, TransportAddress: n.Address, Host: n.Host(), IP: n.Host(), Roles: append([]string{}, n.Roles...),
		Attributes: n.Attributes,
	}
	if id.Attributes == nil {
		id.Attributes = map[string]string{}
	}
	return id
}
