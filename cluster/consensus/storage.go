package consensus

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/engine/vfs"
)

// ownerKey holds a second copy of the node's id, beside Raft's own values.
const ownerKey = "NodeID"

// Storage is where Raft keeps what must outlive the process: a log, and snapshots.
type Storage struct {
	log        *logStore
	snapshots  *snapshotStore
	unreadable error
}

// ReadStorage reads what it can of the storage in a directory, and changes nothing.
// Raft may run on it after Check and MakeWritable.
func ReadStorage(fsys vfs.FS, dir string) *Storage {
	log, logErr := readLog(fsys, filepath.Join(dir, logName))
	snapshots, snapshotsErr := readSnapshots(fsys, filepath.Join(dir, snapshotsName))
	log.compactableIndex = snapshots.compactableIndex
	return &Storage{log: log, snapshots: snapshots, unreadable: errors.Join(logErr, snapshotsErr)}
}

// Owner returns the id of the node that wrote the storage. Version 1 does not have it.
func (s *Storage) Owner() string { return string(s.log.values[ownerKey]) }

// IsBlank reports whether no entry and no snapshot could be read.
func (s *Storage) IsBlank() bool { return s.LastIndex() == 0 }

// IsAbsent reports whether there is no storage at all, as on a new node.
func (s *Storage) IsAbsent() bool { return errors.Is(s.unreadable, fs.ErrNotExist) && s.IsBlank() }

// LastIndex returns how far the log or the snapshots reach.
func (s *Storage) LastIndex() uint64 { return max(s.log.last(), s.snapshots.newest().Index) }

// Check returns an error if the storage is damaged, or ends before applied, an entry that the node
// is known to have applied. Raft itself would panic on such storage, or silently continue from an
// earlier state.
func (s *Storage) Check(applied uint64) error {
	if s.unreadable != nil {
		return s.unreadable
	}
	covered := s.snapshots.newest().Index
	for _, lost := range s.snapshots.damaged {
		if entry, err := s.log.entry(lost.index); lost.index > covered &&
			(err != nil || entry.Term != lost.term || s.log.first > covered+1) {
			return lost.damage
		}
	}
	if s.log.first > covered+1 {
		reason := fmt.Sprintf("the snapshot of the entries before %d, where the log begins, is missing", s.log.first)
		return &vfs.CorruptError{Path: s.snapshots.dir, Reason: reason}
	}
	if s.LastIndex() < applied {
		reason := fmt.Sprintf("it has been rolled back to entry %d, but this node has applied entry %d", s.LastIndex(), applied)
		return &vfs.CorruptError{Path: s.log.path, Offset: s.log.end, Reason: reason}
	}
	return s.visit(func(*raft.Log, state.Entry) error { return nil })
}

// DamagedSnapshots returns an error for each damaged snapshot. If Check passes, the node does not
// need them.
func (s *Storage) DamagedSnapshots() (damage []error) {
	for _, lost := range s.snapshots.damaged {
		damage = append(damage, lost.damage)
	}
	return damage
}

// MakeWritable prepares the storage for Raft, and creates it if it is absent. A log of version 1 is
// converted only at the first write, so that a node that cannot join its old cluster can still go
// back to the first release.
func (s *Storage) MakeWritable(owner string) error {
	if s.log.converted != nil && !s.IsAbsent() {
		s.log.appendToConverted(appendValue(nil, ownerKey, []byte(owner)))
		return nil
	}
	if err := s.log.fs.MkdirAll(s.snapshots.dir); err != nil {
		return err
	}
	if err := s.log.makeWritable(); err != nil {
		return err
	}
	if s.Owner() == owner {
		return nil
	}
	return s.log.Set([]byte(ownerKey), []byte(owner))
}

// Close closes the log's file.
func (s *Storage) Close() error { return s.log.Close() }

// visit decodes each command in the log, also those that a snapshot covers.
func (s *Storage) visit(each func(*raft.Log, state.Entry) error) error {
	for i := range s.log.entries {
		stored, err := s.log.entry(s.log.first + uint64(i))
		if err != nil {
			return err
		}
		if stored.Type != raft.LogCommand {
			continue
		}
		entry, err := state.DecodeEntry(stored.Data)
		if err != nil {
			return fmt.Errorf("%s, entry %d: %w", s.log.path, stored.Index, err)
		}
		if err := each(&stored, entry); err != nil {
			return err
		}
	}
	return nil
}

