package translog

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path/filepath"
	"time"

	"github.com/taut-search/taut/engine/vfs"
)

// NamePrefix starts the name of each file of a log.
const NamePrefix = "translog-"

const (
	magic         = "taut.log"
	formatVersion = 2
	headerLength  = 32
	recordHead    = 9
	continuedBit  = 1 << 56 // in the header's word that holds the synced length

	opRecord     = 1
	schemaRecord = 2
)

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// generation is one file of the log.
type generation struct {
	path      string
	file      vfs.File
	first     int64     // the sequence number that it starts at
	length    int64     // guarded by Log.mu
	synced    int64     // as its header said when it was opened
	written   time.Time // or opened; guarded by Log.mu
	continued bool      // the next file has been created
}

func pathOf(dir string, first int64) string {
	return filepath.Join(dir, fmt.Sprintf("%s%019d", NamePrefix, first))
}

func encodeHeader(first, synced int64, continued bool) []byte {
	if continued {
		synced |= continuedBit
	}
	h := le.AppendUint32(append(make([]byte, 0, headerLength), magic...), formatVersion)
	h = le.AppendUint64(le.AppendUint64(h, uint64(first)), uint64(synced))
	return le.AppendUint32(h, crc32.Checksum(h, castagnoli))
}

func createGeneration(fs vfs.FS, dir string, first int64) (*generation, error) {
	if err := vfs.WriteAtomic(fs, pathOf(dir, first), encodeHeader(first, headerLength, false)); err != nil {
		return nil, err
	}
	return openGeneration(fs, pathOf(dir, first))
}

func openGeneration(fs vfs.FS, path string) (*generation, error) {
	file, err := fs.Open(path)
	if err != nil {
		return nil, err
	}
	g := &generation{path: path, file: file, written: time.Now()}
	if err := g.readHeader(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return g, nil
}

func (g *generation) readHeader() (err error) {
	h := make([]byte, headerLength)
	if _, err := g.file.ReadAt(h, 0); err != nil && !errors.Is(err, io.EOF) {
		return vfs.Unreadable(g.path, 0, err)
	}
	if string(h[:len(magic)]) != magic || crc32.Checksum(h[:28], castagnoli) != le.Uint32(h[28:]) {
		return g.corrupt(0, "bad header")
	}
	if version := le.Uint32(h[8:]); version > formatVersion {
		return &vfs.VersionError{Path: g.path, Found: version, Known: formatVersion}
	}
	g.first = int64(le.Uint64(h[12:]))
	word := int64(le.Uint64(h[20:]))
	g.synced, g.continued = word&^continuedBit, word&continuedBit != 0
	if g.length, err = g.file.Size(); err == nil && g.length < g.synced {
		return g.corrupt(g.length, "synced operations are cut off")
	}
	return err
}

// sync makes the file durable and then notes that in its header. The note
// reaches the disk with the next sync, so it is never ahead of the truth.
func (g *generation) sync(length int64) error {
	if err := g.file.Sync(); err != nil {
		return err
	}
	return g.writeHeader(length)
}

func (g *generation) writeHeader(synced int64) error {
	_, err := g.file.WriteAt(encodeHeader(g.first, synced, g.continued), 0)
	return err
}

// markContinued notes that the next file durably exists. The note is not synced:
// if a power loss takes it, Recover writes it again.
func (g *generation) markContinued(synced int64) error {
	g.continued = true
	return g.writeHeader(synced)
}

// unmarkContinued durably takes the note back, before the next file is removed.
func (g *generation) unmarkContinued() error {
	g.continued = false
	if err := g.writeHeader(g.synced); err != nil {
		return err
	}
	return g.file.Sync()
}

// cut durably makes length the end of the file.
func (g *generation) cut(length int64) error {
	if length < g.synced {
		if err := errors.Join(g.sync(length), g.file.Sync()); err != nil {
			return err
		}
	} else if err := g.rewrite(g.synced, length); err != nil {
		return err
	}
	if err := g.file.Truncate(length); err != nil {
		return err
	}
	g.length, g.synced = length, length
	return g.sync(length)
}

// rewrite writes a range over itself. After a failed fsync the kernel may serve
// pages that it will never write, and this makes them dirty again.
func (g *generation) rewrite(from, to int64) error {
	_, err := io.Copy(io.NewOffsetWriter(g.file, from), io.NewSectionReader(g.file, from, to-from))
	return err
}

func (g *generation) corrupt(offset int64, reason string) error {
	return &vfs.CorruptError{Path: g.path, Offset: offset, Reason: reason}
}

func beginRecord(dst []byte, kind byte) []byte { return append(dst, 0, 0, 0, 0, 0, 0, 0, 0, kind) }

// sealRecord fills in the head of a record that takes up all of its argument.
func sealRecord(record []byte) {
	le.PutUint32(record[4:], uint32(len(record)-recordHead))
	le.PutUint32(record, crc32.Checksum(record[4:], castagnoli))
}

// recordLength returns the whole length of the record that starts with head.
func recordLength(head []byte) int64 { return recordHead + int64(le.Uint32(head[4:])) }

func intact(record []byte) bool { return crc32.Checksum(record[4:], castagnoli) == le.Uint32(record) }
