package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/taut-search/taut/cluster/consensus"
	"github.com/taut-search/taut/cluster/host"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/engine/vfs"
)

// dataFolder is path.data:
//
//	node.lock   held while a process runs
//	node.id     the identity, as a state record
//	state/      Raft's log and snapshots, and ballast for a full disk
//	indices/    a folder for each shard copy
type dataFolder struct {
	fs       vfs.FS
	path     string
	identity identity
	storage  consensus.Storage
	space    func() (total, free int64)
	closers  []io.Closer
}

type identity struct {
	NodeID      string `json:"NodeID"`
	ClusterUUID string `json:"ClusterUUID"`
}

func openDataFolder(config Config) (*dataFolder, error) {
	f := &dataFolder{fs: cmp.Or(config.FS, vfs.OS), path: settings.PathData.Get(config.Settings), space: config.DiskSpace}
	if f.space == nil {
		f.space = func() (total, free int64) { return host.DiskSpace(f.path) }
	}
	if err := f.open(config); err != nil {
		return nil, errors.Join(fmt.Errorf("[path.data] is %s: %w", f.path, err), f.close())
	}
	return f, nil
}

func (f *dataFolder) open(config Config) (err error) {
	if err := f.fs.MkdirAll(f.path); err != nil {
		return err
	}
	if config.FS == nil {
		if err := f.lock(); err != nil {
			return err
		}
	}
	if err := f.identify(); err != nil {
		return err
	}
	if config.Storage != nil {
		f.storage = *config.Storage
		return nil
	}
	if f.storage, err = consensus.OpenStorage(f.state(), config.Logger); err == nil {
		f.closers = append(f.closers, f.storage)
	}
	return err
}

func (f *dataFolder) lock() error {
	lock := flock.New(filepath.Join(f.path, "node.lock"))
	if locked, err := lock.TryLock(); !locked {
		return cmp.Or(err, errors.New("another process is using this data folder: stop it, or name another folder with -E path.data=DIR"))
	}
	f.closers = append(f.closers, lock)
	return nil
}

func (f *dataFolder) state() string        { return filepath.Join(f.path, "state") }
func (f *dataFolder) indices() string      { return filepath.Join(f.path, "indices") }
func (f *dataFolder) identityFile() string { return filepath.Join(f.path, "node.id") }

func (f *dataFolder) identify() error {
	record, err := vfs.ReadFile(f.fs, f.identityFile())
	if err == nil {
		return state.Unseal(f.identityFile(), record, &f.identity)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	// A new node would take these for the leftovers of deleted indices.
	if shards, _ := f.fs.List(f.indices()); len(shards) > 0 {
		return errors.New("it holds indices but no node.id, so it is damaged or is not taut's; use another folder")
	}
	return f.save(identity{NodeID: state.NewID()})
}

func (f *dataFolder) saveClusterUUID(uuid string) error {
	return f.save(identity{f.identity.NodeID, uuid})
}

func (f *dataFolder) save(id identity) error {
	record, err := state.Seal(id)
	if err == nil {
		err = vfs.WriteAtomic(f.fs, f.identityFile(), record)
	}
	if err == nil {
		f.identity = id
	}
	return err
}

func (f *dataFolder) close() (err error) {
	for len(f.closers) > 0 {
		last := len(f.closers) - 1
		err, f.closers = errors.Join(err, f.closers[last].Close()), f.closers[:last]
	}
	return err
}
