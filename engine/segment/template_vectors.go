package segment

import (
	"bytes"
	"hash/crc32"

	"github.com/taut-search/taut/engine/vector"
)

// withVectors returns the source of r.document, with its vectors printed back.
func (r *StoredReader) withVectors(s *Segment, doc uint32) ([]byte, error) {
	source, length := r.document.Source, len(r.document.Source)
	for _, cut := range r.document.vectors {
		length += cut.length
	}
	if err := r.Account.BeforeRead(length); err != nil {
		return nil, err
	}
	whole, done := r.restored[:0], 0
	for _, cut := range r.document.vectors {
		whole, done = append(whole, source[done:cut.start]...), cut.start
		entry := cursor(cut.vector)
		owner, checksum := doc-uint32(entry.uvarint()), le.Uint32(entry.take(4))
		field := s.byName[string(entry.text())]
		if r.Wants != nil && !r.Wants(field.name) {
			whole = append(whole, leftOut...)
			continue
		}
		set, err := field.Vectors()
		if err != nil {
			return nil, err
		}
		value := set.Of(owner)
		if crc32.Checksum(value, castagnoli) != checksum {
			return nil, s.corrupt(field.entry.Vectors.Sections[0].Offset, "checksum mismatch in a vector")
		}
		whole = vector.AppendSpelled(whole, set.Values(value, &r.values), entry.text())
	}
	whole = append(whole, source[done:]...)
	r.restored = whole
	return whole, nil
}

// Before there were templates, the first of a document's stored fields listed the vectors that its source lacks:
//
//	cuts = sourceLength:uvarint (gap:uvarint vector)*    gap: the bytes of the source since the last
const listedVectorsPrefix = "\x05.cuts"

func (u *Unpacked) readListedVectors() {
	rest, isListed := bytes.CutPrefix(u.Fields, []byte(listedVectorsPrefix))
	if !isListed {
		return
	}
	fields := cursor(rest)
	list := cursor(fields.text())
	length := int(list.uvarint()) - len(u.Source) // The first vector answers for all.
	for at := 0; len(list) > 0; length = 0 {
		at += int(list.uvarint())
		entry := list
		list.uvarint()
		list.take(4)
		list.text()
		list.text()
		u.vectors = append(u.vectors, cut{start: at, end: at, code: vectorCode, length: length, vector: entry[:len(entry)-len(list)]})
	}
	u.Fields = fields
}
