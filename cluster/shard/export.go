package shard

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/segment"
	"github.com/taut-search/taut/engine/vfs"
)

// Export is a pinned commit of a primary, for copying out of the cluster.
type Export struct {
	*engine.Pin
	// Source identifies the primary's allocation and term. Within one source, no segment name is
	// used twice.
	Source string
	copy   *Copy
}

// Export flushes the primary and pins that commit, while writes continue. The caller must Release
// it.
func (s *Service) Export(ctx context.Context, id state.ShardID, stateVersion uint64) (*Export, error) {
	c, p, err := s.readyPrimary(ctx, id, stateVersion)
	if err != nil {
		return nil, err
	}
	if err := c.Engine().Flush(); err != nil {
		return nil, c.Error(err)
	}
	return &Export{c.Engine().PinNewest(), c.allocationID + "/" + strconv.FormatInt(p.term.Term, 10), c}, nil
}

// IsSegment reports whether file is a segment. The only other file is the commit itself.
func (e *Export) IsSegment(file engine.FileInfo) bool { return file != e.Files[len(e.Files)-1] }

// Verify checks a segment's checksums. Damage fails the copy, so that a replica takes over.
func (e *Export) Verify(file engine.FileInfo) error {
	if !e.IsSegment(file) {
		return nil
	}
	path := filepath.Join(e.copy.dir(), file.Name)
	s, err := segment.Open(e.copy.service.config.FS, path)
	if errors.Is(err, os.ErrNotExist) {
		err = vfs.Missing(path)
	} else if err == nil {
		defer s.Release()
		err = s.Verify()
	}
	return e.copy.Error(err)
}

// Read passes a reader of the file to use. The reader fails once ctx ends.
func (e *Export) Read(ctx context.Context, file engine.FileInfo, use func(io.Reader) error) error {
	f, err := e.copy.openCommitted(file)
	if err != nil {
		return e.copy.Error(err)
	}
	defer f.Close()
	err = use(io.TeeReader(io.NewSectionReader(f, 0, file.Size), writerFunc(func([]byte) error { return ctx.Err() })))
	if damage, ok := errors.AsType[*vfs.CorruptError](err); ok && damage.Path == f.path {
		// The path shows that the damage is in this copy, and not in the repository.
		return e.copy.Error(damage)
	}
	return err
}

// Import fills the copy's folder on behalf of an OriginRecoverer. It calls fetch to write each
// file, and tracks the progress. Without files, it creates an empty shard.
func (c *Copy) Import(files []engine.FileInfo, fetch func(i int, to io.Writer) error) error {
	if len(files) == 0 {
		return engine.Assemble(c.ctx, c.engineConfig(), nil, nil)
	}
	c.trackFiles(files)
	for i, file := range files {
		chunk := &chunkRequest{Name: file.Name}
		err := fetch(i, writerFunc(func(data []byte) error {
			chunk.Offset += int64(len(chunk.Data))
			chunk.Data = data
			c.track(StageFiles, func(r *Recovery) { r.Files[i].Bytes.Done += int64(len(data)) })
			return c.writeChunk(c.dir(), chunk)
		}))
		if err != nil {
			return err
		}
	}
	return nil
}

type writerFunc func([]byte) error

func (write writerFunc) Write(data []byte) (int, error) { return len(data), write(data) }

// Writer returns a writer that discards its bytes and blocks to keep to the rate. It fails once ctx
// ends.
func (p *RateLimiter) Writer(ctx context.Context, perSecond int64) io.Writer {
	return writerFunc(func(data []byte) error {
		// Time is reserved in small steps, so that a cancelled transfer delays the others only
		// briefly.
		for left, step := len(data), int(min(max(perSecond/10, 1), chunkSize)); perSecond > 0 && left > 0 &&
			ctx.Err() == nil; left -= step {
			sleep(ctx, p.reserve(min(left, step), perSecond))
		}
		return ctx.Err()
	})
}
