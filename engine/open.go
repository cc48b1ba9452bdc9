package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"

	"github.com/taut-search/taut/engine/merge"
	"github.com/taut-search/taut/engine/parallel"
	"github.com/taut-search/taut/engine/translog"
	"github.com/taut-search/taut/engine/vfs"
)

const defaultBufferBytes = 64 << 20

// Create starts an empty shard. It returns ErrHoldsData for a folder with a
// commit, a segment or a translog that was ever written to, whole or not.
func Create(config Config) (*Engine, error) {
	s := newStore(config.FS, config.Dir)
	err := s.load()
	if !errors.Is(err, ErrNoCommit) {
		return nil, errors.Join(fmt.Errorf("%s: %w", config.Dir, ErrHoldsData), err)
	} else if s.lastNumber > 0 {
		return nil, fmt.Errorf("%s: %w", config.Dir, ErrHoldsData)
	}
	if err := config.FS.MkdirAll(config.Dir); err != nil {
		return nil, err
	}
	// The commit comes last: with it, the shard exists.
	log, err := translog.Create(config.FS, config.Dir, 0)
	if err != nil {
		return nil, err
	}
	empty := &commit{History: History{MaxSeqNo: -1}}
	s.prepare(empty)
	if err := s.add(empty, nil); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	e, err := newEngine(config, s)
	if err != nil {
		return nil, errors.Join(err, log.Close())
	}
	e.log = log
	e.reportFailure()
	return e, nil
}

// Open opens a shard at its newest commit and replays the translog after it.
// Everything that it then holds is durable and searchable.
//
// If a commit, the translog or a segment's directory is damaged or missing, it
// changes nothing, and returns a *vfs.CorruptError that names the file. Only
// OpenVerified also reads the rest of each segment.
func Open(config Config) (*Engine, error) { return Rollback(config, math.MaxInt64-1) }

// Rollback opens a shard without the operations after a sequence number, which
// are gone for good. If it is interrupted, some of them may remain, but no gap.
func Rollback(config Config, seqNo int64) (*Engine, error) {
	s := newStore(config.FS, config.Dir)
	if err := s.load(); err != nil {
		return nil, err
	}
	if err := s.verifyLog(); err != nil {
		return nil, err
	}
	if err := s.rollBack(seqNo); err != nil {
		return nil, err
	}
	e, err := newEngine(config, s)
	if err != nil {
		return nil, err
	}
	if err := e.mutate(func() error { return e.recover(seqNo) }); err != nil {
		return nil, errors.Join(err, e.Abandon())
	}
	e.reportFailure()
	e.awaitLull(e.MaxSeqNo())
	return e, nil
}

// Adopt opens a folder that holds a copy of a Pin's files, once it has verified
// and synced them.
func Adopt(config Config) (*Engine, error) {
	s, err := verify(config.FS, config.Dir)
	if err != nil {
		return nil, err
	}
	c := s.newest()
	for _, entry := range c.Segments {
		err = errors.Join(err, vfs.SyncFile(config.FS, filepath.Join(config.Dir, entry.Name)))
	}
	if err := errors.Join(err, vfs.SyncFile(config.FS, filepath.Join(config.Dir, c.name)), config.FS.SyncDir(config.Dir)); err != nil {
		return nil, err
	}
	log, err := translog.Create(config.FS, config.Dir, c.seqNo()+1)
	if err != nil {
		return nil, err
	}
	if err := log.Close(); err != nil {
		return nil, err
	}
	return Open(config)
}

// newEngine returns an engine on the store's newest commit, as yet without a log.
func newEngine(config Config, s *store) (*Engine, error) {
	if config.Buffers == nil {
		config.Buffers = standaloneBuffers()
	}
	if config.Merges == nil {
		config.Merges = merge.NewScheduler(parallel.Cores())
	}
	current, err := s.newest().open(config.FS, config.Dir)
	if err != nil {
		return nil, err
	}
	if err := s.start(); err != nil {
		current.Release()
		return nil, err
	}
	current.Retain()
	e := &Engine{config: config, store: s, current: current, history: current.history, searchable: searchable{shown: current}}
	e.lifetime, e.stop = context.WithCancelCause(context.Background())
	e.settings.Store(&config.Settings)
	for _, leaf := range current.Leaves {
		leaf.Segment.OnDamage(e.damaged)
	}
	return e, nil
}

func (e *Engine) recover(upTo int64) (err error) {
	if e.log, err = translog.Open(e.config.FS, e.config.Dir); err != nil {
		return err
	}
	if err := e.log.Trim(e.store.commits[0].seqNo() + 1); err != nil {
		return err
	}
	committed := e.history.MaxSeqNo
	if err := e.log.Recover(committed+1, upTo, e.replay); err != nil {
		return err
	}
	if e.MaxSeqNo() == committed {
		return nil
	}
	e.schedule()
	return e.Refresh()
}

// reportFailure has OnFailure called if the engine stops for any reason but being closed.
func (e *Engine) reportFailure() {
	context.AfterFunc(e.lifetime, func() {
		if cause := context.Cause(e.lifetime); !errors.Is(cause, ErrClosed) && e.config.OnFailure != nil {
			e.config.OnFailure(cause)
		}
	})
}
