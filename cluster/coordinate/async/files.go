package async

import (
	"errors"
	"io/fs"
	"net/http"
	"path/filepath"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/vfs"
)

// storedJob is the state record in a job's file, whose name is the job's id.
type storedJob struct {
	Kind                    Kind
	User                    string
	Started, Ended, Expires time.Time
	Response                []byte        `json:",omitempty"`
	Err                     *compat.Error `json:",omitempty"`
	TypedKeys               bool          `json:",omitempty"` // of a Search
}

var errInterrupted = compat.Errorf(http.StatusServiceUnavailable, "node_closed_exception",
	"the node that ran this stopped before it ended; submit it again")

// save writes a job's file. If that fails, the job can still be had until the node stops. The caller holds mu.
func (s *Service) save(e *job) {
	stored := storedJob{
		Kind: e.kind, User: e.user, Started: e.started, Ended: e.ended, Expires: e.expires, Response: e.response, Err: e.err,
	}
	if w, isSearch := e.work.(*search); isSearch {
		stored.TypedKeys = w.typedKeys
	}
	files, folder := s.node.AsyncFolder()
	files = vfs.WithoutRetry(files)
	record, err := state.EncodeRecord(&stored)
	if err == nil {
		err = files.MkdirAll(folder)
	}
	if err == nil {
		err = vfs.WriteAtomic(files, filepath.Join(folder, e.id), record)
	}
	if err != nil {
		s.log.Warn("cannot store an async result", "id", e.id, "error", err)
	}
}

func (s *Service) deleteFile(name string) {
	files, folder := s.node.AsyncFolder()
	err := files.Remove(filepath.Join(folder, name))
	if err == nil {
		err = files.SyncDir(folder)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.log.Warn("cannot delete an async result", "id", name, "error", err)
	}
}

// restore registers the job of each file. It deletes those that are damaged, unfinished, or have no room in memory.
func (s *Service) restore() {
	s.mu.Lock()
	defer s.mu.Unlock()
	files, folder := s.node.AsyncFolder()
	names, err := files.List(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.log.Warn("cannot list the async results", "error", err)
	}
	for _, name := range names {
		if filepath.Ext(name) == vfs.TempSuffix {
			s.deleteFile(name)
		} else if err := s.restoreJob(files, filepath.Join(folder, name)); err != nil {
			s.log.Warn("an async result is lost", "id", name, "error", err)
			s.deleteFile(name)
		}
	}
}

func (s *Service) restoreJob(files vfs.FS, path string) error {
	record, err := vfs.ReadFile(files, path)
	if err != nil {
		return err
	}
	var stored storedJob
	if err := state.DecodeRecord(path, record, &stored); err != nil {
		return err
	}
	e := &job{
		work: new(query), kind: stored.Kind, id: filepath.Base(path), user: stored.User, started: stored.Started, ended: stored.Ended,
		response: stored.Response, err: stored.Err, stop: func() {}, done: make(chan struct{}),
	}
	close(e.done)
	if e.ended.IsZero() {
		e.ended, e.err = time.Now(), errInterrupted
	}
	if e.kind == Search {
		w := &search{typedKeys: stored.TypedKeys}
		if e.response != nil {
			if err := json.Unmarshal(e.response, &w.found); err != nil {
				return err
			}
		}
		e.work = w
	}
	if refusal := s.reserve(e, int64(len(e.response))); refusal != nil {
		return refusal
	}
	s.byID[e.id] = e
	s.expireAt(e, stored.Expires)
	return nil
}
