package state

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/taut-search/taut/dsl/mapping"
)

// BootstrapOptions describe a new cluster that replaces one which can no longer elect a master.
type BootstrapOptions struct {
	UUID    string
	Version uint64
	NodeID  string // the id of the only voter
	NewNode bool   // the voter has lost its id, so the state lists its copies under the old one
	// Alone is set if the old cluster had no other node, so the voter's disk has all that there is.
	Alone bool
	// Behind is set if the state is known to have lost its latest changes.
	Behind  bool
	Local   []*LocalIndex   // the definitions on the voter's disk
	Folders map[string]bool // the UUIDs of the indices that it has folders of
	At      time.Time
}

// rebootstrap holds the state that Rebootstrap is building, and its notes for the operator.
type rebootstrap struct {
	*State
	options BootstrapOptions
	notes   []string
}

// Rebootstrap returns the first state of the new cluster. Because s may be out of date, a newer
// definition on the voter's disk takes precedence. The notes describe each such change.
func (s *State) Rebootstrap(f BootstrapOptions) (initial *State, notes []string) {
	r := &rebootstrap{State: new(*s), options: f}
	r.UUID, r.Version = f.UUID, f.Version
	for node := range s.Nodes.All() {
		r.removeNode(node.ID, f.At)
	}
	if f.Alone && f.Behind {
		r.dropDeleted()
	}
	// The newest definition is applied last, so that it decides which indices a data stream has.
	locals := slices.SortedFunc(slices.Values(f.Local), func(a, b *LocalIndex) int { return cmp.Compare(a.StateVersion, b.StateVersion) })
	for _, local := range locals {
		r.reconcile(local)
	}
	for _, local := range locals {
		if r.Index(local.ID) != nil && (local.StateVersion > s.Version || s.Index(local.ID) == nil) {
			r.restoreNames(local)
		}
	}
	for ix := range r.Indices.All() {
		r.advanceTerms(ix)
	}
	r.resetFailures()
	return r.State, r.notes
}

func (r *rebootstrap) note(format string, args ...any) {
	r.notes = append(r.notes, fmt.Sprintf(format, args...))
}

// dropDeleted removes the indices that have no folder, as a lost change must have deleted them.
func (r *rebootstrap) dropDeleted() {
	for ix := range r.Indices.All() {
		if r.options.Folders[ix.UUID] || ix.Shards[0].IsNew() {
			continue
		}
		if stream := r.Streams.Get(ix.DataStream); stream != nil {
			rest := *stream
			rest.Indices = slices.DeleteFunc(slices.Clone(rest.Indices), func(name string) bool { return name == ix.Name })
			r.putStream(&rest)
		}
		for _, alias := range ix.Aliases {
			r.groupIndex(alias.Name, ix.Name, false)
		}
		r.Indices = r.Indices.without(ix.Name)
		r.note("[%s] with UUID [%s] has no files, and is taken to have been deleted", ix.Name, ix.UUID)
	}
}

// putStream replaces the data stream of that name, or removes it if it has no indices.
func (r *rebootstrap) putStream(stream *DataStream) {
	if old := r.Streams.Get(stream.Name); old != nil {
		for _, alias := range old.Aliases {
			r.groupStream(alias.Name, old.Name, false)
		}
		r.Streams = r.Streams.without(old.Name)
	}
	if len(stream.Indices) == 0 {
		return
	}
	r.Streams = r.Streams.with(stream.Name, stream)
	for _, alias := range stream.Aliases {
		r.groupStream(alias.Name, stream.Name, true)
	}
}

