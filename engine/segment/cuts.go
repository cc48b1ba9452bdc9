package segment

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/taut-search/taut/engine/vector"
)

// A value that a field holds need not be stored in the source too. It is cut out, and printed
// back when the source is read. The first of the document's stored fields then lists the cuts:
//
//	cuts = sourceLength:uvarint cut*
//	cut  = gap:uvarint back:uvarint crc32c:u32 field:text spelling:text
//	text = length:uvarint bytes
//
// Gap is the bytes of the source since the last cut. The value is that of the document which stands
// back places before this one, as nested ones do. Its checksum keeps a fetch from returning damaged
// bytes. What a spelling holds is up to the kind of value; so far, all are dense vectors.
const cutsPrefix = "\x05.cuts"

// Cut is a part of a source that can be printed from a field's value.
type Cut struct {
	Start, End      int
	Back            int
	Field           string
	Value, Spelling []byte
}

// Cutter takes values out of sources. The zero value is ready for use.
type Cutter struct{ list, fields, source []byte }

// Apply changes a document to one without some values, which is valid until the next call. It sorts the cuts.
func (c *Cutter) Apply(s *Stored, cuts []Cut) {
	slices.SortFunc(cuts, func(a, b Cut) int { return a.Start - b.Start })
	list, source, done := binary.AppendUvarint(c.list[:0], uint64(len(s.Source))), c.source[:0], 0
	for _, cut := range cuts {
		if cut.Start < done { // it was copied to a second field
			continue
		}
		list = binary.AppendUvarint(binary.AppendUvarint(list, uint64(cut.Start-done)), uint64(cut.Back))
		list = le.AppendUint32(list, crc32.Checksum(cut.Value, castagnoli))
		list = append(binary.AppendUvarint(list, uint64(len(cut.Field))), cut.Field...)
		list = append(binary.AppendUvarint(list, uint64(len(cut.Spelling))), cut.Spelling...)
		source, done = append(source, s.Source[done:cut.Start]...), cut.End
	}
	source = append(source, s.Source[done:]...)
	c.list, c.source = list, source
	c.fields = binary.AppendUvarint(append(c.fields[:0], cutsPrefix...), uint64(len(list)))
	c.fields = append(append(c.fields, list...), s.Fields...)
	s.Fields, s.Source = c.fields, c.source
}

// restore prints a document's cut values back into its source.
func (r *StoredReader) restore(s *Segment, doc uint32, stored *Stored) error {
	rest, hasCuts := bytes.CutPrefix(stored.Fields, []byte(cutsPrefix))
	if !hasCuts {
		return nil
	}
	fields, source := cursor(rest), cursor(stored.Source)
	list := cursor(fields.take(fields.uvarint()))
	if err := r.Account.BeforeRead(int(list.uvarint())); err != nil {
		return err
	}
	whole := r.restored[:0]
	for len(list) > 0 {
		whole = append(whole, source.take(list.uvarint())...)
		owner, checksum := doc-uint32(list.uvarint()), le.Uint32(list.take(4))
		field := s.byName[string(list.take(list.uvarint()))]
		spelling := list.take(list.uvarint())
		if r.Wants != nil && !r.Wants(field.name) {
			whole = append(whole, "null"...)
			continue
		}
		set, err := field.Vectors()
		if err != nil {
			return err
		}
		value := set.Of(owner)
		if crc32.Checksum(value, castagnoli) != checksum {
			return s.corrupt(field.entry.Vectors.Sections[0].Offset, "checksum mismatch in a vector")
		}
		whole = vector.AppendSpelled(whole, set.Values(value, &r.values), spelling)
	}
	whole = append(whole, source...)
	r.restored, stored.Fields, stored.Source = whole, fields, whole
	return nil
}
