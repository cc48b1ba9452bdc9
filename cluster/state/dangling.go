package state

import (
	"maps"
	"slices"
	"time"

	"github.com/taut-search/taut/compat"
)

// maxTombstones bounds the record of deletions, as in Elasticsearch. A node that has
// missed more keeps the folders of the earlier ones, as dangling indices.
const maxTombstones = 500

// IsDeleted reports whether the deletion of an index is on record.
func (s *State) IsDeleted(uuid string) bool { return slices.Contains(s.Tombstones, uuid) }

func (s *State) addTombstone(uuid string) {
	kept := s.Tombstones[max(0, len(s.Tombstones)+1-maxTombstones):]
	s.Tombstones = append(slices.Clip(kept), uuid)
}

// IndexByUUID returns nil if there is none.
func (s *State) IndexByUUID(uuid string) *Index {
	for ix := range s.Indices.All() {
		if ix.UUID == uuid {
			return ix
		}
	}
	return nil
}

// DeleteDangling has every node delete its folders of an index that the state does not know.
type DeleteDangling struct {
	UUID string `json:"UUID"`
}

func (c *DeleteDangling) apply(s *State) error {
	if ix := s.IndexByUUID(c.UUID); ix != nil {
		return compat.IllegalArgument("the index [%s] with UUID [%s] is part of the cluster, and is not dangling", ix.Name, c.UUID)
	}
	if !s.IsDeleted(c.UUID) {
		s.addTombstone(c.UUID)
	}
	return nil
}

// LocalIndex is the definition of an index that a node stores beside its copies. It is enough to
// restore the index if the cluster state is lost.
type LocalIndex struct {
	ID              IndexID     `json:"ID"`
	Saved           SavedIndex  `json:"Saved"`
	MappingVersion  int64       `json:"MappingVersion"`
	SettingsVersion int64       `json:"SettingsVersion"`
	Closed          bool        `json:"Closed,omitempty"`
	Stream          *DataStream `json:"Stream,omitempty"` // the data stream that the index backs, if any
	StateVersion    uint64      `json:"StateVersion"`     // the version of the state in which this last changed
	Copies          []LocalCopy `json:"Copies"`           // the copies that have started on the node
}

// LocalCopy is one of a node's copies, as it was when it last served.
type LocalCopy struct {
	Shard   int   `json:"Shard"`
	Term    int64 `json:"Term"`
	Primary bool  `json:"Primary"`
}

// Local returns the definition of an index, without any copies.
func (s *State) Local(ix *Index) *LocalIndex {
	return &LocalIndex{
		ID: ix.ID(), Saved: ix.Save(ix), MappingVersion: ix.MappingVersion, SettingsVersion: ix.SettingsVersion,
		Closed: ix.Closed, Stream: s.Streams.Get(ix.DataStream), StateVersion: s.Version,
	}
}

// Revision returns what Index.Revision returned when the definition was stored.
func (l *LocalIndex) Revision() int64 { return l.SettingsVersion + l.MappingVersion }

// Created returns when the index was created.
func (l *LocalIndex) Created() time.Time { return (&Index{Settings: l.Saved.Settings}).Created() }

// staleRecordMargin is added to primary terms and mapping versions that come from a record which
// may be out of date. A shard may hold higher ones, and no number may be used twice.
const staleRecordMargin = 100

// lostMember is put in the in-sync set of a shard whose copies cannot be found. An empty set would
// make the shard start empty. With this member it stays red until a node claims it or an operator
// decides.
var lostMember = Member{ID: "lost", Node: "lost"}

// IsLost reports whether the shard has had documents, but no node is known to hold them.
func (sh *Shard) IsLost() bool { return len(sh.InSync) == 1 && sh.InSync[0] == lostMember }

// ClaimShard reports that a node has a copy of a lost shard. The first node to claim it provides
// the primary.
type ClaimShard struct {
	Shard ShardID `json:"Shard"`
	Node  string  `json:"Node"`
	Term  int64   `json:"Term"` // the primary term in which the copy last served
}

func (c *ClaimShard) apply(s *State) error {
	s.editShard(c.Shard, func(sh *Shard) {
		if sh.IsLost() && sh.Primary().Status == Unassigned {
			sh.Term = max(sh.Term, c.Term+staleRecordMargin)
			sh.InSync = []Member{{ID: s.allocationID(c.Shard, sh.Term, c.Node), Node: c.Node}}
		}
	})
	return nil
}

// ImportIndex adds an index whose shards already lie on the nodes' disks.
type ImportIndex struct {
	Index   LocalIndex `json:"Index"`
	Holders []string   `json:"Holders"` // by shard: the id of the node with the best copy, or empty
	At      time.Time  `json:"At"`
}

func (c *ImportIndex) apply(s *State) error {
	id := c.Index.ID
	if s.Index(id) != nil {
		return nil
	}
	if s.IsDeleted(id.UUID) {
		return compat.IllegalArgument("the index [%s] with UUID [%s] has been deleted", id.Name, id.UUID)
	}
	restored := c.Index.Saved.Restored(id.Name, id.UUID, c.At)
	if err := s.checkNameFree(id.Name); err != nil {
		return err
	}
	if err := restored.apply(s); err != nil {
		return err
	}
	return s.editIndex(id, func(ix *Index) error {
		ix.MappingVersion = c.Index.MappingVersion + staleRecordMargin
		ix.SettingsVersion = c.Index.SettingsVersion
		// The shards were just created, so they can be changed in place.
		for number, sh := range ix.Shards {
			sh.Term += staleRecordMargin
			sh.InSync = []Member{lostMember}
			if holder := c.Holders[number]; holder != "" {
				sh.InSync = []Member{{ID: s.allocationID(ix.ShardID(number), sh.Term, holder), Node: holder}}
			}
			for i := range sh.Copies {
				sh.Copies[i].Unassigned = &UnassignedInfo{Reason: DanglingImported, At: c.At}
			}
		}
		return nil
	})
}

// NewImport returns the command that imports an index, given each node's stored definition by node
// id. It chooses the newest definition, and the newest copy of each shard. It leaves out the
// aliases and the data stream, which may have changed since.
func NewImport(local map[string]*LocalIndex, at time.Time) *ImportIndex {
	c := &ImportIndex{At: at}
	nodes := slices.Sorted(maps.Keys(local))
	for _, node := range nodes {
		if local[node].Revision() > c.Index.Revision() {
			c.Index = *local[node]
		}
	}
	terms := slices.Clone(c.Index.Saved.History.Terms)
	best := make([]LocalCopy, len(terms))
	c.Holders = make([]string, len(terms))
	for _, node := range nodes {
		for _, held := range local[node].Copies {
			if chosen := best[held.Shard]; held.Term > chosen.Term || held.Term == chosen.Term && held.Primary {
				best[held.Shard], c.Holders[held.Shard] = held, node
			}
			terms[held.Shard] = max(terms[held.Shard], held.Term)
		}
	}
	c.Index.Saved.History.Terms, c.Index.Copies = terms, nil
	c.Index.Saved.Aliases, c.Index.Stream = nil, nil
	return c
}
