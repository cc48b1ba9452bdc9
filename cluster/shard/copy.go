package shard

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/cluster/cache"
	"github.com/taut-search/taut/cluster/meter"
	"github.com/taut-search/taut/cluster/slowlog"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/source"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/vfs"
)

const catchUpTimeout = 3 * time.Second

// Copy is one assignment of a shard to this node. It may change between replica and primary. Once
// it is unassigned or has failed, its context ends and it is never used again.
//
// It is safe for concurrent use. Only Service.apply stores index and primary, and readers load them
// without a lock. The engine is opened, closed or replaced only by the holder of filesLock, which
// is taken before mu. mu guards the replica's session and the recovery record, and is never held
// during I/O.
type Copy struct {
	// Meters count the requests to it.
	Meters meter.Shard
	// Cache holds its answers to searches.
	Cache *cache.Shard
	// Filters holds the matches of its costly filters.
	Filters *search.FilterCache

	service      *Service
	id           state.ShardID
	allocationID string
	log          *slog.Logger
	ctx          context.Context // ends with the assignment
	cancel       context.CancelFunc
	failure      sync.Once

	index          atomic.Pointer[state.Index]
	slow           atomic.Pointer[slowlog.Log]
	started        atomic.Bool
	sourceFetches  atomic.Uint64                 // counts the attempts to fetch the source shards of a resize
	engine         atomic.Pointer[engine.Engine] // is kept after it closes, so that callers get its errors
	primary        atomic.Pointer[primary]       // nil on a replica
	schema         atomic.Pointer[engine.Schema] // the schema of the last write
	storedRevision atomic.Int64                  // the index's revision when a write last waited for its definition

	// filesLock holds one token. Its holder may open, close or replace the engine, or apply a
	// primary's operations. The token is first put there when the previous copy has finished with
	// the folder.
	filesLock chan struct{}
	isOpen    bool // guarded by filesLock

	mu       sync.Mutex // guards the rest
	session  *replicaSession
	recovery Recovery
}

func newCopy(s *Service, ix *state.Index, number int, routing *state.Copy) *Copy {
	c := &Copy{
		Cache: cache.New(s.config.Memory), Filters: search.NewFilterCache(s.config.Memory),
		service: s, id: ix.ShardID(number), allocationID: routing.ID, filesLock: make(chan struct{}, 1),
	}
	c.log = s.config.Log.With("shard", c.id.String())
	c.ctx, c.cancel = context.WithCancel(s.ctx)
	c.index.Store(ix)
	c.slow.Store(slowlog.New(s.config.Log, c.id, ix.Settings))
	c.recovery = newRecovery(ix, number, routing)
	return c
}

// ID returns the id of the copy's shard.
func (c *Copy) ID() state.ShardID { return c.id }

// Index returns the latest definition of the copy's index. Its mapping is never
// older than that of a write that the copy holds.
func (c *Copy) Index() *state.Index { return c.index.Load() }

// Engine returns the copy's engine for reading, flushing and merging. Pass its errors through
// Error. All writes must go through Begin.
func (c *Copy) Engine() *engine.Engine { return c.engine.Load() }

// SlowLog returns the log for slow searches and writes.
func (c *Copy) SlowLog() *slowlog.Log { return c.slow.Load() }

func (c *Copy) shard() *state.Shard { return c.Index().Shards[c.id.Number] }
func (c *Copy) folder() folder      { return folder{c.id.UUID, c.id.Number} }
func (c *Copy) dir() string         { return c.service.config.path(c.folder()) }
func (c *Copy) isReadable() bool    { return c.started.Load() && c.ctx.Err() == nil }

// awaitHandOver waits up to catchUpTimeout for the outcome of a hand-over that the copy has
// submitted. It returns false if that is still unknown.
func (c *Copy) awaitHandOver(ctx context.Context) bool {
	p := c.primary.Load()
	if p == nil || !p.awaitsOutcome.Load() {
		return true
	}
	wait, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	err := p.await(wait, func() bool { return !p.awaitsOutcome.Load() })
	return err == nil || p.ctx.Err() != nil
}

