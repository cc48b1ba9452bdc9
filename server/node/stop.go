package node

import (
	"context"
	"errors"
	"time"

	"github.com/taut-search/taut/cluster/state"
)

// outageGrace is how long a stopping node waits for its work while the cluster lacks
// a master or a primary. The work is then probably waiting for those, which do not
// come back if the whole cluster is stopping. An election takes less.
const outageGrace = 3 * time.Second

// requestGrace is how long a stopping node lets its requests run before it cancels them. Some would
// wait for minutes: for a refresh, a replica, a health status or a throttle. Containers are killed after ten seconds.
const requestGrace = 5 * time.Second

// Stop hands the node's duties to others, lets its requests finish, and closes it.
// Once ctx ends it stops waiting for either, and loses no acknowledged write by that.
//
// The requests end before the node leaves the cluster: after that it learns of no new
// state, and a write could never find its primary.
func (n *Node) Stop(ctx context.Context) error {
	n.whileAvailable(ctx, n.endBackgroundWork)
	n.Cluster.Master.HandOver(ctx)
	n.whileAvailable(ctx, n.endRequests)
	n.Cluster.Leave(ctx)
	if n.Cluster.Master.State().Nodes.Len() > 1 {
		n.searches.Drain(ctx)
	}
	return n.release()
}

// Close is Stop without the hand-over: to the others, the node just vanishes.
func (n *Node) Close(ctx context.Context) error {
	n.snapshots.Close()
	n.tasks.Close()
	defer n.async.Close()
	return errors.Join(n.server.Shutdown(ctx), n.release())
}

// endBackgroundWork cancels snapshots and tasks, and waits for them to store their results.
func (n *Node) endBackgroundWork(ctx context.Context) {
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		n.snapshots.Close()
		n.tasks.Close()
	}()
	select {
	case <-ended:
	case <-ctx.Done():
		n.log.Warn("stopping before every task has stored its result")
	}
}

func (n *Node) endRequests(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, requestGrace)
	defer cancel()
	if err := n.server.Shutdown(ctx); err != nil {
		n.log.Warn("stopping before every client has its answer", "error", err)
	}
}

// whileAvailable runs a step under a context that also ends once an outage has lasted for outageGrace.
func (n *Node) whileAvailable(ctx context.Context, step func(context.Context)) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		n.awaitLastingOutage(ctx)
	}()
	step(ctx)
}

func (n *Node) awaitLastingOutage(ctx context.Context) {
	for {
		if _, err := n.Cluster.Master.Await(ctx, func(st *state.State) bool { return !isAvailable(st) }); err != nil {
			return
		}
		grace, cancel := context.WithTimeout(ctx, outageGrace)
		_, err := n.Cluster.Master.Await(grace, isAvailable)
		cancel()
		if err != nil {
			return
		}
	}
}

// isAvailable reports whether the cluster has a master, and each shard an active copy.
func isAvailable(st *state.State) bool {
	for _, shard := range st.Shards() {
		if !shard.HasActive(1) {
			return false
		}
	}
	return st.Master != ""
}

func (n *Node) release() error {
	_ = n.listener.Close() // already closed, unless Serve had yet to start
	n.stopGuard()
	n.searches.Close()
	n.lifecycle.Stop()
	defer n.lifecycle.Wait()
	return n.Cluster.Close()
}
