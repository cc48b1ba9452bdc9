package shard

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/vfs"
)

// chunkSize is small enough not to hold up the writes that share the connection.
const chunkSize = 512 << 10

// sendFiles replaces the replica's files by those of a pinned commit.
func (s *primarySession) sendFiles(pin *engine.Pin) (*position, error) {
	p := s.primary
	// A copy that is listed as in sync must not be wiped, so it is first removed from that set.
	required := false
	err := p.await(s.ctx, func() bool {
		required = s.required
		if !required && p.shard.InSyncOn(s.target.Node) {
			p.dropStale()
			return false
		}
		return true
	})
	if err != nil {
		return nil, err
	}
	if required {
		return nil, errHistoryGone
	}

	service := p.copy.service
	if _, err := wipeAction.Call(s.ctx, service.transport, s.target.Node, &wipeRequest{s.session, pin.Files}); err != nil {
		return nil, err
	}
	for _, file := range pin.Files {
		err := p.copy.readChunks(s.ctx, file, true, func(chunk *chunkRequest) error {
			chunk.Session = s.session
			_, err := chunkAction.Call(s.ctx, service.transport, s.target.Node, chunk)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	at, err := installAction.Call(s.ctx, service.transport, s.target.Node, &s.session)
	if compat.IsType(err, corruptType) {
		if own := engine.Verify(service.config.FS, p.copy.dir()); isCorrupt(own) {
			return nil, own
		}
	}
	return at, err
}

// committedFile is a file of a pinned commit. It reports a failed read as corruption.
type committedFile struct {
	vfs.File
	path string
}

func (c *Copy) openCommitted(file engine.FileInfo) (committedFile, error) {
	path := filepath.Join(c.dir(), file.Name)
	f, err := c.service.config.FS.Open(path)
	if errors.Is(err, os.ErrNotExist) {
		err = vfs.Missing(path)
	}
	return committedFile{File: f, path: path}, err
}

// ReadAt must not be asked for bytes past the size that the commit gives.
func (f committedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(p, offset)
	if n == len(p) {
		return n, nil
	}
	return n, vfs.Unreadable(f.path, offset+int64(n), err)
}

// readChunks passes one of the copy's files to send, in chunks. If paced, it keeps to
// indices.recovery.max_bytes_per_sec.
func (c *Copy) readChunks(ctx context.Context, file engine.FileInfo, paced bool, send func(*chunkRequest) error) error {
	service := c.service
	source, err := c.openCommitted(file)
	if err != nil {
		return err
	}
	defer source.Close()
	buffer := make([]byte, min(file.Size, chunkSize))
	for chunk := (chunkRequest{Name: file.Name}); chunk.Offset < file.Size; chunk.Offset += chunkSize {
		chunk.Data = buffer[:min(file.Size-chunk.Offset, chunkSize)]
		if _, err := io.ReadFull(io.NewSectionReader(source, chunk.Offset, chunkSize), chunk.Data); err != nil {
			return err
		}
		if paced {
			chunk.Throttled = service.recoveryLimiter.reserve(len(chunk.Data),
				settings.RecoveryBytesPerSecond.Get(service.master.Settings()))
			sleep(ctx, chunk.Throttled)
		}
		if err := cmp.Or(ctx.Err(), send(&chunk)); err != nil {
			return err
		}
	}
	return nil
}

// RateLimiter spaces out the chunks of transfers that share a rate, such as a node's recoveries. It
// is safe for concurrent use. mu guards next, the time at which all reserved bytes will have been
// sent.
type RateLimiter struct {
	mu   sync.Mutex
	next time.Time
}

// reserve returns how long to wait before sending so many bytes.
func (p *RateLimiter) reserve(bytes int, perSecond int64) time.Duration {
	if perSecond <= 0 {
		return 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	wait := max(0, time.Until(p.next))
	p.next = time.Now().Add(wait + time.Duration(bytes)*time.Second/time.Duration(perSecond))
	return wait
}

func (s *Service) handleWipe(ctx context.Context, request *wipeRequest) (*transport.None, error) {
	c, err := s.lockForSession(ctx, request.Session)
	if err != nil {
		return nil, err
	}
	defer c.unlockFiles()
	c.trackFiles(request.Files)
	if err := c.wipe(); err != nil {
		return nil, c.failWith(err)
	}
	return nil, nil
}

// trackFiles records the files that the recovery is going to copy.
func (c *Copy) trackFiles(files []engine.FileInfo) {
	c.track(StageFiles, func(r *Recovery) {
		r.Files = nil
		for _, file := range files {
			r.Files = append(r.Files, File{file.Name, Progress{Total: file.Size}})
		}
	})
}

func (s *Service) handleChunk(ctx context.Context, chunk *chunkRequest) (*transport.None, error) {
	c, err := s.lockForSession(ctx, chunk.Session)
	if err != nil {
		return nil, err
	}
	defer c.unlockFiles()
	if err := c.writeChunk(c.dir(), chunk); err != nil {
		return nil, c.failWith(err)
	}
	c.track(StageFiles, func(r *Recovery) {
		r.Throttled += chunk.Throttled
		if i := slices.IndexFunc(r.Files, func(f File) bool { return f.Name == chunk.Name }); i >= 0 {
			r.Files[i].Bytes.Done += int64(len(chunk.Data))
		}
	})
	return nil, nil
}

// writeChunk writes part of a file without syncing it, which engine.Adopt does later. Until then
// the folder has no translog, so an incomplete copy cannot be opened after a crash.
func (c *Copy) writeChunk(dir string, chunk *chunkRequest) error {
	if chunk.Name != filepath.Base(chunk.Name) || !filepath.IsLocal(chunk.Name) {
		return compat.IllegalArgument("[%s] is not the name of a shard's file", chunk.Name)
	}
	open := c.service.config.FS.Open
	if chunk.Offset == 0 {
		open = c.service.config.FS.Create
	}
	f, err := open(filepath.Join(dir, chunk.Name))
	if err != nil {
		return err
	}
	_, err = f.WriteAt(chunk.Data, chunk.Offset)
	return errors.Join(err, f.Close())
}

func (s *Service) handleInstall(ctx context.Context, from *session) (*position, error) {
	c, err := s.lockForSession(ctx, *from)
	if err != nil {
		return nil, err
	}
	defer c.unlockFiles()
	c.track(StageVerify, nil)
	switch err := c.setEngine(engine.Adopt(c.engineConfig())); {
	case isCorrupt(err):
		// The error goes to the primary, because the damage may be in its own files.
		return nil, shardError(c.id, http.StatusInternalServerError, corruptType, "%v", err)
	case err != nil:
		return nil, c.failWith(err)
	}
	return c.syncedPosition()
}
