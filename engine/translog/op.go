package translog

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// Op is one numbered write: a whole document, or the deletion of an id.
type Op struct {
	Delete              bool
	ID, Routing, Source []byte
	// Hints are what, beside the schema, decides how the source is parsed. The engine only keeps them.
	Hints                []byte
	SeqNo, Term, Version int64
	// Replaces is one more than the sequence number of the live document that
	// this one ends, or zero. With it, replay and replicas never look an id up.
	Replaces int64
}

// Schema is what turns sources into documents. The engine only keeps it, so that
// an operation is always parsed as it first was.
type Schema struct {
	Version int64
	Data    []byte
}

// Equal compares the data too: a repaired cluster state can use a version again.
func (s Schema) Equal(other Schema) bool {
	return s.Version == other.Version && bytes.Equal(s.Data, other.Data)
}

// The flags of an operation. Version 1 has only the first.
const (
	deleteFlag = 1 << iota
	hintsFlag
)

// AppendOp appends an operation:
//
//	op   = flags:u8 seqNo:uvarint term:uvarint version:uvarint replaces:uvarint id:part routing:part source:part [hints:part]
//	part = length:uvarint bytes
func AppendOp(dst []byte, op *Op) []byte {
	var flags byte
	if op.Delete {
		flags |= deleteFlag
	}
	if len(op.Hints) > 0 {
		flags |= hintsFlag
	}
	dst = append(dst, flags)
	for _, n := range [...]int64{op.SeqNo, op.Term, op.Version, op.Replaces} {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	parts := [...][]byte{op.ID, op.Routing, op.Source, op.Hints}
	for _, part := range parts[:partCount(flags)] {
		dst = append(binary.AppendUvarint(dst, uint64(len(part))), part...)
	}
	return dst
}

func partCount(flags byte) int {
	if flags&hintsFlag != 0 {
		return 4
	}
	return 3
}

var errMalformed = errors.New("malformed operation")

// DecodeOp reverses AppendOp and returns the bytes after it. The Op points into src.
func DecodeOp(src []byte, op *Op) (rest []byte, err error) {
	if len(src) == 0 || src[0] > deleteFlag|hintsFlag {
		return nil, errMalformed
	}
	flags, src := src[0], src[1:]
	op.Delete, op.Hints = flags&deleteFlag != 0, nil
	for _, field := range [...]*int64{&op.SeqNo, &op.Term, &op.Version, &op.Replaces} {
		v, n := binary.Uvarint(src)
		if n <= 0 {
			return nil, errMalformed
		}
		*field, src = int64(v), src[n:]
	}
	parts := [...]*[]byte{&op.ID, &op.Routing, &op.Source, &op.Hints}
	for _, field := range parts[:partCount(flags)] {
		length, n := binary.Uvarint(src)
		if n <= 0 || length > uint64(len(src)-n) {
			return nil, errMalformed
		}
		end := n + int(length)
		*field, src = src[n:end:end], src[end:]
	}
	if flags&hintsFlag != 0 && len(op.Hints) == 0 {
		return nil, errMalformed
	}
	return src, nil
}
