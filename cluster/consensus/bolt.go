package consensus

import (
	"errors"
	"fmt"
	"hash/fnv"
	"runtime/debug"

	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"

	"github.com/taut-search/taut/engine/vfs"
)

// Version 1 of the log is a bbolt file, which is converted when a node first opens it.
// Each of its first two pages holds, after the page's own header,
//
//	meta = magic:u32 version:u32 pageSize:u32 ... fnv64a:u64
const (
	boltMagic      = 0xED0CDAED
	boltMetaOffset = 16
	boltMetaSize   = 56 // without the checksum
)

// The keys under which Raft keeps its term and vote.
const termKey, voteTermKey, voteKey = "CurrentTerm", "LastVoteTerm", "LastVoteCand"

func isBolt(file []byte) bool {
	return len(file) >= boltMetaOffset+boltMetaSize && byteOrder.Uint32(file[boltMetaOffset:]) == boltMagic
}

// convertBolt converts a log of version 1 to the current format. Even with an error, it returns the
// part that could be read.
func convertBolt(path string, file []byte) ([]byte, error) {
	records, err := readBolt(path)
	if err != nil {
		err = &vfs.CorruptError{Path: path, Reason: err.Error()}
	}
	return wholeLog(records), errors.Join(checkBoltMeta(path, file), err)
}

// checkBoltMeta verifies both meta pages. If one is damaged, bbolt silently uses the other, which
// undoes the last write.
func checkBoltMeta(path string, file []byte) error {
	pageSize := int64(byteOrder.Uint32(file[boltMetaOffset+8:]))
	for _, start := range []int64{boltMetaOffset, pageSize + boltMetaOffset} {
		end := start + boltMetaSize
		if end+8 > int64(len(file)) {
			return &vfs.CorruptError{Path: path, Offset: start, Reason: "a header page is missing"}
		}
		sum := fnv.New64a()
		sum.Write(file[start:end])
		if sum.Sum64() != byteOrder.Uint64(file[end:]) {
			return &vfs.CorruptError{Path: path, Offset: start, Reason: "a header page does not match its checksum"}
		}
	}
	return nil
}

func readBolt(path string) (records []byte, err error) {
	// A damaged page can point past the end of the file.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			// bbolt reports a damaged page by panicking.
			err = fmt.Errorf("%v", cause)
		}
	}()
	db, err := raftboltdb.New(raftboltdb.Options{Path: path, BoltOptions: &bbolt.Options{ReadOnly: true}})
	if err != nil {
		return nil, err
	}
	defer db.Close()
	for _, key := range []string{termKey, voteTermKey, voteKey} {
		if value, err := db.Get([]byte(key)); err == nil {
			records = appendValue(records, key, value)
		}
	}
	last, err := db.LastIndex()
	if err != nil {
		return records, err
	}
	// Entries are read backwards up to the first gap, as a snapshot must cover everything before
	// that.
	var entries []*raft.Log
	for index := last; index > 0; index-- {
		entry := new(raft.Log)
		err := db.GetLog(index, entry)
		if errors.Is(err, raft.ErrLogNotFound) {
			break
		}
		if err != nil || entry.Index != index {
			return records, errors.Join(fmt.Errorf("entry %d cannot be read", index), err)
		}
		entries = append(entries, entry)
	}
	for i := len(entries) - 1; i >= 0; i-- {
		records = appendEntry(records, entries[i])
	}
	return records, nil
}
