package shard

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/taut-search/taut/engine/vfs"
)

// marker is an empty file in a copy's folder. It records a fact about the copy that the cluster
// state cannot know.
type marker string

const (
	// lossyMarker says that a repair has dropped writes. The state may still list the copy as in sync.
	lossyMarker marker = "lossy"
	// unvettedMarker says that the copy dates from before the cluster state was lost. It may hold
	// acknowledged writes that the cluster's own copy lacks, so it is set aside instead of deleted.
	unvettedMarker marker = "unvetted"
)

func (d Folders) mark(dir string, m marker) error {
	return vfs.WriteAtomic(d.FS, filepath.Join(dir, string(m)), nil)
}

func (d Folders) isMarked(dir string, m marker) bool {
	_, err := vfs.ReadFile(d.FS, filepath.Join(dir, string(m)))
	return err == nil
}

func (d Folders) unmark(dir string, m marker) error {
	err := d.FS.Remove(filepath.Join(dir, string(m)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return cmp.Or(err, d.FS.SyncDir(dir))
}

// MarkUnvetted marks every copy as unvetted. It is for a node that is about to join a cluster
// without its own state.
func (d Folders) MarkUnvetted() error {
	folders, err := d.list()
	for _, f := range folders {
		err = errors.Join(err, d.mark(d.path(f), unvettedMarker))
	}
	return err
}

// discard removes the folder of a copy that is being replaced. An unvetted copy is set aside
// instead, and its new location is returned.
func (d Folders) discard(dir string) (aside string, err error) {
	if !d.isMarked(dir, unvettedMarker) {
		return "", d.FS.RemoveAll(dir)
	}
	aside = filepath.Join(d.SetAside(), filepath.Base(d.Indices), filepath.Base(dir))
	names, err := d.FS.List(dir)
	if err := errors.Join(err, d.FS.MkdirAll(aside)); err != nil {
		return "", err
	}
	for _, name := range names {
		if name == string(unvettedMarker) {
			// The marker is removed last, in case this is interrupted.
			continue
		}
		if err := d.FS.Rename(filepath.Join(dir, name), filepath.Join(aside, name)); err != nil {
			return "", err
		}
	}
	if err := d.FS.SyncDir(aside); err != nil {
		return "", err
	}
	return aside, d.FS.RemoveAll(dir)
}

func (s *Service) discard(dir string) error {
	aside, err := s.config.discard(dir)
	if aside != "" {
		s.config.Log.Warn("a copy that may hold writes which the cluster lacks has been set aside", "folder", aside)
	}
	return err
}
