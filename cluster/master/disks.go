package master

import (
	"context"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/allocate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat/settings"
)

const diskTimeout = 5 * time.Second

var diskAction = transport.NewAction[transport.None, allocate.Disk]("master/disk")

func (s *Service) handleDisk(context.Context, *transport.None) (*allocate.Disk, error) {
	return new(s.config.Disk()), nil
}

// Disks measures the disks of those data nodes that answer, by node id.
func (s *Service) Disks(ctx context.Context, st *state.State) map[string]allocate.Disk {
	ctx, cancel := context.WithTimeout(ctx, diskTimeout)
	defer cancel()
	var mu sync.Mutex
	var calls sync.WaitGroup
	disks := map[string]allocate.Disk{}
	for _, node := range st.DataNodes() {
		calls.Go(func() {
			if disk, err := diskAction.Call(ctx, s.transport, node.ID, nil); err == nil {
				mu.Lock()
				defer mu.Unlock()
				disks[node.ID] = *disk
			}
		})
	}
	calls.Wait()
	return disks
}

// AllocatorInput returns the allocator's current input, for explaining an allocation or checking a
// reroute.
func (s *Service) AllocatorInput(ctx context.Context) (allocate.Input, error) {
	st, err := s.Sync(ctx)
	if err != nil {
		return allocate.Input{}, err
	}
	return allocate.Input{State: st, Settings: s.Settings(), Disks: s.Disks(ctx, st), Now: time.Now()}, nil
}

func (l *leader) measure(ctx context.Context, nodeID string) error {
	disk, err := diskAction.Call(ctx, l.transport, nodeID, nil)
	if err == nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.disks[nodeID] = *disk
	}
	return err
}

// watchDisks measures the disks at each interval, and whenever the cluster's
// settings change.
func (l *leader) watchDisks() {
	for l.ctx.Err() == nil {
		v := l.published.Load()
		disks := l.Disks(l.ctx, v.state)
		l.mu.Lock()
		for id, disk := range l.disks {
			if _, answered := disks[id]; !answered && l.raft.State().Nodes.Get(id) != nil {
				disks[id] = disk
			}
		}
		l.disks = disks
		l.mu.Unlock()
		l.measured.raise()
		for _, update := range allocate.FloodStageCommands(l.input(l.published.Load())) {
			if l.commit(update) == nil {
				l.log.Warn("disk space has changed whether an index takes writes",
					"index", update.Indices[0].Name, "blocked", settings.ReadOnlyAllowDelete.Get(update.Changes))
			}
		}
		interval, cancel := context.WithTimeout(l.ctx, settings.DiskCheckInterval.Get(v.settings))
		_, _ = l.awaitPublished(interval, func(next *publishedState) bool { return !next.settings.Equal(v.settings) })
		cancel()
	}
}