// update applies a new cluster state to the copy. It must not block.
func (c *Copy) update(st *state.State, ix *state.Index) {
	previous := c.index.Swap(ix)
	if previous.SettingsVersion != ix.SettingsVersion {
		c.slow.Store(slowlog.New(c.service.config.Log, c.id, ix.Settings))
		if e := c.Engine(); e != nil {
			e.SetSettings(engineSettings(ix.Settings))
		}
	}
	if err := ix.Mapping.LoadErr(); err != nil {
		c.fail(err)
		return
	}
	sh := c.shard()
	routing := sh.Copy(c.allocationID)
	if routing.Status != state.Started {
		return
	}
	p := c.primary.Load()
	if p != nil && p.term.Term != sh.Term {
		p.cancel()
		p = nil
	}
	if p == nil && routing.Primary {
		p = newPrimary(c, sh.Term)
	}
	if p != nil {
		p.update(st, ix)
	}
	c.primary.Store(p)
	if !c.started.Swap(true) {
		c.track(StageDone, nil)
	}
}

// lockFiles takes filesLock, unless ctx or the assignment ends first.
func (c *Copy) lockFiles(ctx context.Context) error {
	select {
	case <-c.filesLock:
		if c.ctx.Err() == nil {
			return nil
		}
		c.unlockFiles()
	case <-c.ctx.Done():
	case <-ctx.Done():
		return ctx.Err()
	}
	return unavailable(c.id, "the copy has closed")
}

func (c *Copy) unlockFiles() { c.filesLock <- struct{}{} }

// open is the first task of a copy on its folder, and releases filesLock when it is done. Only a
// primary opens its engine here. A replica waits until its primary attaches.
func (c *Copy) open(routing state.Copy, term int64) {
	defer c.unlockFiles()
	if !routing.Primary || c.ctx.Err() != nil {
		return
	}
	if err := c.openPrimary(routing, term); err != nil {
		c.fail(err)
		return
	}
	go c.report(&state.StartCopy{PrimaryTerm: state.PrimaryTerm{Shard: c.id, Term: term}, CopyID: c.allocationID})
}

// openPrimary opens or creates the engine of a primary. It discards existing files only if an
// operator has forced that, or if they are from an attempt that never served.
func (c *Copy) openPrimary(routing state.Copy, term int64) error {
	sh := c.shard()
	folders := c.service.config.Folders
	switch {
	case c.Index().Mapping.LoadErr() != nil:
		return c.Index().Mapping.LoadErr()
	case !routing.Forced && c.isAheadOfState(routing, term):
		return fmt.Errorf("%s has served under a later cluster state than the present one, which must have been rolled back. "+
			"The files are kept: stop the node, and run \"taut repair --new-cluster\"", c.dir())
	case !routing.Empty:
		if routing.Forced || !hasOthersInSync(sh, routing.Node) {
			if err := folders.unmark(c.dir(), lossyMarker); err != nil {
				return err
			}
		}
		if err := c.openStored(); err != nil {
			return err
		}
		// The cluster has now accepted this copy as its own.
		return folders.unmark(c.dir(), unvettedMarker)
	case sh.IsNew() && c.Index().Origin != nil:
		return c.recoverFromOrigin()
	case routing.Forced:
		if err := c.wipe(); err != nil {
			return err
		}
	}
	err := c.setEngine(engine.Create(c.engineConfig()))
	if errors.Is(err, engine.ErrHoldsData) {
		// An earlier attempt has already created the shard.
		return c.openStored()
	}
	return err
}

// isAheadOfState reports whether the definition on disk is newer than the cluster state, which
// means that the state was rolled back.
func (c *Copy) isAheadOfState(routing state.Copy, term int64) bool {
	local, held := c.service.config.lastServed(c.id)
	return held != nil && (routing.Empty || held.Term >= term || local.Revision() > c.Index().Revision())
}

