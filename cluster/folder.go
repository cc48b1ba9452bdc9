package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/taut-search/taut/cluster/consensus"
	"github.com/taut-search/taut/cluster/host"
	"github.com/taut-search/taut/cluster/shard"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/engine/vfs"
)

// dataFolder is path.data:
//
//	node.lock     held while a process runs
//	node.id       the identity, as a state record
//	state/        Raft's log and snapshots, and ballast for a full disk
//	indices/      a folder for each shard copy
//	definitions/  a file for each index that has such a folder
//	async/        a file for each async search or query that is kept
//	set-aside/    damaged files, which nothing deletes
type dataFolder struct {
	fs         vfs.FS
	path       string
	identities *identityStore
	storage    *consensus.Storage
	space      func() (total, free int64)
	closers    []io.Closer
}

func newDataFolder(fsys vfs.FS, path string) *dataFolder {
	return &dataFolder{fs: fsys, path: path, identities: &identityStore{fs: fsys, path: filepath.Join(path, "node.id")}}
}

func (f *dataFolder) stateDir() string { return filepath.Join(f.path, "state") }

func (f *dataFolder) shards() shard.Folders {
	return shard.Folders{
		FS: f.fs, Indices: filepath.Join(f.path, "indices"), Definitions: filepath.Join(f.path, "definitions"), SetAside: f.newSetAsideDir,
	}
}

func (f *dataFolder) asyncDir() string { return filepath.Join(f.path, "async") }

// AsyncFolder returns where async searches and queries are kept. It may not exist yet.
func (n *Node) AsyncFolder() (_ vfs.FS, path string) { return n.folder.fs, n.folder.asyncDir() }

func (f *dataFolder) setAsideDir() string { return filepath.Join(f.path, "set-aside") }

// newSetAsideDir returns the path of a new folder for files that are set aside. The names sort by
// time.
func (f *dataFolder) newSetAsideDir() string {
	return filepath.Join(f.setAsideDir(), time.Now().UTC().Format("20060102T150405.000Z"))
}

func openDataFolder(config Config) (*dataFolder, error) {
	f := newDataFolder(cmp.Or(config.FS, vfs.OS), settings.PathData.Get(config.Settings))
	f.space = config.DiskSpace
	if f.space == nil {
		f.space = func() (total, free int64) { return host.DiskSpace(f.path) }
	}
	if err := f.open(config.Logger); err != nil {
		return nil, errors.Join(fmt.Errorf("[path.data] is %s: %w", f.path, err), f.close())
	}
	return f, nil
}

func (f *dataFolder) open(log *slog.Logger) error {
	if err := f.fs.MkdirAll(f.path); err != nil {
		return err
	}
	if err := f.lock(); err != nil {
		return err
	}
	f.storage = consensus.ReadStorage(f.fs, f.stateDir())
	if err := f.loadIdentity(log); err != nil {
		return err
	}
	if err := f.recoverState(log); err != nil {
		return err
	}
	f.closers = append(f.closers, f.storage)
	return f.storage.MakeWritable(f.identities.identity().NodeID)
}

func (f *dataFolder) lock() error {
	if f.fs != vfs.OS {
		return nil
	}
	lock := flock.New(filepath.Join(f.path, "node.lock"))
	if locked, err := lock.TryLock(); !locked {
		return cmp.Or(err, errors.New("another process is using this data folder: stop it, or name another folder with -E path.data=DIR"))
	}
	f.closers = append(f.closers, lock)
	return nil
}

// loadIdentity reads node.id. If that file is lost or damaged, it restores the node's id from
// Raft's log. The cluster's UUID is later restored from the state.
func (f *dataFolder) loadIdentity(log *slog.Logger) error {
	lost := f.identities.load()
	switch {
	case lost == nil || !isDamage(lost):
		return lost
	case f.storage.Owner() != "":
		log.Warn("restoring the node's identity from the cluster state", "damage", lost)
		return f.replaceIdentity(f.storage.Owner())
	case errors.Is(lost, fs.ErrNotExist) && f.storage.IsBlank() && !f.holdsShards():
		return f.replaceIdentity(state.NewID())
	}
	return fmt.Errorf("%w\nThe folder holds data, and nothing has been deleted. If it is taut's, \"taut repair %s\" says what can be saved",
		lost, f.path)
}

func (f *dataFolder) replaceIdentity(nodeID string) error {
	return f.identities.update(func(id *identity) { *id = identity{NodeID: nodeID} })
}

func (f *dataFolder) holdsShards() bool {
	names, _ := f.fs.List(f.shards().Indices)
	return len(names) > 0
}

// isDamage reports whether err means that a file is missing or corrupt, as opposed to temporarily
// unreadable or written by a newer release.
func isDamage(err error) bool {
	_, corrupt := errors.AsType[*vfs.CorruptError](err)
	_, newer := errors.AsType[*vfs.VersionError](err)
	return (corrupt || errors.Is(err, fs.ErrNotExist)) && !newer
}

// checkState returns an error if the stored cluster state is damaged, rolled back or from another
// node.
func (f *dataFolder) checkState() error {
	id := f.identities.identity()
	if owner := f.storage.Owner(); owner != "" && owner != id.NodeID {
		return &vfs.CorruptError{
			Path: f.stateDir(), Reason: fmt.Sprintf("it was written by the node [%s], and this is [%s]", owner, id.NodeID),
		}
	}
	if f.storage.IsAbsent() && (id.Rejoining || id.ClusterUUID == "" && !f.holdsShards()) {
		return nil
	}
	if id.Rejoining {
		return f.storage.Check(0)
	}
	return f.storage.Check(id.Applied)
}

// recoverState sets a damaged cluster state aside if other voters can replace it. Otherwise it
// returns an error, and the node does not start.
func (f *dataFolder) recoverState(log *slog.Logger) error {
	id := f.identities.identity()
	damage := f.checkState()
	switch {
	case damage == nil && (!id.Rejoining || f.storage.IsBlank()):
		for _, err := range f.storage.DamagedSnapshots() {
			log.Warn("a snapshot of the cluster state is damaged; this node does without it", "damage", err)
		}
		return nil
	case damage == nil:
		// A rejoin was interrupted before the state had been set aside.
	case !isDamage(damage):
		return damage
	case len(id.Voters) == 0 && !id.Rejoining:
		return fmt.Errorf("%w\nThis node cannot start without its cluster state, and knows no other voter to get it from. "+
			"Nothing has been deleted: \"taut repair %s\" says what can be saved", damage, f.path)
	default:
		log.Warn("the cluster state is damaged; this node will get it from the master, and keeps its shards", "damage", damage)
	}
	return f.setStateAside(f.newSetAsideDir(), func(*identity) {})
}

// setStateAside moves the cluster state to the folder aside, so that the node rejoins without one.
func (f *dataFolder) setStateAside(aside string, edit func(*identity)) error {
	err := f.identities.update(func(id *identity) {
		id.Rejoining = true
		edit(id)
	})
	if err != nil {
		return err
	}
	if err := consensus.SetAside(f.fs, f.stateDir(), filepath.Join(aside, "state")); err != nil {
		return err
	}
	f.storage = consensus.ReadStorage(f.fs, f.stateDir())
	return nil
}

func (f *dataFolder) close() (err error) {
	for len(f.closers) > 0 {
		last := len(f.closers) - 1
		err = errors.Join(err, f.closers[last].Close())
		f.closers = f.closers[:last]
	}
	return err
}
