package admin

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/master"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// HealthService reports the health of the cluster, and waits for it.
type HealthService struct {
	master *master.Service
}

// HealthRequest asks for the health of some indices, once its conditions hold.
type HealthRequest struct {
	Indices coordinate.Selector
	Level   string // cluster, indices or shards
	Timeout time.Duration

	Status                       string // the worst status to accept; "" for any
	Nodes                        func(count int) bool
	ActiveShards                 int // summed over all shards; settings.AllCopies for every copy
	NoRelocating, NoInitializing bool
}

// ParseNodeCount reads a wait_for_nodes, such as "3", ">=3" or "ge(3)".
func ParseNodeCount(text string) (func(count int) bool, error) {
	operator := strings.TrimRight(text, "0123456789)")
	n, err := strconv.Atoi(strings.TrimSuffix(text[len(operator):], ")"))
	switch {
	case err != nil:
	case operator == "":
		return func(count int) bool { return count == n }, nil
	case operator == ">=" || operator == "ge(":
		return func(count int) bool { return count >= n }, nil
	case operator == "<=" || operator == "le(":
		return func(count int) bool { return count <= n }, nil
	case operator == ">" || operator == "gt(":
		return func(count int) bool { return count > n }, nil
	case operator == "<" || operator == "lt(":
		return func(count int) bool { return count < n }, nil
	}
	return nil, compat.IllegalArgument("[wait_for_nodes] must be a count such as [3] or [>=3], but was [%s]", text)
}

// ShardCounts are the figures that every level of health has.
type ShardCounts struct {
	Status              string `json:"status"`
	Active              int    `json:"active_shards"`
	Relocating          int    `json:"relocating_shards"`
	Initializing        int    `json:"initializing_shards"`
	Unassigned          int    `json:"unassigned_shards"`
	UnassignedPrimaries int    `json:"unassigned_primary_shards"`
}

// Health is the response of _cluster/health. InFlightFetches is always zero, because the master
// asks the shards nothing before it allocates them.
type Health struct {
	ClusterName string `json:"cluster_name"`
	ShardCounts
	TimedOut        bool    `json:"timed_out"`
	Nodes           int     `json:"number_of_nodes"`
	DataNodes       int     `json:"number_of_data_nodes"`
	ActivePrimaries int     `json:"active_primary_shards"`
	Delayed         int     `json:"delayed_unassigned_shards"`
	PendingTasks    int     `json:"number_of_pending_tasks"`
	InFlightFetches int     `json:"number_of_in_flight_fetch"`
	LongestTaskWait int64   `json:"task_max_waiting_in_queue_millis"`
	ActivePercent   float64 `json:"active_shards_percent_as_number"`

	Indices map[string]indexHealth `json:"indices,omitempty"`
}

type indexHealth struct {
	ShardCounts
	NumberOfShards   int                 `json:"number_of_shards"`
	NumberOfReplicas int                 `json:"number_of_replicas"`
	ActivePrimaries  int                 `json:"active_primary_shards"`
	Shards           map[int]shardHealth `json:"shards,omitempty"`
}

type shardHealth struct {
	ShardCounts
	PrimaryActive bool `json:"primary_active"`
}

func countsOf(h state.Health) ShardCounts {
	return ShardCounts{
		Status: h.Status.String(), Active: h.Active, Relocating: h.Relocating, Initializing: h.Initializing,
		Unassigned: h.Unassigned, UnassignedPrimaries: h.UnassignedPrimaries,
	}
}

// Health waits, starting from the given state, until the request's conditions hold or it times out.
// An index that is named but missing counts as red, and is waited for.
func (s *HealthService) Health(ctx context.Context, current *state.State, r *HealthRequest) *Health {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	for {
		began := time.Now()
		health, found := s.healthAt(ctx, current, r)
		if found && r.isMet(health) {
			return health
		}
		// While thousands of shards start, a look at every state would cost more than starting them.
		const restPerLook, longestRest = 10, 50 * time.Millisecond
		time.Sleep(min(restPerLook*time.Since(began), longestRest))
		next, err := s.master.Next(ctx, current)
		if err != nil {
			health.TimedOut = true
			return health
		}
		current = next
	}
}

// CountPending adds the master's pending tasks to h. It leaves them out if the master does not
// answer within a second.
func (s *HealthService) CountPending(ctx context.Context, h *Health) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if pending, _ := s.master.Pending(ctx, s.master.State().Master); len(pending) > 0 {
		h.PendingTasks = len(pending)
		h.LongestTaskWait = pending[0].Waited.Milliseconds()
	}
}

func (r *HealthRequest) isMet(h *Health) bool {
	switch {
	case r.Status == "green" && h.Status != "green", r.Status == "yellow" && h.Status == "red":
	case r.Nodes != nil && !r.Nodes(h.Nodes):
	case r.NoRelocating && h.Relocating > 0, r.NoInitializing && h.Initializing > 0:
	case h.Active < r.ActiveShards, r.ActiveShards == settings.AllCopies && h.Unassigned+h.Initializing > 0:
	default:
		return true
	}
	return false
}

func (s *HealthService) healthAt(ctx context.Context, current *state.State, r *HealthRequest) (_ *Health, found bool) {
	h := &Health{ClusterName: settings.ClusterName.Get(s.master.Settings()), Nodes: current.Nodes.Len(), ActivePercent: 100}
	for node := range current.Nodes.All() {
		if node.HoldsData() {
			h.DataNodes++
		}
	}
	if r.Level == "indices" || r.Level == "shards" {
		h.Indices = map[string]indexHealth{}
	}
	indices, err := r.Indices.Resolve(ctx, current)
	var sum state.Health
	now := time.Now()
	for _, index := range indices {
		sum.Add(index.Health(now))
		if h.Indices != nil {
			h.Indices[index.Name] = healthOf(index, now, r.Level == "shards")
		}
	}
	if err != nil || current.Master == "" {
		sum.Status = state.Red
	}
	h.ShardCounts = countsOf(sum)
	h.ActivePrimaries = sum.ActivePrimaries
	h.Delayed = sum.Delayed
	if all := sum.Active + sum.Initializing + sum.Unassigned; all > 0 {
		h.ActivePercent = 100 * float64(sum.Active) / float64(all)
	}
	return h, err == nil
}

func healthOf(index *state.Index, now time.Time, byShard bool) indexHealth {
	sum := index.Health(now)
	h := indexHealth{
		ShardCounts: countsOf(sum), NumberOfShards: len(index.Shards), NumberOfReplicas: index.Shards[0].Wanted() - 1,
		ActivePrimaries: sum.ActivePrimaries, Shards: map[int]shardHealth{},
	}
	for number := 0; byShard && number < len(index.Shards); number++ {
		one := index.ShardHealth(number, now)
		h.Shards[number] = shardHealth{countsOf(one), one.ActivePrimaries > 0}
	}
	return h
}
