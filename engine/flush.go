package engine

import "sync"

// Flush commits every write so far, so that a start need not replay it. It does
// not make anything searchable.
func (e *Engine) Flush() error {
	return e.mutate(func() error {
		e.flushMu.Lock()
		defer e.flushMu.Unlock()
		return e.flush()
	})
}

func (e *Engine) flushByAge() error {
	e.counters.unaskedFlushes.Add(1)
	return e.Flush()
}

func (e *Engine) overThreshold() bool {
	committed := e.store.committed.Load()
	return e.log.Size(committed+1) > e.settings.Load().FlushThreshold && e.MaxSeqNo() > committed
}

func (e *Engine) flushIfOverThreshold() error {
	return e.mutate(func() error {
		if !e.flushMu.TryLock() {
			return nil // A flush is under way, and the next write checks again.
		}
		defer e.flushMu.Unlock()
		if !e.overThreshold() {
			return nil
		}
		e.counters.unaskedFlushes.Add(1)
		return e.flush()
	})
}

// flush writes a commit if anything has changed, and removes what that makes unnecessary. The
// caller holds flushMu.
func (e *Engine) flush() error {
	defer e.end(e.begin(&e.counters.flushes))
	e.ageFlushTask.cancel()
	c, unsynced, err := e.cut()
	if err == nil && c != nil {
		err = e.store.add(c, unsynced)
	}
	if err != nil {
		return err
	}
	return e.trim()
}

// cut ends the buffer and the translog's file at the same operation, and
// prepares the commit for it, or nil if nothing has changed.
func (e *Engine) cut() (c *commit, unsynced []string, err error) {
	e.spillMu.Lock()
	defer e.spillMu.Unlock()
	if err := e.spillAnd(e.log.Roll); err != nil {
		return nil, nil, err
	}
	e.publishMu.Lock() // Otherwise a merge could remove the segments before the commit uses them.
	defer e.publishMu.Unlock()
	if c, err = commitOf(e.current); err != nil {
		return nil, nil, err
	}
	if unsynced, differs := e.store.prepare(c); differs {
		return c, unsynced, nil
	}
	return nil, nil, nil
}

// trim removes the commits that are no longer needed, and the translog before the oldest that is
// left. The caller holds flushMu.
func (e *Engine) trim() error {
	oldest, err := e.store.trim()
	if err != nil {
		return err
	}
	return e.log.Trim(oldest + 1)
}

// SetCheckpoint promises that no rollback will go below a sequence number. The
// engine keeps the newest commit at or below it, and the translog after that.
// Until the first call it keeps everything.
func (e *Engine) SetCheckpoint(seqNo int64) {
	e.store.checkpoint.Store(seqNo)
	e.trimIfDue()
}

func (e *Engine) trimIfDue() {
	if e.store.checkpoint.Load() < e.store.trimFrom.Load() {
		return
	}
	e.trimTask.set(0, e.Trim)
}

// Trim removes the commits and translog that the checkpoint has freed. That soon
// happens anyway.
func (e *Engine) Trim() error {
	return e.mutate(func() error {
		e.flushMu.Lock()
		defer e.flushMu.Unlock()
		return e.trim()
	})
}

// Pin keeps a commit, and all of the translog after it, for another copy to
// recover from.
type Pin struct {
	SeqNo int64
	// Files, copied in this order into an empty folder, can be opened with Adopt.
	Files   []FileInfo
	Release func()
}

// FileInfo describes a file in the engine's folder.
type FileInfo struct {
	Name string
	Size int64
}

// Pin pins the oldest commit that is kept.
func (e *Engine) Pin() *Pin { return e.pin(func(s *store) *commit { return s.commits[0] }) }

// PinNewest pins the commit of the last flush.
func (e *Engine) PinNewest() *Pin { return e.pin((*store).newest) }

func (e *Engine) pin(choose func(*store) *commit) *Pin {
	s := e.store
	s.mu.Lock()
	defer s.mu.Unlock()
	c := choose(s)
	c.pins++
	s.commitsChanged()
	pin := &Pin{SeqNo: c.seqNo(), Release: sync.OnceFunc(func() {
		s.mu.Lock()
		c.pins--
		s.commitsChanged()
		s.mu.Unlock()
		e.trimIfDue()
	})}
	for _, entry := range c.Segments {
		pin.Files = append(pin.Files, FileInfo{entry.Name, entry.Size})
	}
	pin.Files = append(pin.Files, FileInfo{c.name, c.size})
	return pin
}
