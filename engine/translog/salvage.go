package translog

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"

	"github.com/taut-search/taut/engine/vfs"
)

// Remains is all that can be read of a log that may be damaged. It holds the
// whole log in memory.
type Remains struct {
	// Runs are in the order of their sequence numbers, and may have gaps between them.
	Runs []Run
	// Damage has an error for each file that is not whole.
	Damage []*vfs.CorruptError
	// LastSeqNo is the last operation that is known to have been logged, or -1.
	LastSeqNo int64
	// EndIsLost says that more operations may have followed LastSeqNo.
	EndIsLost bool
}

// Run is consecutive operations under one schema.
type Run struct {
	// Schema is nil after a damaged record, which may have been that of their schema.
	Schema *Schema
	Ops    []Op
}

// Salvage reads every record that has a sound checksum, also after a damaged one.
// It changes nothing.
func Salvage(fs vfs.FS, dir string) (*Remains, error) {
	names, err := listFiles(fs, dir)
	if err != nil {
		return nil, err
	}
	r := &Remains{LastSeqNo: -1, EndIsLost: true}
	for _, name := range names {
		first, _ := firstSeqNoOf(name)
		if err := r.addFile(fs, filepath.Join(dir, name), first); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *Remains) addFile(fs vfs.FS, path string, first int64) error {
	file, err := fs.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	g := &generation{path: path, file: file}
	headerErr := g.readHeader()
	if _, isNewer := errors.AsType[*vfs.VersionError](headerErr); isNewer {
		return headerErr
	}
	data, err := readSkippingBadPages(file)
	if err != nil {
		return err
	}
	damage, isCorrupt := errors.AsType[*vfs.CorruptError](headerErr)
	if headerErr != nil && !isCorrupt {
		damage = &vfs.CorruptError{Path: path, Reason: headerErr.Error()}
	}

	r.LastSeqNo = max(r.LastSeqNo, first-1)
	end, firstSkipped := r.addRecords(data, g.synced, headerErr == nil)
	if damage == nil && firstSkipped > 0 {
		damage = &vfs.CorruptError{Path: path, Offset: firstSkipped, Reason: "a synced operation is damaged"}
	}
	if damage != nil {
		r.Damage = append(r.Damage, damage)
	}
	r.EndIsLost = g.continued || end < g.synced || g.synced == 0
	return nil
}

// readSkippingBadPages returns a file with zeros in place of the pages that the disk cannot read.
func readSkippingBadPages(file vfs.File) ([]byte, error) {
	const page = 4096
	size, err := file.Size()
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	for at := 0; at < len(data); {
		n, err := file.ReadAt(data[at:], int64(at))
		if err == nil || errors.Is(err, io.EOF) {
			break
		}
		at = ((at+n)/page + 1) * page
	}
	return data, nil
}

// addRecords takes in one file. It returns the end of the last sound record, and
// the offset of the first damaged one or zero.
func (r *Remains) addRecords(data []byte, synced int64, stopAtTornTail bool) (end, firstSkipped int64) {
	var schema *Schema
	end = headerLength
	for at := end; at < int64(len(data)); {
		kind, payload := soundRecord(data[at:])
		var op Op
		switch {
		case kind == schemaRecord && len(payload) >= 8:
			schema = &Schema{Version: int64(le.Uint64(payload)), Data: bytes.Clone(payload[8:])}
		case kind == opRecord && r.decodeFollowing(payload, &op, at-end):
			r.addOp(schema, &op)
		case at >= synced && stopAtTornTail:
			return end, firstSkipped
		default:
			if firstSkipped == 0 {
				firstSkipped = at
			}
			schema = nil
			at++
			continue
		}
		at += recordHead + int64(len(payload))
		if kind == opRecord || firstSkipped == 0 {
			end = at
		}
	}
	return end, firstSkipped
}

// soundRecord returns the record at the start of data, or the kind zero.
func soundRecord(data []byte) (kind byte, payload []byte) {
	if len(data) < recordHead {
		return 0, nil
	}
	kind, length := data[recordHead-1], recordLength(data)
	if kind != opRecord && kind != schemaRecord || length > int64(len(data)) || !intact(data[:length]) {
		return 0, nil
	}
	return kind, data[recordHead:length]
}

// decodeFollowing decodes an operation, and reports whether it can follow the last
// one after so many skipped bytes. Bytes of a damaged document may look like a record.
func (r *Remains) decodeFollowing(payload []byte, op *Op, skipped int64) bool {
	_, err := DecodeOp(payload, op)
	return err == nil && op.SeqNo > r.LastSeqNo && op.SeqNo <= r.LastSeqNo+1+skipped/recordHead
}

func (r *Remains) addOp(schema *Schema, op *Op) {
	r.LastSeqNo = op.SeqNo
	if n := len(r.Runs); n > 0 {
		run := &r.Runs[n-1]
		if run.Schema == schema && run.Ops[len(run.Ops)-1].SeqNo == op.SeqNo-1 {
			run.Ops = append(run.Ops, *op)
			return
		}
	}
	r.Runs = append(r.Runs, Run{Schema: schema, Ops: []Op{*op}})
}
