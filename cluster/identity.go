package cluster

import (
	"slices"
	"sync"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/engine/vfs"
)

// identity is the file node.id.
type identity struct {
	NodeID      string `json:"NodeID"`
	ClusterUUID string `json:"ClusterUUID"`
	// Applied is the index of an entry that the node has applied. A log that ends before it has
	// been rolled back.
	Applied uint64 `json:"Applied,omitempty"`
	// Voters are the addresses of the other nodes that vote, from which a lost log can be rebuilt.
	Voters []string `json:"Voters,omitempty"`
	// Shared is set if the cluster has another node, or if an absent node holds an in-sync copy.
	Shared bool `json:"Shared,omitempty"`
	// Rejoining is set from when the log is set aside until the master has removed this node from
	// Raft.
	Rejoining bool `json:"Rejoining,omitempty"`
}

// identityStore keeps the file node.id, and implements master.IdentityStore.
//
// It is safe for concurrent use. mu guards saved and is held while the file is written, so saved
// only ever holds what is durable.
type identityStore struct {
	fs   vfs.FS
	path string

	mu    sync.Mutex
	saved identity
}

func (l *identityStore) load() error {
	record, err := vfs.ReadFile(l.fs, l.path)
	if err != nil {
		return err
	}
	return state.DecodeRecord(l.path, record, &l.saved)
}

func (l *identityStore) identity() identity {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.saved
}

func (l *identityStore) update(edit func(*identity)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	edited := l.saved
	edit(&edited)
	record, err := state.EncodeRecord(edited)
	if err != nil {
		return err
	}
	if err := vfs.WriteAtomic(l.fs, l.path, record); err != nil {
		return err
	}
	l.saved = edited
	return nil
}

func (l *identityStore) SaveClusterUUID(uuid string) error {
	return l.update(func(id *identity) { id.ClusterUUID = uuid })
}

func (l *identityStore) SaveProgress(applied *state.State, voters []string) error {
	if saved := l.identity(); saved.Applied == applied.Version && slices.Equal(saved.Voters, voters) {
		return nil
	}
	shared := applied.Nodes.Len() > 1
	for _, sh := range applied.Shards() {
		shared = shared || slices.ContainsFunc(sh.InSync, func(m state.Member) bool { return applied.Nodes.Get(m.Node) == nil })
	}
	return l.update(func(id *identity) {
		id.Applied = applied.Version
		id.Voters = voters
		id.Shared = shared
	})
}

func (l *identityStore) Voters() []string  { return l.identity().Voters }
func (l *identityStore) IsRejoining() bool { return l.identity().Rejoining }

func (l *identityStore) EndRejoining() error {
	return l.update(func(id *identity) { id.Rejoining, id.Applied = false, 0 })
}
