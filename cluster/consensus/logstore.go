package consensus

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hashicorp/raft"

	"github.com/taut-search/taut/engine/vfs"
)

const (
	logName = "log.db"

	// The ballast is a file that is deleted when the disk is full. That frees enough space for the
	// master to block writes, and to commit the deletion of an index.
	ballastName = "ballast"
	ballastSize = 1 << 20
)

// logStore is Raft's LogStore and StableStore. It changes nothing on disk until it is made
// writable.
//
// Once Raft runs, mu guards the index and the file. A record enters the index only after it has
// been synced. After a failed write, file is nil, and the next write first cuts the file back to
// the last indexed record.
type logStore struct {
	fs   vfs.FS
	path string
	// compactableIndex returns the last entry that may be dropped because the kept snapshots cover
	// it.
	compactableIndex func() uint64

	mu sync.RWMutex // guards the rest
	logIndex
	source     io.ReaderAt
	converted  []byte   // what to write in place of a file that is missing or of version 1
	file       vfs.File // nil before the store is writable, and after a failed write
	hasBallast bool
}

// readLog reads a log file. Even with an error, it returns a store with the part that could be
// read.
func readLog(fs vfs.FS, path string) (*logStore, error) {
	s := &logStore{fs: fs, path: path}
	data, err := vfs.ReadFile(fs, path)
	if err != nil {
		data = wholeLog(nil)
		s.converted = data
	} else if isBolt(data) {
		data, err = convertBolt(path, data)
		s.converted = data
	}
	var damage error
	s.logIndex, damage = parseLog(path, data)
	s.source = bytes.NewReader(data)
	return s, errors.Join(err, damage)
}

// appendToConverted adds records to a converted log that has not been written to disk yet.
func (s *logStore) appendToConverted(records []byte) {
	s.converted = wholeLog(append(s.converted[headerSize:], records...))
	s.source = bytes.NewReader(s.converted)
	s.add(records)
}

// makeWritable stores a converted log, and cuts off a torn tail.
func (s *logStore) makeWritable() error {
	if s.converted != nil {
		if err := vfs.WriteAtomic(s.fs, s.path, s.converted); err != nil {
			return err
		}
		s.converted = nil
	}
	file, err := s.fs.Open(s.path)
	if err != nil {
		return err
	}
	if err := file.Truncate(s.end); err != nil {
		return errors.Join(err, file.Close())
	}
	// The old handle has no unsynced data, so its error does not matter.
	_ = s.closeSource()
	s.source, s.file = file, file
	return nil
}

func (s *logStore) closeSource() error {
	if file, isFile := s.source.(io.Closer); isFile {
		return file.Close()
	}
	return nil
}

func (s *logStore) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closeSource()
}

func (s *logStore) FirstIndex() (uint64, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.first, nil
}

func (s *logStore) LastIndex() (uint64, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.last(), nil
}

func (s *logStore) GetLog(index uint64, entry *raft.Log) (err error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	*entry, err = s.entry(index)
	return err
}

func (s *logStore) entry(index uint64) (raft.Log, error) {
	if len(s.entries) == 0 || index < s.first || index > s.last() {
		return raft.Log{}, raft.ErrLogNotFound
	}
	at := s.entries[index-s.first]
	record := make([]byte, at.size)
	if _, err := io.ReadFull(io.NewSectionReader(s.source, at.offset, at.size), record); err != nil {
		return raft.Log{}, err
	}
	body := cutRecord(record)
	if body == nil || body[0] != entryRecord {
		return raft.Log{}, &vfs.CorruptError{Path: s.path, Offset: at.offset, Reason: "an entry does not match its checksum"}
	}
	return decodeEntry(body), nil
}

func (s *logStore) StoreLog(entry *raft.Log) error { return s.StoreLogs([]*raft.Log{entry}) }

func (s *logStore) StoreLogs(entries []*raft.Log) error {
	var records []byte
	for _, entry := range entries {
		records = appendEntry(records, entry)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.append(records)
}

// DeleteRange removes entries. Raft calls it either for a suffix that conflicts with the leader's
// log, or for a prefix that a snapshot covers.
func (s *logStore) DeleteRange(from, to uint64) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if to >= s.last() {
		return s.append(appendTruncate(nil, from))
	}
	to = min(to, s.compactableIndex())
	if to < s.first {
		return nil
	}
	return s.compact(to + 1)
}

