package admin

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/analyzer"
)

// Closed is the response to closing indices.
type Closed struct {
	Started
	Indices map[string]closedIndex `json:"indices"`
}

type closedIndex struct {
	Closed bool `json:"closed"`
}

// Close closes the selected indices. When it returns, all writes to them have ended, and will be
// searchable once the indices are opened again.
func (s *IndexService) Close(ctx context.Context, selector *coordinate.Selector, activeShards *int, t Timeouts) (Closed, error) {
	if !settings.CloseEnabled.Get(s.master.Settings()) {
		return Closed{}, compat.IllegalArgument("closing indices is disabled - set [%s: true] to enable it", settings.CloseEnabled.Name)
	}
	acknowledged, ids, err := s.setClosed(ctx, selector, true, t)
	if err != nil {
		return Closed{}, err
	}
	response := Closed{Started{Acknowledged: acknowledged}, map[string]closedIndex{}}
	// A shard without a primary has no writes to wait for, so failures do not matter.
	_ = s.drain(ctx, ids, t)
	for _, id := range ids {
		response.Indices[id.Name] = closedIndex{true}
		// Such a shard also has nothing to refresh.
		_, _ = s.maintenance.Refresh(ctx, SelectIndex(id))
	}
	response.ShardsAcknowledged = s.committer.awaitCopies(ctx, ids, activeShards, t)
	return response, nil
}

// SelectIndex returns a selector for exactly one index, whether it is open or closed.
func SelectIndex(id state.IndexID) *coordinate.Selector {
	return &coordinate.Selector{Names: []string{id.Name}, AllowClosed: true, NoAliases: true}
}

// Open opens the selected indices. Their analyzers take the present contents of their files.
func (s *IndexService) Open(ctx context.Context, selector *coordinate.Selector, activeShards *int, t Timeouts) (Started, error) {
	if err := s.rereadLists(ctx, selector, t); err != nil {
		return Started{}, err
	}
	acknowledged, ids, err := s.setClosed(ctx, selector, false, t)
	return Started{acknowledged, err == nil && s.committer.awaitCopies(ctx, ids, activeShards, t)}, err
}

// rereadLists reads the word files of closed indices again. A file that this node lacks keeps
// its stored contents, because only the node that created the index had to have it.
func (s *IndexService) rereadLists(ctx context.Context, selector *coordinate.Selector, t Timeouts) error {
	if err := s.checkDestructive(ctx, selector); err != nil {
		return err
	}
	_, indices, err := resolveIndices(ctx, s.master, selector)
	if err != nil {
		return err
	}
	node := s.master.Settings()
	for _, ix := range indices {
		if !ix.Closed {
			continue
		}
		if err := coordinate.Blocked(coordinate.Manage, ix); err != nil {
			return err
		}
		sources := slices.DeleteFunc(ix.Mapping.Settings().Analysis.Sources(), func(source analyzer.Source) bool {
			return realPath(inConfig(node, source.Name)) == ""
		})
		lists, err := readLists(node, sources)
		if len(lists) > 0 {
			_, err = s.committer.Change(ctx, &state.ReloadLists{Index: ix.ID(), Lists: lists}, t)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *IndexService) setClosed(
	ctx context.Context, selector *coordinate.Selector, closed bool, t Timeouts,
) (Acknowledged, []state.IndexID, error) {
	if err := s.checkDestructive(ctx, selector); err != nil {
		return Acknowledged{}, nil, err
	}
	command := &state.SetClosed{Closed: closed}
	acknowledged, err := s.committer.changeIndices(ctx, selector, coordinate.Manage, t,
		func(_ []*state.Index, ids []state.IndexID) (state.Command, error) {
			command.Indices = ids
			return command, nil
		})
	return acknowledged, command.Indices, err
}

// drain waits for the writes in progress on indices that have just been closed or blocked. It
// returns an error, by index name, for each index that it could not drain.
func (s *IndexService) drain(ctx context.Context, ids []state.IndexID, t Timeouts) map[string]error {
	ctx, cancel := context.WithTimeout(ctx, t.Ack)
	defer cancel()
	current := s.master.State()
	var shards []coordinate.Target
	for _, id := range ids {
		if index := current.Index(id); index != nil {
			for number := range index.Shards {
				shards = append(shards, coordinate.Target{ID: index.ShardID(number)})
			}
		}
	}
	coordinate.Concurrently(len(shards), func(i int) {
		if sh := &shards[i]; current.Shard(sh.ID).HasActive(1) {
			sh.Err = s.shards.Drain(ctx, sh.ID)
		}
	})
	failures := map[string]error{}
	for _, sh := range shards {
		if sh.Err != nil {
			failures[sh.ID.Index] = sh.Err
		}
	}
	return failures
}

// BlockAdded is the response to adding a block.
type BlockAdded struct {
	Started
	Indices []blockedIndex `json:"indices"`
}

type blockedIndex struct {
	Name      string          `json:"name"`
	Blocked   bool            `json:"blocked"`
	Exception json.RawMessage `json:"exception,omitempty"`
}

// AddBlock sets a block on the selected indices. Unlike a change of settings, a block of writes
// also waits for the writes in progress.
func (s *IndexService) AddBlock(
	ctx context.Context, selector *coordinate.Selector, block string, t Timeouts,
) (response BlockAdded, err error) {
	block = strings.ToLower(block)
	switch block {
	case "read", "write", "read_only", "metadata":
	case "read_only_allow_delete":
		return response, compat.ValidationFailed("read_only_allow_delete block is for internal use only")
	default:
		return response, compat.IllegalArgument("No block found with name %s", block)
	}
	if err := s.checkDestructive(ctx, selector); err != nil {
		return response, err
	}
	command := &state.UpdateSettings{Changes: settings.Values{"index.blocks." + block: settings.Text("true")}, At: time.Now()}
	response.Acknowledged, err = s.committer.changeIndices(ctx, selector, 0, t,
		func(_ []*state.Index, ids []state.IndexID) (state.Command, error) {
			command.Indices = ids
			return command, nil
		})
	var failures map[string]error
	if err == nil && (block == "write" || block == "read_only") {
		failures = s.drain(ctx, command.Indices, t)
	}
	response.Indices = []blockedIndex{}
	response.ShardsAcknowledged = len(failures) == 0
	for _, id := range command.Indices {
		result := blockedIndex{Name: id.Name, Blocked: failures[id.Name] == nil}
		if !result.Blocked {
			result.Exception = coordinate.WireError(failures[id.Name]).AppendJSON(nil)
		}
		response.Indices = append(response.Indices, result)
	}
	return response, err
}
