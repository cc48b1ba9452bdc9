package consensus

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/goccy/go-json"
	"github.com/hashicorp/raft"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/engine/vfs"
)

// A snapshot is a folder named TERM-INDEX-MILLISECONDS, with two state records: the state and its
// metadata. The metadata is written last, so a folder without it is unfinished.
const (
	snapshotsName = "snapshots"
	stateName     = "state.bin"
	metaName      = "meta.bin"
	// Version 1 stores the metadata as plain JSON, without a checksum.
	plainMetaName = "meta.json"

	// Two snapshots are kept, with the log since the older one, so that the node can start if
	// either is lost.
	keptSnapshots = 2
)

// snapshotMeta records a snapshot's position in the log, and Raft's configuration at that point.
type snapshotMeta struct {
	Index              uint64             `json:"Index"`
	Term               uint64             `json:"Term"`
	Configuration      raft.Configuration `json:"Configuration"`
	ConfigurationIndex uint64             `json:"ConfigurationIndex"`
}

// snapshotStore is Raft's SnapshotStore. It lists only the snapshots that passed their checksums.
//
// It is safe for concurrent use: mu guards valid, and damaged does not change after start-up.
type snapshotStore struct {
	fs      vfs.FS
	dir     string
	damaged []damagedSnapshot // at start-up

	mu    sync.Mutex
	valid []*raft.SnapshotMeta // the newest first
}

// damagedSnapshot has the term and index that its folder's name gives.
type damagedSnapshot struct {
	term, index uint64
	damage      error
}

func readSnapshots(fsys vfs.FS, dir string) (*snapshotStore, error) {
	s := &snapshotStore{fs: fsys, dir: dir}
	names, err := fsys.List(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, err
	}
	for _, name := range names {
		var named damagedSnapshot
		if _, err := fmt.Sscanf(name, "%d-%d-", &named.term, &named.index); err != nil || strings.HasSuffix(name, vfs.TempSuffix) {
			continue
		}
		d, err := s.readMeta(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil && (d.Term != named.term || d.Index != named.index) {
			err = &vfs.CorruptError{Path: filepath.Join(dir, name), Reason: "its description does not match its name"}
		}
		var data []byte
		if err == nil {
			data, err = s.readState(name)
		}
		if err != nil {
			named.damage = err
			s.damaged = append(s.damaged, named)
			continue
		}
		s.add(name, d, len(data))
	}
	return s, nil
}

func (s *snapshotStore) readMeta(id string) (d snapshotMeta, err error) {
	path := filepath.Join(s.dir, id, metaName)
	data, err := vfs.ReadFile(s.fs, path)
	if err == nil {
		err = state.DecodeRecord(path, data, &d)
		return d, err
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return d, err
	}
	path = filepath.Join(s.dir, id, plainMetaName)
	if data, err = vfs.ReadFile(s.fs, path); err != nil {
		return d, err
	}
	if err := json.Unmarshal(data, &d); err != nil {
		return d, &vfs.CorruptError{Path: path, Reason: err.Error()}
	}
	return d, nil
}

func (s *snapshotStore) readState(id string) ([]byte, error) {
	path := filepath.Join(s.dir, id, stateName)
	data, err := vfs.ReadFile(s.fs, path)
	if err != nil {
		return nil, err
	}
	return data, state.DecodeRecord(path, data, new(struct{}))
}

func (s *snapshotStore) add(id string, d snapshotMeta, size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.valid = slices.DeleteFunc(s.valid, func(meta *raft.SnapshotMeta) bool { return meta.ID == id })
	s.valid = append(s.valid, &raft.SnapshotMeta{
		Version: raft.SnapshotVersionMax, ID: id, Index: d.Index, Term: d.Term, Size: int64(size),
		Configuration: d.Configuration, ConfigurationIndex: d.ConfigurationIndex,
	})
	slices.SortFunc(s.valid, func(a, b *raft.SnapshotMeta) int { return cmp.Compare(b.Index, a.Index) })
	s.valid = s.valid[:min(len(s.valid), keptSnapshots)]
}

// newest returns the metadata of the newest snapshot, which is empty if there is none.
func (s *snapshotStore) newest() *raft.SnapshotMeta { return s.nth(0) }

// compactableIndex returns the last entry that the log can drop, such that the node could still
// start without its newest snapshot.
func (s *snapshotStore) compactableIndex() uint64 { return s.nth(keptSnapshots - 1).Index }

func (s *snapshotStore) nth(n int) *raft.SnapshotMeta {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n >= len(s.valid) {
		return new(raft.SnapshotMeta)
	}
	return s.valid[n]
}

func (s *snapshotStore) List() ([]*raft.SnapshotMeta, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.valid), nil
}

func (s *snapshotStore) Open(id string) (*raft.SnapshotMeta, io.ReadCloser, error) {
	valid, _ := s.List()
	at := slices.IndexFunc(valid, func(meta *raft.SnapshotMeta) bool { return meta.ID == id })
	if at < 0 {
		return nil, nil, fmt.Errorf("the snapshot %s has been replaced", id)
	}
	data, err := s.readState(id)
	return valid[at], io.NopCloser(bytes.NewReader(data)), err
}

func (s *snapshotStore) Create(
	_ raft.SnapshotVersion, index, term uint64, configuration raft.Configuration, configurationIndex uint64, _ raft.Transport,
) (raft.SnapshotSink, error) {
	d := snapshotMeta{Index: index, Term: term, Configuration: configuration, ConfigurationIndex: configurationIndex}
	return &snapshotSink{store: s, id: snapshotID(d), meta: d}, nil
}

func snapshotID(d snapshotMeta) string {
	return fmt.Sprintf("%d-%d-%d", d.Term, d.Index, time.Now().UnixMilli())
}

func (s *snapshotStore) save(id string, d snapshotMeta, data []byte) error {
	dir := filepath.Join(s.dir, id)
	record, err := state.EncodeRecord(d)
	if err == nil {
		err = s.fs.MkdirAll(dir)
	}
	if err == nil {
		err = vfs.WriteAtomic(s.fs, filepath.Join(dir, stateName), data)
	}
	if err == nil {
		err = vfs.WriteAtomic(s.fs, filepath.Join(dir, metaName), record)
	}
	if err != nil {
		return errors.Join(err, s.fs.RemoveAll(dir))
	}
	s.add(id, d, len(data))
	s.removeOutdated()
	return nil
}

// removeOutdated removes the folders that are older than the kept snapshots. It ignores failures,
// because it runs again after the next snapshot.
func (s *snapshotStore) removeOutdated() {
	names, _ := s.fs.List(s.dir)
	for _, name := range names {
		var term, index uint64
		if _, err := fmt.Sscanf(name, "%d-%d-", &term, &index); err == nil && index < s.compactableIndex() {
			_ = s.fs.RemoveAll(filepath.Join(s.dir, name))
		}
	}
}

// snapshotSink buffers a snapshot in memory and writes it on Close. The whole state is in memory
// anyway.
type snapshotSink struct {
	bytes.Buffer
	store *snapshotStore
	id    string
	meta  snapshotMeta
	ended bool
}

func (s *snapshotSink) ID() string { return s.id }

func (s *snapshotSink) Cancel() error {
	s.ended = true
	return nil
}

func (s *snapshotSink) Close() error {
	if s.ended {
		return nil
	}
	s.ended = true
	return s.store.save(s.id, s.meta, s.Bytes())
}
