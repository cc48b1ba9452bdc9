package consensus

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/hashicorp/raft"

	"github.com/taut-search/taut/engine/vfs"
)

// Raft's log, term and vote are kept in one file, to which changes are appended:
//
//	file     = header record*
//	header   = magic version:u32 syncedLength:u64 crc32c:u32
//	record   = crc32c:u32 length:u32 (entry | truncate | value)
//	entry    = 0:u8 index:u64 term:u64 type:u8 data
//	truncate = 1:u8 index:u64                          drops that entry and all later ones
//	value    = 2:u8 keyLength:u8 key value             replaces the key's earlier value
//
// The header is rewritten after each sync. A bad record past syncedLength is a torn
// tail and is dropped, and one before it is damage. Version 1 was a bbolt file, in which
// a flipped bit could drop the last write unnoticed.
const (
	logMagic   = "taut.rft"
	logVersion = 2

	headerSize     = len(logMagic) + 4 + 8 + crc32.Size
	recordHeadSize = crc32.Size + 4
	entryHeadSize  = 1 + 8 + 8 + 1
)

const (
	entryRecord byte = iota
	truncateRecord
	valueRecord
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	byteOrder  = binary.LittleEndian
)

func encodeHeader(syncedLength int64) []byte {
	header := byteOrder.AppendUint32([]byte(logMagic), logVersion)
	header = byteOrder.AppendUint64(header, uint64(syncedLength))
	return byteOrder.AppendUint32(header, crc32.Checksum(header, castagnoli))
}

func decodeHeader(path string, file []byte) (syncedLength int64, err error) {
	const end = headerSize - crc32.Size
	if len(file) < headerSize || crc32.Checksum(file[:end], castagnoli) != byteOrder.Uint32(file[end:]) {
		return 0, &vfs.CorruptError{Path: path, Reason: "its header is missing or does not match its checksum"}
	}
	if version := byteOrder.Uint32(file[len(logMagic):]); version > logVersion {
		return 0, &vfs.VersionError{Path: path, Found: version, Known: logVersion}
	}
	return int64(byteOrder.Uint64(file[len(logMagic)+4:])), nil
}

// wholeLog returns a complete log file of these records, with a header that marks all of them as
// synced.
func wholeLog(records []byte) []byte {
	return append(encodeHeader(int64(headerSize+len(records))), records...)
}

func appendRecord(dst, head, data []byte) []byte {
	start := len(dst)
	dst = byteOrder.AppendUint32(dst, 0)
	dst = byteOrder.AppendUint32(dst, uint32(len(head)+len(data)))
	dst = append(dst, head...)
	dst = append(dst, data...)
	byteOrder.PutUint32(dst[start:], crc32.Checksum(dst[start+crc32.Size:], castagnoli))
	return dst
}

func appendEntry(dst []byte, entry *raft.Log) []byte {
	head := byteOrder.AppendUint64([]byte{entryRecord}, entry.Index)
	head = byteOrder.AppendUint64(head, entry.Term)
	return appendRecord(dst, append(head, byte(entry.Type)), entry.Data)
}

func appendTruncate(dst []byte, index uint64) []byte {
	return appendRecord(dst, byteOrder.AppendUint64([]byte{truncateRecord}, index), nil)
}

func appendValue(dst []byte, key string, value []byte) []byte {
	return appendRecord(dst, append([]byte{valueRecord, byte(len(key))}, key...), value)
}

// cutRecord returns the body of the first record, or nil if it is incomplete or damaged.
func cutRecord(data []byte) []byte {
	if len(data) <= recordHeadSize {
		return nil
	}
	end := recordHeadSize + int64(byteOrder.Uint32(data[crc32.Size:]))
	if end > int64(len(data)) || crc32.Checksum(data[crc32.Size:end], castagnoli) != byteOrder.Uint32(data) {
		return nil
	}
	body := data[recordHeadSize:end]
	switch {
	case len(body) >= entryHeadSize && body[0] == entryRecord:
	case len(body) == 1+8 && body[0] == truncateRecord:
	case len(body) >= 2 && body[0] == valueRecord && len(body) >= 2+int(body[1]):
	default:
		return nil
	}
	return body
}

func decodeEntry(body []byte) raft.Log {
	return raft.Log{
		Index: byteOrder.Uint64(body[1:]), Term: byteOrder.Uint64(body[9:]), Type: raft.LogType(body[17]), Data: body[entryHeadSize:],
	}
}

// logIndex says where in the file each live entry is, and holds the current values.
type logIndex struct {
	first   uint64   // the index of entries[0]
	entries []extent // without gaps
	values  map[string][]byte
	end     int64 // the offset after the last valid record
}

type extent struct{ offset, size int64 }

// parseLog indexes a log file. Even with an error, it returns the part that could be read.
func parseLog(path string, file []byte) (logIndex, error) {
	c := logIndex{values: map[string][]byte{}, end: int64(headerSize)}
	syncedLength, err := decodeHeader(path, file)
	c.add(file[min(headerSize, len(file)):])
	if err == nil && c.end < syncedLength {
		err = &vfs.CorruptError{Path: path, Offset: c.end, Reason: "a record that was synced is missing or does not match its checksum"}
	}
	return c, err
}

// add indexes records that follow the last known one. It stops at the first damaged record.
func (c *logIndex) add(records []byte) {
	for body := cutRecord(records); body != nil; body = cutRecord(records) {
		size := int64(recordHeadSize + len(body))
		switch body[0] {
		case entryRecord:
			c.addEntry(decodeEntry(body).Index, extent{offset: c.end, size: size})
		case truncateRecord:
			c.truncate(byteOrder.Uint64(body[1:]))
		case valueRecord:
			keyEnd := 2 + int(body[1])
			c.values[string(body[2:keyEnd])] = append([]byte(nil), body[keyEnd:]...)
		}
		c.end += size
		records = records[size:]
	}
}

// addEntry indexes an entry. If that leaves a gap, it drops the entries before the gap: Raft leaves
// one only after it has installed a snapshot that covers them.
func (c *logIndex) addEntry(index uint64, at extent) {
	c.truncate(index)
	if len(c.entries) == 0 || index != c.last()+1 {
		c.first, c.entries = index, nil
	}
	c.entries = append(c.entries, at)
}

func (c *logIndex) truncate(from uint64) {
	if from <= c.first {
		c.first, c.entries = 0, nil
	} else if from <= c.last() {
		c.entries = c.entries[:from-c.first]
	}
}

// last returns the index of the last entry, or 0 if there are none.
func (c *logIndex) last() uint64 {
	if len(c.entries) == 0 {
		return 0
	}
	return c.first + uint64(len(c.entries)) - 1
}