// compact replaces the file by one whose entries begin at an index.
func (s *logStore) compact(first uint64) error {
	var records []byte
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		records = appendValue(records, key, s.values[key])
	}
	for index := first; index <= s.last(); index++ {
		entry, err := s.entry(index)
		if err != nil {
			return err
		}
		records = appendEntry(records, &entry)
	}
	compacted := wholeLog(records)
	temp := s.path + vfs.TempSuffix
	file, err := createSynced(s.fs, temp, compacted)
	if err != nil {
		// The disk may be full.
		_ = s.fs.Remove(temp)
		return err
	}
	if err := s.fs.Rename(temp, s.path); err != nil {
		return errors.Join(err, file.Close())
	}
	// The old handle has no unsynced data, so its error does not matter.
	_ = s.closeSource()
	s.source = file
	s.file = nil
	s.converted = nil
	s.logIndex, err = parseLog(s.path, compacted)
	return errors.Join(err, s.reopen())
}

func createSynced(fs vfs.FS, path string, data []byte) (vfs.File, error) {
	file, err := fs.Create(path)
	if err != nil {
		return nil, err
	}
	if _, err = file.WriteAt(data, 0); err == nil {
		err = file.Sync()
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (s *logStore) append(records []byte) error {
	err := s.write(records)
	if vfs.IsDiskFull(err) && s.fs.Remove(s.ballastPath()) == nil {
		s.hasBallast = false
		return s.write(records)
	}
	if err == nil {
		s.refillBallast()
	}
	return err
}

// write appends and syncs records. After a failure it first cuts the file back to the last valid
// record, because data whose sync has failed cannot be trusted.
func (s *logStore) write(records []byte) error {
	if s.file == nil {
		if err := s.reopen(); err != nil {
			return err
		}
	}
	_, err := s.file.WriteAt(records, s.end)
	if err == nil {
		err = s.file.Sync()
	}
	if err != nil {
		s.file = nil
		return err
	}
	s.add(records)
	// This may fail: an outdated length only makes damage harder to tell from a torn tail.
	_, _ = s.file.WriteAt(encodeHeader(s.end), 0)
	return nil
}

// reopen opens the file for writing again. It first syncs the folder, because a compaction may have
// replaced the file.
func (s *logStore) reopen() error {
	if err := s.fs.SyncDir(filepath.Dir(s.path)); err != nil {
		return err
	}
	return s.makeWritable()
}

func (s *logStore) ballastPath() string { return filepath.Join(filepath.Dir(s.path), ballastName) }

// refillBallast recreates the ballast after it was deleted. It ignores failures, because it runs
// after each write, and a partial ballast is better than none.
func (s *logStore) refillBallast() {
	if s.hasBallast {
		return
	}
	file, err := s.fs.Open(s.ballastPath())
	if err != nil {
		file, err = s.fs.Create(s.ballastPath())
	}
	if err != nil {
		return
	}
	defer file.Close()
	size, err := file.Size()
	if err == nil && size < ballastSize {
		_, err = file.WriteAt(make([]byte, ballastSize-size), size)
	}
	s.hasBallast = err == nil
}

func (s *logStore) Set(key, value []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if old, isSet := s.values[string(key)]; isSet && bytes.Equal(old, value) {
		// Raft sets its term again at each start, which should not need a write.
		return nil
	}
	return s.append(appendValue(nil, string(key), value))
}

// Get returns nil for a key that was never set.
func (s *logStore) Get(key []byte) ([]byte, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.values[string(key)], nil
}

func (s *logStore) SetUint64(key []byte, value uint64) error {
	return s.Set(key, binary.BigEndian.AppendUint64(nil, value))
}

// GetUint64 returns 0 for a key that was never set.
func (s *logStore) GetUint64(key []byte) (uint64, error) {
	value, err := s.Get(key)
	if len(value) != 8 {
		return 0, err
	}
	return binary.BigEndian.Uint64(value), err
}
