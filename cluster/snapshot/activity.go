package snapshot

import (
	"context"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
)

var activityAction = transport.NewAction[transport.None, Activity]("snapshot/activity")

// Activity is the work on repositories that is under way, or waits for its turn.
type Activity struct {
	Counts struct {
		Snapshots  int `json:"snapshots"`
		Shards     int `json:"shard_snapshots"`
		Deletions  int `json:"snapshot_deletions"`
		Cleanups   int `json:"cleanups"`
		Operations int `json:"concurrent_operations"`
	} `json:"current_counts"`
	Repositories struct{} `json:"repositories"` // always empty, but clients require it
}

// Activity asks the master for its work on repositories. It returns nil if the master does not
// answer.
func (s *Service) Activity(ctx context.Context, current *state.State) *Activity {
	activity, _ := activityAction.Call(ctx, s.node.Transport, current.Master, nil)
	return activity
}

func (s *Service) serveActivity(context.Context, *transport.None) (*Activity, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	activity := new(Activity)
	c := &activity.Counts
	c.Snapshots = len(s.jobs)
	c.Deletions = s.deletions
	c.Cleanups = s.cleanups
	c.Operations = len(s.jobs) + s.deletions
	for _, j := range s.jobs {
		shards := countShards(j.record)
		c.Shards += shards.Total - shards.Successful - shards.Failed
	}
	return activity, nil
}