// maxVerifyBeforeOpen is the size of the largest copy whose checksums are verified before it
// serves. A larger copy is verified in the background.
const maxVerifyBeforeOpen = 256 << 20

// openStored opens the existing files and verifies all of them. Damage is cheap to repair at this
// point, because another copy can still be chosen.
func (c *Copy) openStored() error {
	c.track(StageVerify, nil)
	if c.service.config.isMarked(c.dir(), lossyMarker) {
		return errors.New("a repair has dropped writes from this copy, and another is listed as in sync. " +
			"If that is lost too, start this one with allocate_stale_primary")
	}
	select {
	case c.service.opening <- struct{}{}:
		defer func() { <-c.service.opening }()
	case <-c.ctx.Done():
		return unavailable(c.id, "the copy has closed")
	}
	return c.setEngine(engine.OpenVerified(c.engineConfig(), maxVerifyBeforeOpen))
}

func (c *Copy) setEngine(e *engine.Engine, err error) error {
	if err != nil {
		return err
	}
	c.engine.Store(e)
	c.isOpen = true
	// The loop repeats if the settings changed in the meantime.
	var applied *state.Index
	for applied != c.Index() {
		applied = c.Index()
		e.SetSettings(engineSettings(applied.Settings))
	}
	return nil
}

// closeEngine closes the engine without a flush, as the translog holds every acknowledged write.
func (c *Copy) closeEngine() error {
	if !c.isOpen {
		return nil
	}
	c.isOpen = false
	return c.Engine().Abandon()
}

func (c *Copy) wipe() error {
	// The error does not matter, because the files are about to be deleted.
	_ = c.closeEngine()
	if err := c.service.discard(c.dir()); err != nil {
		return err
	}
	return c.service.config.FS.MkdirAll(c.dir())
}

// close is the last task of a copy on its folder. It takes filesLock and never releases it. With
// flush, the next start does not have to replay the translog.
func (c *Copy) close(flush bool) {
	<-c.filesLock
	var err error
	if flush && c.isOpen {
		err = c.Engine().Flush()
	}
	if err = errors.Join(err, c.closeEngine()); err != nil {
		c.log.Debug("the engine did not close cleanly", "error", err)
	}
}

// fail stops the copy at once, and asks the master for another.
func (c *Copy) fail(cause error) {
	c.failure.Do(func() {
		if c.ctx.Err() != nil {
			return
		}
		c.cancel()
		if isCorrupt(cause) && !hasOthersInSync(c.shard(), c.service.config.Self.ID) {
			cause = fmt.Errorf("%w. No other copy is in sync: restore a snapshot, or stop the node and run \"taut repair\"", cause)
		}
		c.log.Warn("this copy has failed", "error", cause)
		go c.report(&state.FailCopy{
			PrimaryTerm: state.PrimaryTerm{Shard: c.id}, CopyID: c.allocationID, Details: cause.Error(), At: time.Now(),
			DiskFull: vfs.IsDiskFull(cause),
		})
	})
}

// report submits a command about this copy, and retries until it is committed, because no other
// node would send it. It gives up if the primary term has ended.
func (c *Copy) report(command state.Command) {
	for s := c.service; s.ctx.Err() == nil; sleep(s.ctx, time.Second) {
		_, err := s.master.Submit(s.ctx, command)
		if err == nil || compat.IsType(err, state.StaleTermType) {
			return
		}
		c.log.Debug("cannot report to the master", "error", err)
	}
}

func (c *Copy) engineConfig() engine.Config {
	config := c.service.config
	return engine.Config{
		FS: &vfs.RetryOnFull{FS: config.FS, AwaitSpace: c.awaitDiskSpace}, Dir: c.dir(), Settings: engineSettings(c.Index().Settings),
		Buffers: c.service.buffers, Merges: c.service.merges,
		NewParser: c.newParser, FindValues: source.FindValues, OnFailure: c.fail, Now: time.Now,
	}
}

// Memory returns the budget of the copy's node.
func (c *Copy) Memory() *memory.Budget { return c.service.config.Memory }
