package repository

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/taut-search/taut/cluster/state"
)

// Writer adds and removes snapshots.
//
// A repository has one valid Writer at a time, but an earlier one may still be running: on a master
// that does not yet know that it was deposed, or in another cluster. So a Writer prepares each
// step, confirms that no other has taken over, and only then carries the step out. Each new Writer
// first discards what the earlier ones have prepared.
type Writer struct {
	*Repository
	id       writerID
	isMaster func() error
}

type writerID struct {
	ID string `json:"ID"`
	// Generation rises with each Writer, so an older copy of the folder has a lower one.
	Generation uint64 `json:"Generation,omitempty"`
}

var errOlderCopy = errors.New("the folder is an older copy of the repository, and lacks what this cluster last wrote to it: " +
	"is the wrong volume mounted? To use the folder as it is, delete the repository and register it again")

var errOtherWriter = errors.New("another cluster has written to the repository meanwhile: " +
	"all clusters but one must register it as [readonly]")

// CheckGeneration fails if the folder has not reached a generation that it once had.
func (r *Repository) CheckGeneration(known uint64) error {
	_, err := r.generation(known)
	return err
}

// generation returns the generation of the last Writer, which must be at least the known one.
func (r *Repository) generation(known uint64) (uint64, error) {
	var last writerID
	err := r.readRecord(writerFile, &last)
	switch damaged := err != nil && !errors.Is(err, fs.ErrNotExist); {
	case damaged: // The next Writer replaces the file.
		return known, nil
	case last.Generation < known:
		return 0, r.Error(errOlderCopy)
	}
	return last.Generation, nil
}

// Generation returns what the cluster is to remember for CheckGeneration.
func (w *Writer) Generation() uint64 { return w.id.Generation }

// TakeOver returns a new Writer, which replaces all earlier ones. Before the call, the caller must
// ensure that isMaster fails for every earlier Writer of this cluster. The folder must have reached
// the known generation.
func (r *Repository) TakeOver(known uint64, isMaster func() error) (*Writer, error) {
	last, err := r.generation(known)
	if err != nil {
		return nil, err
	}
	w := &Writer{Repository: r, id: writerID{ID: state.NewID(), Generation: last + 1}, isMaster: isMaster}
	if err := r.writeRecord(writerFile, w.id, isMaster); err != nil {
		return nil, r.Error(err)
	}
	pending, err := r.listLike(pendingDir, idPattern())
	if err == nil {
		err = w.confirm()
	}
	for _, name := range pending {
		if err == nil {
			_, err = w.remove(path.Join(pendingDir, name))
		}
	}
	return w, r.Error(err)
}

// confirm fails if another Writer has taken over, or if the folder has been moved or unmounted.
func (w *Writer) confirm() error {
	inPlace, err := Open(w.Config, w.allowed)
	if err != nil {
		return err
	}
	defer inPlace.Close()
	var last writerID
	if err := inPlace.readRecord(writerFile, &last); err != nil {
		return err
	}
	if err := w.isMaster(); err != nil {
		return err
	}
	if last != w.id {
		return errOtherWriter
	}
	return nil
}

// Save records a snapshot, whose blobs are all stored.
func (w *Writer) Save(s *Snapshot) error {
	return w.Error(w.writeRecord(path.Join(snapshotsDir, s.UUID), s, w.confirm))
}

// CheckComplete fails unless this Writer finds every blob that a snapshot names, whichever node stored it.
func (w *Writer) CheckComplete(s *Snapshot) error {
	var missing error
	err := w.visitBlobs(s, func(b Blob) { missing = cmp.Or(missing, w.Check(b)) })
	if err == nil && missing == nil {
		return nil
	}
	return fmt.Errorf("the repository has lost a file of the snapshot: %w", cmp.Or(err, missing))
}

// Delete removes a snapshot's record. Its blobs stay until Sweep removes them.
func (w *Writer) Delete(s *Snapshot) error {
	removed, err := w.remove(path.Join(snapshotsDir, s.UUID))
	if removed.Files > 0 && err == nil {
		err = w.syncDir(snapshotsDir)
	}
	return w.Error(err)
}

func (w *Writer) remove(name string) (removed FileTotals, err error) {
	info, err := w.root.Lstat(name)
	if err == nil {
		removed = FileTotals{1, info.Size()}
		err = w.root.Remove(name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return FileTotals{}, nil
	}
	return removed, err
}

// Sweep removes the blobs that no snapshot needs. It removes none if a damaged snapshot makes that
// impossible to tell.
func (w *Writer) Sweep() (removed FileTotals, err error) {
	garbage, err := w.garbage()
	if err == nil {
		err = w.confirm()
	}
	for name := range garbage {
		if err != nil {
			break
		}
		var one FileTotals
		one, err = w.remove(name)
		removed.Add(one)
		// This removes the folder only if it is now empty.
		_ = w.root.Remove(path.Dir(name))
	}
	return removed, w.Error(err)
}

func (w *Writer) garbage() (map[string]bool, error) {
	garbage, err := w.blobs()
	if err != nil {
		return nil, err
	}
	snapshots, err := w.Snapshots()
	for _, s := range snapshots {
		damage := s.damage
		if s.Restorable() {
			damage = w.visitBlobs(s, func(b Blob) {
				for name := range b.chunks {
					delete(garbage, name)
				}
			})
		}
		if damage != nil {
			return nil, fmt.Errorf("no space is freed until the damaged snapshot [%s] is deleted: %w", s.Name, damage)
		}
	}
	return garbage, err
}

func (w *Writer) blobs() (map[string]bool, error) {
	paths := map[string]bool{}
	owners, err := w.listLike(dataDir, idPattern())
	for _, owner := range owners {
		digests, err := w.listLike(path.Join(dataDir, owner), digestPattern())
		if err != nil {
			return nil, err
		}
		for _, digest := range digests {
			paths[path.Join(dataDir, owner, digest)] = true
		}
	}
	return paths, err
}

func (w *Writer) visitBlobs(s *Snapshot, visit func(Blob)) error {
	if s.Global != (Blob{}) {
		visit(s.Global)
	}
	for _, entry := range s.Indices {
		var index Index
		if err := w.GetValue(entry.Contents, &index); err != nil {
			return err
		}
		visit(entry.Contents)
		for _, commit := range index.Commits {
			for _, file := range commit.Files {
				visit(file.Blob)
			}
		}
	}
	return nil
}
