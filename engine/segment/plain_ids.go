package segment

import (
	"hash/crc32"
	"iter"
	"math"
)

// A search for vectors often wants only the ids of its hits, and to decompress a block for each would take longer
// than to find them. So a segment with vectors lists the ids of the documents that store nothing else but a source:
//
//	plainIDs = (crc32c:u32 id)* end:u32{docs}
//
// A document that is not listed ends where the one before it does.

// PlainIDs writes an id, or nothing, for each document. It follows the stored blocks.
func (w *Writer) PlainIDs(ids iter.Seq[[]byte]) {
	w.endStored()
	ends, end := make([]byte, 0, 4*w.header.Docs), 0
	var checksum [4]byte
	for id := range ids {
		if len(id) > 0 && end < math.MaxInt32 {
			w.out.write(le.AppendUint32(checksum[:0], crc32.Checksum(id, castagnoli)))
			w.out.write(id)
			end += len(checksum) + len(id)
		}
		ends = le.AppendUint32(ends, uint32(end))
	}
	w.header.PlainIDs = w.out.section(ends)
}

// HasPlainIDs reports whether PlainID can find any.
func (s *Segment) HasPlainIDs() bool { return s.header.PlainIDs.Length > 0 }

// PlainID returns a document's id if it is listed and intact, and else nil.
func (s *Segment) PlainID(doc uint32) []byte {
	if !s.HasPlainIDs() {
		return nil
	}
	section := s.section(s.header.PlainIDs)
	ends := section[len(section)-4*s.DocCount():]
	start, end := 0, int(le.Uint32(ends[4*doc:]))
	if doc > 0 {
		start = int(le.Uint32(ends[4*doc-4:]))
	}
	if end <= start+4 || end > len(section) || crc32.Checksum(section[start+4:end], castagnoli) != le.Uint32(section[start:]) {
		return nil
	}
	return section[start+4 : end : end]
}
