package translog

import (
	"encoding/binary"
	"errors"
)

// Op is one numbered write: a whole document, or the deletion of an id.
type Op struct {
	Delete               bool
	ID, Routing, Source  []byte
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

// AppendOp appends an operation:
//
//	op = delete:u8 seqNo:uvarint term:uvarint version:uvarint replaces:uvarint (length:uvarint bytes){3}
func AppendOp(dst []byte, op *Op) []byte {
	var deletes byte
	if op.Delete {
		deletes = 1
	}
	dst = append(dst, deletes)
	for _, n := range [...]int64{op.SeqNo, op.Term, op.Version, op.Replaces} {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	for _, part := range [...][]byte{op.ID, op.Routing, op.Source} {
		dst = append(binary.AppendUvarint(dst, uint64(len(part))), part...)
	}
	return dst
}

var errMalformed = errors.New("malformed operation")

// DecodeOp reverses AppendOp and returns the bytes after it. The Op points into src.
func DecodeOp(src []byte, op *Op) (rest []byte, err error) {
	if len(src) == 0 || src[0] > 1 {
		return nil, errMalformed
	}
	op.Delete, src = src[0] == 1, src[1:]
	for _, field := range [...]*int64{&op.SeqNo, &op.Term, &op.Version, &op.Replaces} {
		v, n := binary.Uvarint(src)
		if n <= 0 {
			return nil, errMalformed
		}
		*field, src = int64(v), src[n:]
	}
	for _, field := range [...]*[]byte{&op.ID, &op.Routing, &op.Source} {
		length, n := binary.Uvarint(src)
		if n <= 0 || length > uint64(len(src)-n) {
			return nil, errMalformed
		}
		end := n + int(length)
		*field, src = src[n:end:end], src[end:]
	}
	return src, nil
}
