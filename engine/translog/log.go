// Package translog is the write-ahead log of a shard: every operation, in order
// and without gaps, in files that each start at a sequence number.
//
//	file   = header record*
//	header = magic version:u32 firstSeqNo:u64 syncedLength:u56 continued:u8 crc32c:u32
//	record = crc32c:u32 length:u32 kind:u8 (op | schemaVersion:u64 schema)
//
// A schema record precedes the operations that were parsed with it. The header
// is rewritten after each sync, which tells a torn tail from damage: a bad record
// past syncedLength was never acknowledged and is dropped, and one before it is
// corruption. Continued is set once the next file exists, so that the loss of
// the last file is noticed. Version 1 never sets it, and has no hints in its
// operations.
package translog

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/vfs"
)

// ErrHistoryGone says that the log has been trimmed past what was asked for.
var ErrHistoryGone = errors.New("the translog no longer holds those operations")

// Log is an open translog. One goroutine at a time may call Stage, Commit and Roll, and that
// goroutine owns the staged fields. The other methods are safe for concurrent use.
//
// mu guards generations, next and failure, and syncMu is taken before it. The generations hold
// consecutive operations without a gap, and all but the last are fully synced. synced never passes
// what an fsync has covered. After a failed write or sync every later one fails too, because a
// retry could succeed although the data is gone.
type Log struct {
	fs  vfs.FS
	dir string

	staged    *[]byte
	stagedOps int64
	schema    int64 // the version last written to this generation
	hasSchema bool

	syncMu sync.Mutex // held during a sync, so that whoever queues behind it shares the next
	synced atomic.Int64

	mu          sync.RWMutex
	generations []*generation
	next        int64
	failure     error
}

var stagingAreas = sync.Pool{New: func() any { return new([]byte) }}

func (l *Log) last() *generation { return l.generations[len(l.generations)-1] }

// indexOf returns the generation that would hold a sequence number, or -1.
func (l *Log) indexOf(seqNo int64) int {
	i := len(l.generations) - 1
	for i >= 0 && l.generations[i].first > seqNo {
		i--
	}
	return i
}

// Stage queues the next operation for Commit, and returns its offset for Read.
func (l *Log) Stage(schema Schema, op *Op) (offset int64) {
	if l.staged == nil {
		l.staged = stagingAreas.Get().(*[]byte)
	}
	data := *l.staged
	if start := len(data); !op.Delete && (!l.hasSchema || l.schema != schema.Version) {
		data = append(le.AppendUint64(beginRecord(data, schemaRecord), uint64(schema.Version)), schema.Data...)
		sealRecord(data[start:])
		l.schema, l.hasSchema = schema.Version, true
	}
	start := len(data)
	data = AppendOp(beginRecord(data, opRecord), op)
	sealRecord(data[start:])
	*l.staged = data
	l.stagedOps++
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.last().length + int64(start)
}

