package repository

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/taut-search/taut/cluster/state"
)

// Writer adds and removes snapshots. A repository has one at a time, but an
// earlier one may live on in a master that has not yet heard of its fall. So a
// Writer prepares each step, confirms that no other has taken over, and then takes
// it; and each new Writer first discards what the earlier ones have prepared.
type Writer struct {
	*Repository
	confirm func() error
}

// TakeOver makes the caller the writer. From before this call, the confirm of
// every earlier Writer must fail.
func (r *Repository) TakeOver(confirm func() error) (*Writer, error) {
	w := &Writer{r, confirm}
	pending, err := r.listLike(pendingDir, idPattern())
	if err == nil {
		err = confirm()
	}
	for _, name := range pending {
		if err == nil {
			_, err = w.remove(path.Join(pendingDir, name))
		}
	}
	if _, missing := r.root.Stat(formatFile); err == nil && missing != nil {
		err = w.publish(formatFile, format{formatVersion})
	}
	return w, r.Error(err)
}

func (w *Writer) publish(name string, value any) error {
	record, err := state.Seal(value)
	if err != nil {
		return err
	}
	staged, err := w.stage(func(f *os.File) error {
		_, err := f.Write(record)
		return err
	})
	if err != nil {
		return err
	} else if err := w.confirm(); err != nil {
		return err
	}
	return w.place(staged, name)
}

// Save records a snapshot, whose blobs are all stored.
func (w *Writer) Save(s *Snapshot) error {
	return w.Error(w.publish(path.Join(snapshotsDir, s.UUID), s))
}

// Forget removes a snapshot, and leaves its blobs to Sweep.
func (w *Writer) Forget(s *Snapshot) error {
	removed, err := w.remove(path.Join(snapshotsDir, s.UUID))
	if removed.Files > 0 && err == nil {
		err = w.syncDir(snapshotsDir)
	}
	return w.Error(err)
}

func (w *Writer) remove(name string) (removed Amount, err error) {
	info, err := w.root.Lstat(name)
	if err == nil {
		removed, err = Amount{1, info.Size()}, w.root.Remove(name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return Amount{}, nil
	}
	return removed, err
}

// Sweep removes the blobs that no snapshot needs: none, if it cannot tell which those are.
func (w *Writer) Sweep() (removed Amount, err error) {
	garbage, err := w.garbage()
	if err == nil {
		err = w.confirm()
	}
	for name := range garbage {
		if err != nil {
			break
		}
		var one Amount
		one, err = w.remove(name)
		removed.Add(one)
		_ = w.root.Remove(path.Dir(name)) // which fails unless that was its last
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
		if err := w.visitBlobs(s, func(b Blob) { delete(garbage, b.path()) }); err != nil {
			return nil, fmt.Errorf("no space is freed until the damaged snapshot [%s] is deleted: %w", s.Name, err)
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
			paths[Blob{Owner: owner, SHA256: digest}.path()] = true
		}
	}
	return paths, err
}

func (w *Writer) visitBlobs(s *Snapshot, visit func(Blob)) error {
	if !s.Restorable() {
		return s.damage
	}
	visit(s.Global)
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
