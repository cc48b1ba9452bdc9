package coordinate

import (
	"bytes"
	"context"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/search"
)

// OpenShard is a local copy of a shard, as one caller may read it.
//
// It holds one reference to its Reader, which Close gives up. Until then the Reader
// stays valid, even if the copy is closed. If the caller is restricted, so is the Reader,
// and Get answers from nothing else. Work on the Reader belongs inside Copy.Read, which
// fails the copy if the work meets damage. Any number of goroutines may read at once.
type OpenShard struct {
	reading.Shard
	Copy     *shard.Copy
	Metadata *state.Index    // the version of the index that Mapping and Settings come from
	Account  *memory.Account // pays for very large documents that Get reads; may be nil

	node   *cluster.Node
	filter []byte // that restricts the Reader; nil if none does
}

// Open is the only way for a request to reach a shard's documents: the linter refuses
// Engine.Acquire and Engine.Get elsewhere. The caller must Close the result.
//
// The restriction follows from the user in ctx. The transport carries that user along
// with every call, so the node that holds the copy works the filter out for itself.
func Open(ctx context.Context, node *cluster.Node, local *shard.Copy) (OpenShard, error) {
	reader, err := local.Engine().Acquire()
	if err != nil {
		return OpenShard{}, local.Error(err)
	}
	index := local.Index() // taken after the reader, so that it maps every field there
	s := OpenShard{
		Shard: reading.Shard{
			Index: index.Name, IndexUUID: index.UUID, Number: local.ID().Number, Node: node.Self.ID, Aliases: index,
			Reader: reader, Mapping: index.Mapping.Compiled(), Settings: index.Settings, Memory: &node.Memory.Requests,
			StoredScripts: node.StoredScripts, Tier: index.Tier(),
			RefuseExpensive: !settings.AllowExpensiveQueries.Get(node.Master.Settings()),
		},
		Copy: local, Metadata: index, node: node, filter: ReadFilter(ctx, node, index.Name),
	}
	if settings.IDFieldData.Get(node.Master.Settings()) {
		s.Mapping = s.Mapping.WithIDValues()
	}
	if settings.QueryCacheEnabled.Get(index.Settings) {
		s.Filters = local.Filters
	}
	if s.filter == nil {
		return s, nil
	}
	defer reader.Release()
	err = local.Read(func() (err error) {
		s.Reader, err = s.RestrictedReader(ctx, s.filter)
		return err
	})
	if err != nil {
		return OpenShard{}, err
	}
	return s, nil
}

// ReadFilter returns the query for the documents that the caller may see, or nil for all.
// The cluster itself, which is no user, sees all.
func ReadFilter(ctx context.Context, node *cluster.Node, index string) []byte {
	if node.ReadFilter == nil {
		return nil
	}
	user := transport.CallerOf(ctx).User
	if user == "" {
		return nil
	}
	return node.ReadFilter(user, index)
}

// Close releases the Reader.
func (s *OpenShard) Close() { s.Reader.Release() }

// SameRestriction reports whether Open would still show the caller what it did then.
// A scroll or a point in time must ask before each use.
func (s *OpenShard) SameRestriction(ctx context.Context) bool {
	return bytes.Equal(s.filter, ReadFilter(ctx, s.node, s.Index))
}

// Get returns the live document of an id: as it was last written if realtime, and
// otherwise as the Reader has it. A document that the caller may not see is not found.
func (s *OpenShard) Get(ctx context.Context, id []byte, realtime bool) (engine.Document, bool, error) {
	if realtime {
		latest, found, err := s.Copy.Engine().Get(id, true, s.Account)
		if err != nil || !found || s.filter == nil {
			return latest, found, s.Copy.Error(err)
		}
		if !engine.Covers(s.Reader, latest.SeqNo) {
			return s.getRefreshed(ctx, id)
		}
	}
	doc, found, err := engine.GetFrom(s.Reader, id, s.Account)
	return doc, found, s.Copy.Error(err)
}

// Held returns a document that Get has found, with a way to the terms that it was indexed with.
func (s *OpenShard) Held(ctx context.Context, doc *engine.Document) reading.Document {
	eachTerm := func(field string, visit search.TermVisitor) error {
		if engine.Covers(s.Reader, doc.SeqNo) {
			s.Reader.EachTermOf(doc.SeqNo, field, visit)
			return nil
		}
		refreshed, err := s.reopen(ctx)
		if err != nil {
			return err
		}
		defer refreshed.Close()
		refreshed.Reader.EachTermOf(doc.SeqNo, field, visit)
		return nil
	}
	return reading.Document{Source: doc.Source, Stored: doc.Fields, EachTerm: eachTerm}
}

// reopen refreshes the copy, and opens it again.
func (s *OpenShard) reopen(ctx context.Context) (OpenShard, error) {
	if err := s.Copy.Engine().Refresh(); err != nil {
		return OpenShard{}, s.Copy.Error(err)
	}
	return Open(ctx, s.node, s.Copy)
}

// getRefreshed serves a restricted caller a document that is newer than the Reader.
// A filter can only be run on an indexed document. Indexing the translog's copy again
// would not do, because a stored source may lack fields that were indexed.
func (s *OpenShard) getRefreshed(ctx context.Context, id []byte) (engine.Document, bool, error) {
	refreshed, err := s.reopen(ctx)
	if err != nil {
		return engine.Document{}, false, err
	}
	defer refreshed.Close()
	refreshed.Account = s.Account
	return refreshed.Get(ctx, id, false)
}
