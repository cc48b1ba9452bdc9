// Package shard runs the copies of shards that the cluster state assigns to this node, and keeps
// each shard's copies equal.
//
// The primary numbers each write, and streams it in order to every other copy over a link. A write
// is acknowledged once it is durable on every member of the in-sync set. A member that cannot keep
// up is first removed from the set through Raft, which refuses a primary whose term has ended.
//
// A link starts in the same way after a promotion, a broken connection or a new assignment. The
// replica discards everything after the last operation that it shares with the primary, and is sent
// the rest. If the translog no longer has the rest, segment files are sent first. So there is no
// separate protocol for recovery.
package shard

import (
	"context"
	"errors"
	"log/slog"
	"sync"

	"github.com/taut-search/taut/cluster/master"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/merge"
	"github.com/taut-search/taut/engine/parallel"
)

// leastOpening copies may open at once even with fewer cores, as they also wait for the disk.
const leastOpening = 4

// Config is what a Service needs.
type Config struct {
	Self      *state.Node
	Transport *transport.Transport
	Master    *master.Service
	Folders
	DiskSpace func() (total, free int64)
	Memory    *memory.Budget
	Log       *slog.Logger
}

// Service holds this node's copies, and opens and closes them as the cluster state changes.
//
// It is safe for concurrent use. apply holds mu while it handles a state, and leaves all I/O to
// background tasks. The tasks on one folder run in the order in which they were queued, so a new
// copy never opens files that an old one is still closing. mu is taken before the locks of a Copy
// or a primary.
type Service struct {
	config          Config
	master          *master.Service
	transport       *transport.Transport
	pressure        pressure
	disk            diskSpace
	flusher         diskFlusher
	recoveryLimiter RateLimiter
	buffers         *engine.BufferBudget
	merges          *merge.Scheduler
	recoverers      map[string]OriginRecoverer // by kind of origin
	onRetire        func(*Copy)

	ctx     context.Context // ends at Close
	stop    context.CancelFunc
	workers sync.WaitGroup

	// opening holds a token for each copy that is verifying its files and replaying its translog.
	opening chan struct{}
	// definitionsLock holds a token while a definition is written. It is taken before mu.
	definitionsLock chan struct{}

	mu          sync.RWMutex // guards the rest
	applied     *state.State
	indices     map[string]*state.Index // those of applied, by UUID
	copies      map[state.ShardID]*Copy
	unused      map[folder]bool              // on disk, with no copy assigned
	dangling    map[string]bool              // the UUIDs of the unused folders that the state does not know
	marked      map[folder]bool              // dangling folders that have been marked as unvetted
	claimed     map[folder]bool              // folders that have been offered for a lost shard
	unsaved     map[string]unsavedDefinition // by UUID: the definitions that are yet to be written
	saving      bool                         // a goroutine is writing the unsaved definitions
	folderTasks map[folder]chan struct{}     // closed when the last task queued for the folder is done
}

// New returns a service that follows the master's states.
func New(config Config) (*Service, error) {
	s := &Service{
		config: config, master: config.Master, transport: config.Transport, onRetire: func(*Copy) {},
		disk:    diskSpace{measure: config.DiskSpace},
		buffers: engine.NewBufferBudget(&config.Memory.Buffers), merges: merge.NewScheduler(parallel.Cores()),
		applied: new(state.State), indices: map[string]*state.Index{}, copies: map[state.ShardID]*Copy{},
		unused: map[folder]bool{}, dangling: map[string]bool{}, unsaved: map[string]unsavedDefinition{},
		marked: map[folder]bool{}, claimed: map[folder]bool{}, folderTasks: map[folder]chan struct{}{},
		opening: make(chan struct{}, max(leastOpening, parallel.Cores())), definitionsLock: make(chan struct{}, 1),
	}
	s.merges.Memory = &config.Memory.Merges
	if err := errors.Join(config.FS.MkdirAll(config.Indices), config.FS.MkdirAll(config.Definitions)); err != nil {
		return nil, err
	}
	folders, err := config.list()
	if err != nil {
		return nil, err
	}
	for _, f := range folders {
		s.unused[f] = true
	}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.recoverers = map[string]OriginRecoverer{state.Resized: s.recoverResized}
	s.handleReplication()
	s.master.OnState(s.apply)
	return s, nil
}

// Log returns the node's logger.
func (s *Service) Log() *slog.Logger { return s.config.Log }

// Close closes every copy.
func (s *Service) Close() {
	s.mu.Lock()
	s.stop()
	for _, c := range s.copies {
		s.closeCopy(c, true)
	}
	s.mu.Unlock()
	s.workers.Wait()
}

