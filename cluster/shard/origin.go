package shard

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/vfs"
)

// OriginRecoverer gives a new primary the documents of its index's origin. It puts the files of one
// commit, as an engine.Pin lists them, into the copy's empty Folder. They are verified and synced
// afterwards. An error fails the copy, and the allocator tries again.
type OriginRecoverer func(ctx context.Context, c *Copy) error

// HandleOrigin registers the OriginRecoverer for a kind of state.Origin. Call it before the node
// starts.
func (s *Service) HandleOrigin(kind string, fill OriginRecoverer) { s.recoverers[kind] = fill }

// Folder returns where the copy's files are.
func (c *Copy) Folder() (vfs.FS, string) { return c.service.config.FS, c.dir() }

func (c *Copy) recoverFromOrigin() error {
	kind := c.Index().Origin.Kind
	fill := c.service.recoverers[kind]
	if fill == nil {
		return fmt.Errorf("this node cannot start a shard from an origin of the kind [%s]", kind)
	}
	if err := c.wipe(); err != nil {
		return err
	}
	c.track(StageFiles, nil)
	if err := fill(c.ctx, c); err != nil {
		return err
	}
	c.track(StageVerify, nil)
	return c.setEngine(engine.Adopt(c.engineConfig()))
}

// A resized shard asks the primary of each source shard to send its files. They arrive as chunks,
// in calls of their own, while that first call is running. So the source's commit is unpinned when
// the call ends, whatever fails.
var (
	sendSourceAction  = transport.NewAction[sendSourceRequest, transport.None]("shard/lend")
	sourceChunkAction = transport.NewAction[chunkRequest, transport.None]("shard/loan")
)

type sendSourceRequest struct {
	From drainRequest
	Node string
	To   session // its Number identifies the folder that receives the files
}

func (c *Copy) sourceDir(number uint64) string {
	return filepath.Join(c.dir(), "loan-"+strconv.FormatUint(number, 10))
}

// recoverResized is the OriginRecoverer of a clone, a shrink and a split. Both indices share a
// routing hash space, of which each shard has one contiguous range, so the sources of a shard have
// consecutive numbers.
func (s *Service) recoverResized(ctx context.Context, c *Copy) error {
	target := c.Index()
	st, err := s.master.Await(ctx, func(st *state.State) bool { return st.Index(target.ID()) != nil })
	if err != nil {
		return err
	}
	source := st.Index(target.Origin.Index)
	if source == nil {
		return compat.IndexNotFound(target.Origin.Index.Name)
	}
	from := len(source.Shards)
	to := len(target.Shards)
	var dirs []string
	for i := range max(1, from/to) {
		dir, err := s.fetchSource(ctx, c, source.ShardID(c.id.Number*from/to+i))
		dirs = append(dirs, dir)
		if err != nil {
			return err
		}
	}
	var keep func(id, routing []byte) bool
	if to > from {
		keep = func(id, routing []byte) bool {
			return compat.ShardOf(target.Mapping.Compiled().RoutingKey(id, routing), to, target.RoutingShards) == c.id.Number
		}
	}
	err = engine.Assemble(ctx, c.engineConfig(), dirs, keep)
	for _, dir := range dirs {
		err = errors.Join(err, s.config.FS.RemoveAll(dir))
	}
	return err
}

// fetchSource copies the files of a source shard into a new folder, and returns its path. Each
// attempt has its own folder, so that a late chunk of an earlier attempt cannot overwrite anything.
func (s *Service) fetchSource(ctx context.Context, c *Copy, source state.ShardID) (dir string, err error) {
	err = s.withPrimary(ctx, source, func(st *state.State, node string) error {
		to := session{To: address{c.id, c.allocationID}, Number: c.sourceFetches.Add(1)}
		dir = c.sourceDir(to.Number)
		if err := s.config.FS.MkdirAll(dir); err != nil {
			return err
		}
		_, err := sendSourceAction.Call(ctx, s.transport, node, &sendSourceRequest{drainRequest{source, st.Version}, s.config.Self.ID, to})
		if err != nil {
			// If this fails, the folder is deleted with the shard.
			_ = s.config.FS.RemoveAll(dir)
		}
		return err
	})
	return dir, err
}

func (s *Service) handleSendSource(ctx context.Context, request *sendSourceRequest) (*transport.None, error) {
	c, err := s.drained(ctx, &request.From)
	if err != nil {
		return nil, err
	}
	pin := c.Engine().PinNewest()
	defer pin.Release()
	for _, file := range pin.Files {
		err := c.readChunks(ctx, file, request.Node != s.config.Self.ID, func(chunk *chunkRequest) error {
			chunk.Session = request.To
			_, err := sourceChunkAction.Call(ctx, s.transport, request.Node, chunk)
			return err
		})
		if err != nil {
			return nil, c.Error(err)
		}
	}
	return nil, nil
}

func (s *Service) handleSourceChunk(_ context.Context, chunk *chunkRequest) (*transport.None, error) {
	c, err := s.copyAt(chunk.Session.To)
	if err != nil {
		return nil, err
	}
	return nil, c.Error(c.writeChunk(c.sourceDir(chunk.Session.Number), chunk))
}
