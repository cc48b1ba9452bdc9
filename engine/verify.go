package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/vfs"
)

// Verify checks every checksum of a shard's commits and their segments.
func Verify(fs vfs.FS, dir string) error {
	_, err := verify(fs, dir)
	return err
}

// VerifyAll is Verify for the translog too, which every opening of a shard checks.
func VerifyAll(fs vfs.FS, dir string) error {
	s, err := verify(fs, dir)
	if err != nil {
		return err
	}
	return s.verifyLog()
}

func verify(fs vfs.FS, dir string) (*store, error) {
	s := newStore(fs, dir)
	if err := s.load(); err != nil {
		return nil, err
	}
	for _, c := range s.commits {
		opened, err := c.open(fs, dir)
		if err != nil {
			return nil, err
		}
		for _, leaf := range opened.Leaves {
			err = errors.Join(err, leaf.Segment.Verify())
		}
		opened.Release()
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

// suspectName is a file that says that a shard was found damaged while it was open.
const suspectName = "suspect"

// OpenVerified is Verify and then Open. A shard of more than so many bytes is
// opened first, so that opening takes no longer as shards grow. If it then proves
// damaged the engine fails, and the shard does not open again.
func OpenVerified(config Config, atMost int64) (*Engine, error) {
	suspect := filepath.Join(config.Dir, suspectName)
	_, err := vfs.ReadFile(config.FS, suspect)
	if !errors.Is(err, os.ErrNotExist) || committedSize(config) <= atMost {
		if err := Verify(config.FS, config.Dir); err != nil {
			return nil, err
		}
		e, err := Open(config)
		if err == nil {
			_ = config.FS.Remove(suspect) // at worst the next start verifies first too
		}
		return e, err
	}
	e, err := Open(config)
	if err == nil {
		go func() { _ = e.mutate(e.verifyOpen) }()
	}
	return e, err
}

func committedSize(config Config) (size int64) {
	if s := newStore(config.FS, config.Dir); s.load() == nil {
		for _, entry := range s.newest().Segments {
			size += entry.Size
		}
	}
	return size
}

func (e *Engine) verifyOpen() error {
	reader, err := e.Acquire()
	if err != nil {
		return err
	}
	defer reader.Release()
	for _, leaf := range reader.Leaves {
		if err := leaf.Segment.Verify(); err != nil {
			return err
		} else if e.lifetime.Err() != nil {
			return context.Cause(e.lifetime)
		}
	}
	return nil
}

// openSegment opens a new segment of the engine's own.
func (e *Engine) openSegment(path string) (*segment.Segment, error) {
	s, err := segment.Open(e.config.FS, path)
	if err == nil {
		s.OnDamage(e.damaged)
	}
	return s, err
}

// damaged fails the engine, whoever has found the damage, and has the shard
// verified before it next opens.
func (e *Engine) damaged(damage error) {
	_ = e.mutate(func() error { // The result is the damage or an earlier failure, and both are known.
		e.markSuspect.Do(func() {
			// Without the mark, the next start finds the damage a little later.
			_ = vfs.WriteAtomic(vfs.WithoutRetry(e.config.FS), filepath.Join(e.config.Dir, suspectName), nil)
		})
		return damage
	})
}
