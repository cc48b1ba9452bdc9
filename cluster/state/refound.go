package state

import (
	"fmt"
	"slices"
	"time"

	"github.com/taut-search/taut/dsl/mapping"
)

// Founding describes a cluster that takes over from one which can no longer elect a master.
type Founding struct {
	UUID    string
	Version uint64
	NodeID  string        // of its only voter
	NewNode bool          // the voter has lost its id, so the state lists its copies under another
	Local   []*LocalIndex // on that node's disk
	At      time.Time
}

// Refound returns the first state of the new cluster. As s may be out of date, what the
// founder's disk knows of an index takes precedence. The notes tell where it did.
func (s *State) Refound(f Founding) (founded *State, notes []string) {
	next := *s
	next.UUID, next.Version = f.UUID, f.Version
	hadOthers := s.Nodes.Len() > 1
	for node := range s.Nodes.All() {
		next.removeNode(node.ID, f.At)
	}
	for _, local := range f.Local {
		if note := next.reconcile(local, f); note != "" {
			notes = append(notes, note)
		}
	}
	for ix := range next.Indices.All() {
		_ = next.editIndex(ix.ID(), func(ix *Index) error { // the index exists
			ix.MappingVersion += recordLag
			ix.Shards = slices.Clone(ix.Shards)
			for number, sh := range ix.Shards {
				sh = sh.clone()
				sh.Term += recordLag
				if sh.IsNew() && hadOthers { // it may have started on one of them since
					sh.InSync = []Member{lostMember}
				}
				if !sh.IsNew() && !sh.InSyncOn(f.NodeID) {
					notes = append(notes, fmt.Sprintf("%s has no copy in sync on this node, and stays red until one joins", ix.ShardID(number)))
				}
				ix.Shards[number] = sh
			}
			return nil
		})
	}
	next.forgetFailures()
	return &next, notes
}

// reconcile brings in what a definition on disk adds to the state, and returns a note if it did.
func (s *State) reconcile(local *LocalIndex, f Founding) (note string) {
	ix := s.Index(local.ID)
	if ix == nil {
		return s.importLocal(local, f)
	}
	for _, held := range local.Copies {
		s.editShard(ix.ShardID(held.Shard), func(sh *Shard) {
			sh.Term = max(sh.Term, held.Term)
			if sh.IsNew() || held.Term > ix.Shards[held.Shard].Term || f.NewNode {
				sh.InSync = []Member{{ID: s.allocationID(ix.ShardID(held.Shard), sh.Term, f.NodeID), Node: f.NodeID}}
			}
		})
	}
	if local.Revision() <= ix.Revision() {
		return ""
	}
	err := s.editIndex(local.ID, func(ix *Index) (err error) {
		ix.Settings, ix.SettingsVersion, ix.MappingVersion = local.Saved.Settings, local.SettingsVersion, local.MappingVersion
		ix.Mapping, err = mapping.Load(local.Saved.Mapping, mapping.SettingsFrom(ix.Settings).WithLists(local.Saved.Lists))
		return err
	})
	if err != nil {
		return fmt.Sprintf("[%s] keeps an older mapping: %v", ix.Name, err)
	}
	return fmt.Sprintf("[%s] takes its mapping and settings from its definition on disk", ix.Name)
}

func (s *State) importLocal(local *LocalIndex, f Founding) (note string) {
	if s.IsDeleted(local.ID.UUID) {
		return ""
	}
	command := NewImport(map[string]*LocalIndex{f.NodeID: local}, f.At)
	imported, err := s.Apply(s.Version, command)
	if err != nil { // perhaps only an alias is in the way
		command.Index.Saved.Aliases = nil
		imported, err = s.Apply(s.Version, command)
	}
	if err != nil {
		return fmt.Sprintf("[%s] with UUID [%s] stays a dangling index: %v", local.ID.Name, local.ID.UUID, err)
	}
	*s = *imported
	return fmt.Sprintf("[%s] is brought back from its definition on disk", local.ID.Name)
}