// joinedAddresses returns the address under which each node last joined, by id.
func (s *Storage) joinedAddresses() (map[string]string, error) {
	addresses := map[string]string{}
	return addresses, s.visit(func(_ *raft.Log, entry state.Entry) error {
		if join, ok := entry.Command.(*state.Join); ok {
			addresses[join.Node.ID] = join.Node.Address
		}
		return nil
	})
}

// Replay returns the last state that the storage leads to. Even with an error, it returns the state
// up to the damage. The latest changes in it may never have been committed.
func (s *Storage) Replay() (*state.State, error) {
	current := new(state.State)
	newest := s.snapshots.newest()
	if newest.ID != "" {
		data, err := s.snapshots.readState(newest.ID)
		if err != nil {
			return current, err
		}
		if current, err = state.Decode(data); err != nil {
			return new(state.State), fmt.Errorf("%s: %w", filepath.Join(s.snapshots.dir, newest.ID), err)
		}
	}
	if s.log.first > newest.Index+1 {
		return current, nil // Check reports the gap
	}
	err := s.visit(func(stored *raft.Log, entry state.Entry) error {
		if stored.Index <= newest.Index {
			return nil
		}
		next, err := current.Follow(stored.Index, entry)
		if next == nil {
			return err
		}
		current = next
		return nil
	})
	return current, err
}

// BootstrapStorage writes the storage of a new cluster that starts from the given state, with one
// node as its only voter.
func BootstrapStorage(fsys vfs.FS, dir string, initial *state.State, nodeID string) error {
	const term = 1
	data, err := initial.Encode()
	if err != nil {
		return err
	}
	s := ReadStorage(fsys, dir)
	if err := s.MakeWritable(nodeID); err != nil {
		return err
	}
	d := snapshotMeta{
		Index: initial.Version, Term: term, Configuration: configurationOf([]string{nodeID}), ConfigurationIndex: initial.Version,
	}
	return errors.Join(s.log.SetUint64([]byte(termKey), term), s.snapshots.save(snapshotID(d), d, data), s.Close())
}

// SetAside moves the storage in a directory to another, where it can still be read.
func SetAside(fsys vfs.FS, dir, aside string) error {
	snapshots, _ := fsys.List(filepath.Join(dir, snapshotsName)) // there may be none
	for _, id := range snapshots {
		folder := filepath.Join(snapshotsName, id)
		err := moveFiles(fsys, filepath.Join(dir, folder), filepath.Join(aside, folder), stateName, metaName, plainMetaName)
		if err != nil {
			return err
		}
	}
	if err := moveFiles(fsys, dir, aside, logName); err != nil {
		return err
	}
	return fsys.RemoveAll(dir)
}

// moveFiles moves the named files to another folder, and skips those that are missing.
func moveFiles(fsys vfs.FS, from, to string, names ...string) error {
	if err := fsys.MkdirAll(to); err != nil {
		return err
	}
	for _, name := range names {
		if err := fsys.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return fsys.SyncDir(to)
}

// retryingStore retries storing Raft's term while the disk is full or failing. Raft would panic on
// the error.
type retryingStore struct {
	raft.StableStore
	ctx context.Context
	log *slog.Logger
}

func (s retryingStore) SetUint64(key []byte, value uint64) error {
	for {
		err := s.StableStore.SetUint64(key, value)
		if err == nil {
			return nil
		}
		s.log.Error("cannot write the cluster state; this node takes no part in elections until it can", "error", err)
		select {
		case <-time.After(raftTimeout):
		case <-s.ctx.Done():
			// Success is safe to report: the network has stopped with ctx, so no other node can
			// rely on the value.
			return nil
		}
	}
}

// newRaftLogger passes Raft's warnings on as debug lines: they are routine
// whenever a node is down, and the master reports what matters.
func newRaftLogger(log *slog.Logger) hclog.Logger {
	return hclog.FromStandardLogger(slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		&hclog.LoggerOptions{Name: "raft", Level: hclog.Warn})
}