// reconcile takes an index's copies, mapping and settings from its stored definition, wherever that
// is newer than the state.
func (r *rebootstrap) reconcile(local *LocalIndex) {
	ix := r.Index(local.ID)
	nodeID := r.options.NodeID
	if ix == nil {
		r.importLocal(local)
		return
	}
	for _, held := range local.Copies {
		id := ix.ShardID(held.Shard)
		r.editShard(id, func(sh *Shard) {
			if sh.IsNew() || held.Term > sh.Term || r.options.NewNode {
				sh.Term = max(sh.Term, held.Term)
				sh.InSync = []Member{{ID: r.allocationID(id, sh.Term, nodeID), Node: nodeID}}
			}
		})
	}
	if local.Revision() <= ix.Revision() {
		return
	}
	err := r.editIndex(local.ID, func(ix *Index) error {
		ix.Settings = local.Saved.Settings
		ix.SettingsVersion = local.SettingsVersion
		ix.MappingVersion = local.MappingVersion
		ix.Mapping = mapping.Restore(local.Saved.Mapping, mapping.SettingsFrom(ix.Settings).WithLists(local.Saved.Lists))
		return ix.Mapping.LoadErr()
	})
	if err != nil {
		r.note("[%s] keeps an older mapping: %v", ix.Name, err)
		return
	}
	r.note("[%s] takes its mapping and settings from its definition on disk", ix.Name)
}

func (r *rebootstrap) importLocal(local *LocalIndex) {
	if r.IsDeleted(local.ID.UUID) {
		return
	}
	imported, err := r.Apply(r.Version, NewImport(map[string]*LocalIndex{r.options.NodeID: local}, r.options.At))
	if err != nil {
		r.note("[%s] with UUID [%s] stays a dangling index: %v. Free its name, and then import it through _dangling",
			local.ID.Name, local.ID.UUID, err)
		return
	}
	r.State = imported
	r.note("[%s] is brought back from its definition on disk", local.ID.Name)
}

// restoreNames gives an index the aliases and the data stream that its definition has.
func (r *rebootstrap) restoreNames(local *LocalIndex) {
	aliases := slices.DeleteFunc(slices.Clone(local.Saved.Aliases), func(a Alias) bool {
		return r.Indices.Get(a.Name) != nil || r.Streams.Get(a.Name) != nil
	})
	// This cannot fail, because the index exists.
	_ = r.editIndex(local.ID, func(ix *Index) error {
		for _, alias := range ix.Aliases {
			r.groupIndex(alias.Name, ix.Name, false)
		}
		for _, alias := range aliases {
			r.groupIndex(alias.Name, ix.Name, true)
		}
		ix.Aliases, ix.Closed = aliases, local.Closed
		return nil
	})
	if local.Stream == nil || r.Indices.Get(local.Stream.Name) != nil || r.Aliases.Get(local.Stream.Name) != nil {
		return
	}
	stream := *local.Stream
	stream.Indices = slices.DeleteFunc(slices.Clone(stream.Indices), func(name string) bool { return r.Indices.Get(name) == nil })
	if old := r.Streams.Get(stream.Name); old != nil {
		r.setBacking(old.Indices, "")
	}
	r.setBacking(stream.Indices, stream.Name)
	r.putStream(&stream)
}

func (r *rebootstrap) setBacking(indices []string, stream string) {
	for _, name := range indices {
		backing := *r.Indices.Get(name)
		backing.DataStream = stream
		r.Indices = r.Indices.with(name, &backing)
	}
}

// advanceTerms raises an index's primary terms and mapping version past any that the state may have
// missed.
func (r *rebootstrap) advanceTerms(ix *Index) {
	skipped := *ix
	skipped.MappingVersion += staleRecordMargin
	skipped.Shards = slices.Clone(ix.Shards)
	for number, sh := range ix.Shards {
		sh = sh.clone()
		sh.Term += staleRecordMargin
		if sh.IsNew() && !r.options.Alone {
			// The shard may have started on another node since, so it must not start empty.
			sh.InSync = []Member{lostMember}
		}
		if !sh.IsNew() && !sh.InSyncOn(r.options.NodeID) {
			r.note("%s has no copy in sync on this node, and stays red until a node with one joins", ix.ShardID(number))
		}
		skipped.Shards[number] = sh
	}
	r.Indices = r.Indices.with(ix.Name, &skipped)
}
