// Package repository keeps snapshots in a folder that every node can reach:
//
//	format           the version of this layout, and the repository's UUID
//	writer           the id and generation of the Writer that took over last
//	snapshots/UUID   a Snapshot, which names a blob for each of its indices
//	data/UUID/SHA256 the blobs that this snapshot was the first to need
//	  ….SIZE.N       in place of such a file, the N-th chunk of a blob that is larger than chunk_size
//	pending/ID       a file that is still being written
//
// format, writer and each Snapshot are state records, with a version and a checksum. A blob is named
// after the hash of its bytes, which are a shard's file or, as gzipped JSON, an Index or the global
// state. No name that a user chose is part of a path.
//
// A snapshot exists once its file does, and that is written last. A new snapshot reuses only blobs
// that a finished snapshot refers to. So a blob that none refers to can never be needed again, and
// is safe to delete.
package repository

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/engine/vfs"
)

const (
	formatVersion = 1

	formatFile, writerFile            = "format", "writer"
	snapshotsDir, dataDir, pendingDir = "snapshots", "data", "pending"

	// Nodes may run as different users of one group. The umask can restrict these modes further.
	dirMode, fileMode = 0o770, 0o660
)

type format struct {
	Version uint32 `json:"Version"`
	UUID    string `json:"UUID,omitempty"` // The first release wrote none.
}

var errReplaced = errors.New("the folder is not the repository that was registered: is its mount missing? " +
	"To use the folder as it is, delete the repository and register it again")

// Repository is an open repository. No path or symbolic link can lead out of its folder.
type Repository struct {
	Config
	root    *os.Root
	allowed []string
}

// Open opens a repository that lies in one of the allowed folders. If the config has a UUID, the folder must have it too.
func Open(config Config, allowed []string) (*Repository, error) {
	root, err := openRoot(config, allowed)
	if errors.Is(err, fs.ErrNotExist) && config.UUID != "" {
		err = errReplaced
	}
	if err != nil {
		return nil, config.Error(err)
	}
	r := &Repository{Config: config, root: root, allowed: allowed}
	if err := r.checkFormat(); err != nil {
		return nil, config.Error(errors.Join(err, r.Close()))
	}
	return r, nil
}

func openRoot(config Config, allowed []string) (*os.Root, error) {
	base, inside, err := locate(location.Get(config.Settings), allowed)
	if err != nil {
		return nil, err
	}
	isNew := config.UUID == ""
	if isNew {
		if err := os.MkdirAll(base, dirMode); err != nil {
			return nil, err
		}
	}
	outer, err := os.OpenRoot(base)
	if err != nil {
		return nil, err
	}
	defer outer.Close()
	if isNew && !config.ReadOnly() {
		if err := outer.MkdirAll(inside, dirMode); err != nil {
			return nil, err
		}
	}
	return outer.OpenRoot(inside)
}

// locate splits a location into an allowed folder and the path inside it. A relative location
// starts in the first allowed folder.
func locate(location string, allowed []string) (base, inside string, err error) {
	for _, folder := range allowed {
		if base, err = filepath.Abs(folder); err != nil {
			return "", "", err
		}
		if !filepath.IsAbs(location) {
			location = filepath.Join(base, location)
		}
		if inside, err = filepath.Rel(base, location); err == nil && filepath.IsLocal(inside) {
			return base, inside, nil
		}
	}
	return "", "", errors.New("location [" + location + "] doesn't match any of the locations specified by path.repo")
}

func (r *Repository) checkFormat() error {
	var found format
	if err := r.readRecord(formatFile, &found); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if found.Version > formatVersion {
		return &vfs.VersionError{Path: r.Folder(), Found: found.Version, Known: formatVersion}
	}
	if r.UUID != "" && r.UUID != found.UUID {
		return errReplaced
	}
	return nil
}

// Identify reads the folder's UUID into r.UUID, and creates one if the folder has none. With
// mustExist, it refuses a folder that is not a repository yet.
func (r *Repository) Identify(mustExist bool) error {
	found := format{Version: formatVersion}
	err := r.readRecord(formatFile, &found)
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && mustExist:
		return r.Error(errReplaced)
	case err != nil && !missing:
		return r.Error(err)
	}
	if found.UUID == "" {
		found.UUID = state.NewID()
		if err := r.writeRecord(formatFile, found, func() error { return nil }); err != nil {
			return r.Error(err)
		}
	}
	r.UUID = found.UUID
	return nil
}

// writeRecord durably writes a state record. It calls confirm between staging the file and moving it
// into place, and stops if that fails.
func (r *Repository) writeRecord(name string, value any, confirm func() error) error {
	record, err := state.EncodeRecord(value)
	if err != nil {
		return err
	}
	staged, err := r.stage(func(f *os.File) error {
		_, err := f.Write(record)
		return err
	})
	if err != nil {
		return err
	}
	if err := confirm(); err != nil {
		return err
	}
	return r.place(staged, name)
}

// Folder returns where the repository is on this node.
func (r *Repository) Folder() string { return r.root.Name() }

// Close releases the folder.
func (r *Repository) Close() error { return r.root.Close() }

func (r *Repository) readRecord(name string, value any) error {
	record, err := r.root.ReadFile(name)
	if err != nil {
		return err
	}
	return state.DecodeRecord(name, record, value)
}

// list returns the names in a folder, or none if the folder is missing.
func (r *Repository) list(dir string) (names []string, err error) {
	entries, err := fs.ReadDir(r.root.FS(), dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

// stage writes and syncs a new file in the pending folder, and returns its name.
func (r *Repository) stage(write func(*os.File) error) (string, error) {
	if err := r.root.MkdirAll(pendingDir, dirMode); err != nil {
		return "", err
	}
	name := path.Join(pendingDir, state.NewID())
	f, err := r.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return "", err
	}
	if err = write(f); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		// If this fails, the next Writer removes the file.
		_ = r.root.Remove(name)
	}
	return name, err
}

// place durably moves a staged file to its name.
func (r *Repository) place(staged, name string) error {
	err := r.root.MkdirAll(path.Dir(name), dirMode)
	if err == nil {
		err = r.root.Rename(staged, name)
	}
	for err == nil && name != "." {
		name = path.Dir(name)
		err = r.syncDir(name)
	}
	return err
}

func (r *Repository) syncDir(name string) error {
	dir, err := r.root.Open(name)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Probe creates an empty file, with which other nodes can check that they see the same folder.
func (r *Repository) Probe() (name string, remove func(), err error) {
	name = "probe-" + state.NewID()
	return name, func() { _ = r.root.Remove(name) }, r.root.WriteFile(name, nil, fileMode)
}

// CheckProbe returns an error unless another node's probe file exists.
func (r *Repository) CheckProbe(probe string) error {
	_, err := r.root.Stat(probe)
	return err
}
