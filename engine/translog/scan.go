package translog

import (
	"bytes"
	"slices"

	"github.com/taut-search/taut/engine/vfs"
)

// Batch is consecutive operations under one schema. It is valid only during the
// call that receives it.
type Batch struct {
	Schema  Schema
	Ops     []Op
	Offsets []int64 // for Log.Read
}

// scanChunk is how much is read, and so parsed and applied, at a time.
const scanChunk = 1 << 20

// scanner reads a generation from its start.
type scanner struct {
	*generation
	end      int64 // where to stop reading
	from, to int64 // the sequence numbers to visit
	visit    func(*Batch) error

	offset int64 // after the last good record
	next   int64 // the sequence number that is due
	window []byte
	batch  Batch
}

// run reads until it has passed s.to or finds no whole record. Whether that is
// a torn tail or damage is for the caller to say.
func (s *scanner) run() error {
	s.offset, s.next = headerLength, s.first
	for need := int64(recordHead); need > 0 && s.next <= s.to && s.offset+need <= s.end; {
		size := int(min(max(need, scanChunk), s.end-s.offset))
		s.window = slices.Grow(s.window[:0], size)[:size]
		_, err := s.file.ReadAt(s.window, s.offset)
		if err != nil {
			return vfs.Unreadable(s.path, s.offset, err)
		}
		if need, err = s.decode(s.window); err != nil {
			return err
		}
		if err := s.deliver(); err != nil {
			return err
		}
	}
	return nil
}

// decode takes in the window's whole records. It returns how many bytes the next
// needs, or zero if that one is broken.
func (s *scanner) decode(window []byte) (need int64, err error) {
	for s.next <= s.to && len(window) >= recordHead {
		length := recordLength(window)
		if length > int64(len(window)) {
			return length, nil
		}
		if !intact(window[:length]) {
			return 0, nil
		}
		if err := s.take(window[recordHead-1], window[recordHead:length]); err != nil {
			return 0, err
		}
		window, s.offset = window[length:], s.offset+length
	}
	return recordHead, nil
}

func (s *scanner) take(kind byte, payload []byte) error {
	if kind == schemaRecord && len(payload) >= 8 {
		err := s.deliver()
		s.batch.Schema = Schema{Version: int64(le.Uint64(payload)), Data: bytes.Clone(payload[8:])}
		return err
	}
	var op Op
	if _, err := DecodeOp(payload, &op); err != nil || kind != opRecord || op.SeqNo != s.next {
		return s.corrupt(s.offset, "a record is out of place")
	}
	s.next++
	if op.SeqNo >= s.from {
		s.batch.Ops, s.batch.Offsets = append(s.batch.Ops, op), append(s.batch.Offsets, s.offset)
	}
	return nil
}

func (s *scanner) deliver() (err error) {
	if len(s.batch.Ops) > 0 {
		err = s.visit(&s.batch)
	}
	s.batch.Ops, s.batch.Offsets = s.batch.Ops[:0], s.batch.Offsets[:0]
	return err
}
