package shard

import (
	"time"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/engine"
)

// A primary speaks to a replica in sessions:
//
//	session = attach [wipe chunk* install] operations*
//
// Any error ends the session, and the next one finds out anew where the replica
// is. So nothing is ever resent blindly, and a late message is simply refused.
var (
	attachAction     = transport.NewAction[attachRequest, position]("shard/attach")
	wipeAction       = transport.NewAction[wipeRequest, transport.None]("shard/wipe")
	chunkAction      = transport.NewAction[chunkRequest, transport.None]("shard/chunk")
	installAction    = transport.NewAction[session, position]("shard/install")
	operationsAction = transport.NewAction[operationsRequest, position]("shard/operations")
)

func (s *Service) handleReplication() {
	attachAction.Handle(s.transport, s.handleAttach)
	wipeAction.Handle(s.transport, s.handleWipe)
	chunkAction.Handle(s.transport, s.handleChunk)
	installAction.Handle(s.transport, s.handleInstall)
	operationsAction.Handle(s.transport, s.handleOperations)
	drainAction.Handle(s.transport, s.handleDrain)
	sendSourceAction.Handle(s.transport, s.handleSendSource)
	sourceChunkAction.Handle(s.transport, s.handleSourceChunk)
	refreshAction.Handle(s.transport, s.handleRefresh)
	danglingAction.Handle(s.transport, s.handleDangling)
	recoveriesAction.Handle(s.transport, s.handleRecoveries)
}

// address names one assignment of a shard.
type address struct {
	Shard  state.ShardID
	CopyID string
}

func (s *Service) copyAt(a address) (*Copy, error) {
	if c := s.lookup(a.Shard); c != nil && c.allocationID == a.CopyID {
		return c, nil
	}
	return nil, unavailable(a.Shard, "copy [%s] is not on node [%s]", a.CopyID, s.config.Self.Name)
}

// session identifies the session that a message belongs to. A replica accepts messages only from
// its latest session.
type session struct {
	To     address
	Term   int64
	Number uint64 // within the term
}

func (s session) follows(other session) bool {
	return s.Term > other.Term || s.Term == other.Term && s.Number > other.Number
}

type attachRequest struct {
	Session      session
	StateVersion uint64
	History      engine.History
}

// position is how much of the primary's history a replica has.
type position struct {
	Unusable bool  // it has no files that can be brought up to date
	Durable  int64 // the last operation that is as durable as the index's settings ask
	Synced   int64
}

type wipeRequest struct {
	Session session
	Files   []engine.FileInfo // the files that will follow
}

type chunkRequest struct {
	Session   session
	Name      string
	Offset    int64
	Throttled time.Duration
	Data      []byte `json:"-"`
}

func (r *chunkRequest) Blobs() transport.Blobs { return transport.Blobs{"data": {&r.Data}} }

type operationsRequest struct {
	Session       session
	Turn          uint64 // messages are sent concurrently, and applied in this order
	Checkpoint    int64
	PrimarySeqNo  int64 // for reporting progress
	SchemaVersion int64
	Schema        []byte `json:"-"` // only when the version differs from the last message's
	Ops           []byte `json:"-"`
}

func (r *operationsRequest) Blobs() transport.Blobs {
	return transport.Blobs{"schema": {&r.Schema}, "ops": {&r.Ops}}
}
