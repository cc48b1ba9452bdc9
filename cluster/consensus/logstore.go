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

	// The ballast is a file that is kept only to be given up when the disk is full. The
	// master can then still block writes, and delete the index that will make room.
	ballastName = "ballast"
	ballastSize = 1 << 20
)

// logStore is Raft's LogStore and StableStore. It only reads until it is made writable.
type logStore struct {
	fs   vfs.FS
	path string
	// compactableIndex returns the last entry that no snapshot needs any longer.
	compactableIndex func() uint64

	mu sync.RWMutex // guards the rest
	logIndex
	source     io.ReaderAt
	converted  []byte   // the file as it should be, if that on disk is missing or of version 1
	file       vfs.File // nil until it is writable, and after a failure, when its state is unknown
	hasBallast bool
}

// readLog returns what can be read of a log, also with an error.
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

// appendToConverted adds records to a converted log that is yet to be stored.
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
	_ = s.closeSource() // it has nothing that is not synced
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

// DeleteRange is asked either for a tail that conflicts with the leader's, or for a head that a snapshot covers.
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
		_ = s.fs.Remove(temp) // the disk may be full
		return err
	}
	if err := s.fs.Rename(temp, s.path); err != nil {
		return errors.Join(err, file.Close())
	}
	_ = s.closeSource() // it has nothing that is not synced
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

// write starts anew from the last sound record after a failure, so no failed sync is trusted.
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
	_, _ = s.file.WriteAt(encodeHeader(s.end), 0) // an older length only makes damage harder to tell from a torn tail
	return nil
}

// reopen first makes sure that the file's name lasts, as a compaction may have replaced it.
func (s *logStore) reopen() error {
	if err := s.fs.SyncDir(filepath.Dir(s.path)); err != nil {
		return err
	}
	return s.makeWritable()
}

func (s *logStore) ballastPath() string { return filepath.Join(filepath.Dir(s.path), ballastName) }

// refillBallast may fail. It is tried after each write, and part of the ballast is better than none.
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
	if old, isSet := s.values[string(key)]; isSet && bytes.Equal(old, value) { // Raft sets its term at each start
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
