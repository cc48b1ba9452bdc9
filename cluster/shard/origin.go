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

// OriginRecoverer gives a new primary the documents of its index's origin: it puts the
// files of one commit, as an engine.Pin lists them, into the copy's empty Folder.
// They are verified and synced afterwards. An error fails the copy, and the
// allocator tries again.
type OriginRecoverer func(ctx context.Context, c *Copy) error

// HandleOrigin sets, before the node starts, the Filler of a kind of state.Origin.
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

// A resized shard asks the primary of each of its sources to lend its files, which
// come back as chunks while that call lasts. So a pin ends with the call, whatever fails.
var (
	sendSourceAction  = transport.NewAction[sendSourceRequest, transport.None]("shard/lend")
	sourceChunkAction = transport.NewAction[chunkRequest, transport.None]("shard/loan")
)

type sendSourceRequest struct {
	From drainRequest
	Node string
	To   session // whose Number names the folder
}

func (c *Copy) sourceDir(number uint64) string {
	return filepath.Join(c.dir(), "loan-"+strconv.FormatUint(number, 10))
}

// recoverResized serves a clone, a shrink and a split. Routing gives each shard one
// run of the hash space, which both indices share, so a shard's sources are neighbours.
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
			if len(routing) == 0 {
				routing = id
			}
			return compat.ShardOf(routing, to, target.RoutingShards) == c.id.Number
		}
	}
	err = engine.Assemble(ctx, c.engineConfig(), dirs, keep)
	for _, dir := range dirs {
		err = errors.Join(err, s.config.FS.RemoveAll(dir))
	}
	return err
}

// fetchSource returns a folder with the files of a source. Each attempt has its own, so
// that a late chunk of an earlier one finds nothing to spoil.
func (s *Service) fetchSource(ctx context.Context, c *Copy, source state.ShardID) (dir string, err error) {
	err = s.withPrimary(ctx, source, func(st *state.State, node string) error {
		to := session{To: address{c.id, c.allocationID}, Number: c.sourceFetches.Add(1)}
		dir = c.sourceDir(to.Number)
		if err := s.config.FS.MkdirAll(dir); err != nil {
			return err
		}
		_, err := sendSourceAction.Call(ctx, s.transport, node, &sendSourceRequest{drainRequest{source, st.Version}, s.config.Self.ID, to})
		if err != nil {
			_ = s.config.FS.RemoveAll(dir) // at worst it goes with the shard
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
