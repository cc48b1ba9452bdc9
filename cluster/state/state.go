// Package state holds what every node agrees on: the nodes, the indices, and where each copy of
// each shard is.
//
// A State is immutable, so any goroutine may read it without a lock. A Command produces the next
// State, which shares everything that did not change.
//
// Raft runs the same commands on every node, and again after a restart. So they must be
// deterministic, and use no clock, randomness, map order or I/O. A command may arrive late or
// twice, so each checks that its assumptions still hold. The master tries each command first, and
// logs it with its Outcome, which every node must then reach too.
package state

import (
	"crypto/rand"
	"encoding/base64"
	"iter"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// State is the cluster at one moment. The zero value is the empty cluster.
type State struct {
	Version uint64 // the Raft index of the last command
	// Digest sums up the effects of all commands so far. See Outcome.
	Digest uint64
	// Level is the FeatureLevel that every node has, and that a new one must have.
	Level int
	UUID  string
	// Master is the id of the node that this one follows, or empty if it has
	// none. It is the only field that is local, and may change within a Version.
	Master string

	Nodes   Map[*Node]       // by id
	Indices Map[*Index]      // by name
	Aliases Map[*AliasGroup] // by name
	Streams Map[*DataStream] // by name

	Synonyms Map[*SynonymSet] // by name
	Catalog  Map[*Definition]

	// Tombstones are the UUIDs of the indices that were deleted last, the oldest first.
	Tombstones []string

	Persistent, Transient settings.Values
	PoliciesStopped       bool
}

// Joined is false for the empty State that a process has until it first catches up.
func (s *State) Joined() bool { return s.Version > 0 }

// Index returns the index with that name and UUID, or nil.
func (s *State) Index(id IndexID) *Index {
	if ix := s.Indices.Get(id.Name); ix != nil && ix.UUID == id.UUID {
		return ix
	}
	return nil
}

// Shard returns a shard, or nil if its index is gone.
func (s *State) Shard(id ShardID) *Shard {
	if ix := s.Index(id.IndexID()); ix != nil && id.Number >= 0 && id.Number < len(ix.Shards) {
		return ix.Shards[id.Number]
	}
	return nil
}

// Shards visits every shard, by index name and then number.
func (s *State) Shards() iter.Seq2[ShardID, *Shard] {
	return func(yield func(ShardID, *Shard) bool) {
		for ix := range s.Indices.All() {
			for number, sh := range ix.Shards {
				if !yield(ix.ShardID(number), sh) {
					return
				}
			}
		}
	}
}

// DataNodes returns the nodes that hold shards, by id.
func (s *State) DataNodes() []*Node {
	var nodes []*Node
	for node := range s.Nodes.All() {
		if node.HoldsData() {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// HasInstance reports whether this very process of the node is a member.
func (s *State) HasInstance(node *Node) bool {
	member := s.Nodes.Get(node.ID)
	return member != nil && member.Instance == node.Instance
}

func (s *State) mustIndex(id IndexID) (*Index, error) {
	if ix := s.Index(id); ix != nil {
		return ix, nil
	}
	return nil, compat.IndexNotFound(id.Name)
}

// NewID returns a random id of 22 URL-safe characters.
func NewID() string {
	var random [16]byte
	rand.Read(random[:])
	return base64.RawURLEncoding.EncodeToString(random[:])
}