// apply starts, updates and closes copies to match a state. It only starts work, and waits for
// none.
func (s *Service) apply(st *state.State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return
	}
	// Only the indices that have changed need a look, unless the nodes have.
	outdated, updated := s.applied.Indices.NotIn(st.Indices), st.Indices.NotIn(s.applied.Indices)
	if st.Nodes != s.applied.Nodes {
		outdated, updated = s.applied.Indices.All(), st.Indices.All()
	}
	isMember := st.HasInstance(s.config.Self)
	known := map[string]bool{} // the UUIDs of the outdated indices
	for ix := range outdated {
		known[ix.UUID] = true
		delete(s.indices, ix.UUID)
		s.closeUnassigned(st, ix, isMember)
	}
	for ix := range updated {
		s.indices[ix.UUID] = ix
		if isMember {
			s.applyIndex(st, ix)
		}
	}
	if isMember {
		s.deleteUnused(st, known)
	}
	s.applied = st
}

// closeUnassigned closes the copies of an index that a state no longer gives to this node.
func (s *Service) closeUnassigned(st *state.State, ix *state.Index, isMember bool) {
	for number := range ix.Shards {
		id := ix.ShardID(number)
		if c, sh := s.copies[id], st.Shard(id); c != nil && (!isMember || sh == nil || sh.Copy(c.allocationID) == nil) {
			s.closeCopy(c, sh != nil && s.applied.Nodes.Get(s.config.Self.ID).Leaving)
		}
	}
}

func (s *Service) applyIndex(st *state.State, ix *state.Index) {
	for number, sh := range ix.Shards {
		routing := sh.On(s.config.Self.ID)
		if routing == nil {
			continue
		}
		c := s.copies[ix.ShardID(number)]
		if c == nil {
			c = newCopy(s, ix, number, routing)
			s.copies[c.id] = c
			delete(s.unused, c.folder())
			delete(s.dangling, ix.UUID)
			s.enqueue(c.folder(), func() { c.open(*routing, sh.Term) })
		}
		c.update(st, ix)
		s.queueDefinition(ix.ID(), st)
	}
}

// OnRetire sets a function that is called with each copy that leaves this node. Call it before the
// node starts. The function must not block.
func (s *Service) OnRetire(tell func(*Copy)) { s.onRetire = tell }

func (s *Service) closeCopy(c *Copy, flush bool) {
	c.cancel()
	s.onRetire(c)
	delete(s.copies, c.id)
	s.unused[c.folder()] = true
	s.enqueue(c.folder(), func() { c.close(flush) })
}

// enqueue runs a task in the background, after the earlier tasks on the same folder. The caller
// holds mu.
func (s *Service) enqueue(f folder, task func()) {
	previous := s.folderTasks[f]
	done := make(chan struct{})
	s.folderTasks[f] = done
	s.workers.Go(func() {
		if previous != nil {
			<-previous
		}
		task()
		close(done)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.folderTasks[f] == done {
			delete(s.folderTasks, f)
		}
	})
}

// Readable returns the started copy of a shard. The caller's state, of the given
// version, may be ahead of this node's, which then catches up before refusing.
// A primary that has just handed over first waits to learn whether it is still a copy of the shard.
func (s *Service) Readable(ctx context.Context, id state.ShardID, stateVersion uint64) (*Copy, error) {
	if c := s.lookup(id); c != nil && !c.awaitHandOver(ctx) {
		return nil, unavailable(id, "the primary on node [%s] is handing over", s.config.Self.Name)
	}
	return s.find(ctx, id, stateVersion, (*Copy).isReadable)
}

// Primary is Readable for the primary.
func (s *Service) Primary(ctx context.Context, id state.ShardID, stateVersion uint64) (*Copy, error) {
	return s.find(ctx, id, stateVersion, func(c *Copy) bool { return c.isReadable() && c.primary.Load() != nil })
}

func (s *Service) find(ctx context.Context, id state.ShardID, stateVersion uint64, suits func(*Copy) bool) (*Copy, error) {
	if c := s.lookup(id); c != nil && suits(c) {
		return c, nil
	}
	if err := s.catchUp(ctx, stateVersion); err != nil {
		return nil, err
	}
	if c := s.lookup(id); c != nil && suits(c) {
		return c, nil
	}
	return nil, unavailable(id, "the copy asked for is not active on node [%s]", s.config.Self.Name)
}

// catchUp waits up to catchUpTimeout for a state of the given version. It returns an error only if
// ctx ends.
func (s *Service) catchUp(ctx context.Context, version uint64) error {
	wait, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	_, _ = s.master.Await(wait, func(st *state.State) bool { return st.Version >= version })
	return ctx.Err()
}

func (s *Service) lookup(id state.ShardID) *Copy {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.copies[id]
}

// Copies returns the copies that have an engine, started or not, in no order.
func (s *Service) Copies() []*Copy { return s.collect(func(c *Copy) bool { return c.Engine() != nil }) }

func (s *Service) collect(keep func(*Copy) bool) (copies []*Copy) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, c := range s.copies {
		if keep(c) {
			copies = append(copies, c)
		}
	}
	return copies
}

// Merges returns the scheduler that the merges of all copies share.
func (s *Service) Merges() *merge.Scheduler { return s.merges }
