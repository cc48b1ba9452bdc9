package get

import (
	"context"
	"fmt"
	"strconv"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/bulk"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/engine"
	"github.com/taut-search/taut/engine/memory"
)

func (s *Service) serve(ctx context.Context, r *request) (*response, error) {
	account := memory.Account{Pool: &s.node.Memory.Requests, Label: "documents", Committed: r.Committed}
	defer account.ReleaseAll()
	answer := &response{Shards: make([]shardResponse, len(r.Shards))}
	for i := range r.Shards {
		documents, err := s.readShard(ctx, r, &r.Shards[i], &account)
		answer.Shards[i] = shardResponse{coordinate.WireError(err), documents}
	}
	return answer, nil
}

// readShard adds the memory of the documents that it returns to the account.
func (s *Service) readShard(ctx context.Context, r *request, part *shardRequest, account *memory.Account) ([]Document, error) {
	local, err := s.node.Shards.Readable(ctx, part.ID, r.StateVersion)
	if err != nil {
		return nil, err
	}
	if r.Options.Refresh {
		if err := local.Engine().Refresh(); err != nil {
			return nil, local.Error(err)
		}
	}
	opened, err := coordinate.Open(ctx, s.node, local)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	opened.Account = account
	documents, size := make([]Document, len(part.Gets)), 0
	others := account.Held()
	for i, g := range part.Gets {
		if part.MaxBytes > 0 && size >= part.MaxBytes {
			return documents[:i], nil
		}
		span := local.Meters.Gets.Begin()
		documents[i], err = read(ctx, &opened, g, r.Options)
		if took := span.End(); documents[i].Found {
			local.Meters.Found.Add(took)
		} else if err != nil {
			return nil, err
		}
		size += len(documents[i].JSON)
		const copies = 2 // the documents, and the message or response that they are copied into
		if err := account.Ensure(others + copies*size); err != nil {
			return nil, err
		}
	}
	return documents, nil
}

// read returns an error only if the shard has failed. An error of the get itself is in the Document.
func read(ctx context.Context, opened *coordinate.OpenShard, g *bulk.Get, options Options) (Document, error) {
	stored, found, err := opened.Get(ctx, []byte(g.ID), options.Realtime)
	switch {
	case err != nil:
		return Document{}, err
	case !found:
		return Document{JSON: append(appendName(nil, g), `,"found":false}`...)}, nil
	case g.Version.Set && g.Version.Value != stored.Version.Version:
		why := fmt.Sprintf("version conflict, current version [%d] is different than the one provided [%d]",
			stored.Version.Version, g.Version.Value)
		return Document{Err: coordinate.VersionConflict(opened.Copy.ID(), []byte(g.ID), why)}, nil
	}
	// A realtime get may be newer than the mapping that the shard was opened with.
	m, filter := opened.Copy.Index().Mapping.Compiled(), g.SourceFilter()
	hasSource := m.SourceEnabled() && !filter.Disabled
	const roomForMetadata = 160
	text := make([]byte, 0, roomForMetadata+len(stored.Source))
	if !options.SourceOnly {
		text = appendMetadata(text, g, &stored, m)
		if hasSource {
			text = append(text, `,"_source":`...)
		}
	}
	if hasSource {
		text, err = filter.Append(text, stored.Source)
	}
	if !options.SourceOnly {
		text = append(text, '}')
	}
	doc := Document{Found: true, JSON: text, Err: coordinate.WireError(err)}
	if !g.Unsourced {
		return doc, nil
	}
	held := opened.Held(ctx, &stored)
	err = opened.Copy.Read(func() (err error) {
		doc.Unsourced, err = held.Unsourced(m)
		return err
	})
	return doc, err
}

func appendName(dst []byte, g *bulk.Get) []byte {
	dst = compat.AppendString(append(dst, `{"_index":`...), g.Index)
	return compat.AppendString(append(dst, `,"_id":`...), g.ID)
}

func appendMetadata(dst []byte, g *bulk.Get, stored *engine.Document, m *mapping.Mapping) []byte {
	dst = strconv.AppendInt(append(appendName(dst, g), `,"_version":`...), stored.Version.Version, 10)
	dst = strconv.AppendInt(append(dst, `,"_seq_no":`...), stored.SeqNo, 10)
	dst = strconv.AppendInt(append(dst, `,"_primary_term":`...), stored.Term, 10)
	if len(stored.Routing) > 0 {
		dst = compat.AppendBytes(append(dst, `,"_routing":`...), stored.Routing)
	}
	dst = mapping.AppendIgnored(dst, stored.Fields)
	return m.AppendStoredFields(append(dst, `,"found":true`...), stored.Fields, g.StoredFields)
}