// Commit writes the staged operations with one call. It does not sync.
func (l *Log) Commit() error {
	if l.staged == nil {
		return nil
	}
	g, length, _, err := l.tail()
	if err == nil {
		_, err = g.file.WriteAt(*l.staged, length)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil {
		g.length, l.next = length+int64(len(*l.staged)), l.next+l.stagedOps
		g.written = time.Now()
	}
	*l.staged = (*l.staged)[:0]
	stagingAreas.Put(l.staged)
	l.staged, l.stagedOps, l.failure = nil, 0, errors.Join(l.failure, err)
	return err
}

func (l *Log) tail() (g *generation, length, maxSeqNo int64, failure error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.last(), l.last().length, l.next - 1, l.failure
}

func (l *Log) fail(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.failure == nil {
		l.failure = err
	}
	return err
}

// SyncedSeqNo returns the last operation that is known to be on disk.
func (l *Log) SyncedSeqNo() int64 { return l.synced.Load() }

// Sync returns once a committed operation is on disk. One fsync serves all who wait.
func (l *Log) Sync(seqNo int64) error {
	if l.synced.Load() >= seqNo {
		return nil
	}
	l.syncMu.Lock()
	defer l.syncMu.Unlock()
	if l.synced.Load() >= seqNo {
		return nil
	}
	return l.syncAll()
}

func (l *Log) syncAll() error {
	g, length, maxSeqNo, err := l.tail()
	if err != nil || l.synced.Load() == maxSeqNo {
		return err
	}
	if err := g.sync(length); err != nil {
		return l.fail(err)
	}
	l.synced.Store(maxSeqNo)
	return nil
}

// Roll syncs the log and starts a new file, so that Trim can drop the old.
func (l *Log) Roll() error {
	l.syncMu.Lock()
	defer l.syncMu.Unlock()
	previous, length, maxSeqNo, _ := l.tail()
	if err := l.syncAll(); err != nil || previous.first > maxSeqNo {
		return err
	}
	g, err := createGeneration(l.fs, l.dir, maxSeqNo+1)
	if err != nil {
		return l.fail(err)
	}
	if err := previous.markContinued(length); err != nil {
		return l.fail(errors.Join(err, g.file.Close()))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.generations, l.hasSchema = append(l.generations, g), false
	return nil
}

// Trim removes the files that hold nothing from a sequence number on.
func (l *Log) Trim(keepFrom int64) (err error) {
	l.mu.Lock()
	n := max(0, l.indexOf(keepFrom))
	dropped := slices.Clone(l.generations[:n])
	l.generations = slices.Delete(l.generations, 0, n)
	l.mu.Unlock()
	for _, g := range dropped {
		err = errors.Join(err, g.file.Close(), l.fs.Remove(g.path))
	}
	return err
}

// Size returns the bytes of the files from the one that holds a sequence number.
func (l *Log) Size(from int64) (bytes int64) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	for _, g := range l.generations[max(0, l.indexOf(from)):] {
		bytes += g.length
	}
	return bytes
}

// Age returns how long ago the oldest file was last written to, or opened.
func (l *Log) Age() time.Duration {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return time.Since(l.generations[0].written)
}

// locate returns the file for an operation and its present length.
func (l *Log) locate(seqNo int64) (g *generation, length int64, err error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	i := l.indexOf(seqNo)
	if i < 0 || seqNo >= l.next {
		return nil, 0, ErrHistoryGone
	}
	return l.generations[i], l.generations[i].length, nil
}

// Read returns one operation, in memory of its own. The caller must keep Trim from removing it
// meanwhile.
func (l *Log) Read(seqNo, offset int64, account *memory.Account) (op Op, err error) {
	g, end, err := l.locate(seqNo)
	if err != nil {
		return op, err
	}
	record := make([]byte, recordHead)
	if _, err := g.file.ReadAt(record, offset); err != nil {
		return op, vfs.Unreadable(g.path, offset, err)
	}
	length := min(recordLength(record), end-offset)
	if err := account.BeforeRead(int(length)); err != nil {
		return op, err
	}
	record = make([]byte, length)
	if _, err := g.file.ReadAt(record, offset); err != nil {
		return op, vfs.Unreadable(g.path, offset, err)
	}
	if _, err := DecodeOp(record[recordHead:], &op); err != nil || !intact(record) {
		return op, g.corrupt(offset, "checksum mismatch")
	}
	return op, nil
}

// Scan visits the operations numbered from..to. The caller must keep Trim from removing them
// meanwhile.
func (l *Log) Scan(from, to int64, visit func(*Batch) error) error {
	for from <= to {
		g, end, err := l.locate(from)
		if err != nil {
			return err
		}
		s := scanner{generation: g, end: end, from: from, to: to, visit: visit}
		if err := s.run(); err != nil {
			return err
		}
		if s.next <= to && (s.offset < end || s.next <= from) {
			return g.corrupt(s.offset, "an operation is damaged or missing")
		}
		from = s.next
	}
	return nil
}

// Close closes the files without syncing them.
func (l *Log) Close() (err error) {
	l.syncMu.Lock()
	defer l.syncMu.Unlock()
	_ = l.fail(errors.New("the translog is closed"))
	l.mu.RLock()
	defer l.mu.RUnlock()
	for _, g := range l.generations {
		err = errors.Join(err, g.file.Close())
	}
	return err
}
