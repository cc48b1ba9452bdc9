package segment

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// A value that a field holds need not be stored in the source too. It is cut out, and printed back when
// the source is read. What is left is a template:
//
//	template = (byte | marker hole)*
//	hole     = 0                                 the marker's own byte
//	         | 1 length:uvarint vector:text      a dense vector, whose text had that length
//	         | code:u8                           from 3 up: one of the holes of a sourceCodec
//	vector   = back:uvarint crc32c:u32 field:text spelling:text
//	text     = length:uvarint bytes
//
// A vector is that of the document which stands back places before this one, as nested ones do. It has
// a checksum of its own, so that it can be left out. The record's checksum covers all else as it is read.
const marker = 0

const (
	markerCode = iota
	vectorCode
	endCode // is not stored
	firstHoleCode
)

// Unpacked is a stored document that lacks only the text of its dense vectors.
type Unpacked struct {
	Stored
	vectors []cut // which take up no bytes of the source
}

// cut is a part of a source that a template has a hole for.
type cut struct {
	start, end int
	code       byte
	length     int // of a vector's text
	vector     []byte
}

func (u *Unpacked) checksum() uint32 {
	sum := xxhash.Sum64(u.Source)
	add := func(part []byte) { sum = bits.RotateLeft64(sum, 1) ^ xxhash.Sum64(part) }
	if len(u.Routing)+len(u.Fields) > 0 {
		add(u.Routing)
		add(u.Fields)
	}
	for i := range u.vectors {
		add(u.vectors[i].vector)
		sum += uint64(u.vectors[i].start)
	}
	return uint32(sum)
}

// VectorCut is a part of a source that can be printed from a dense vector.
type VectorCut struct {
	Start, End      int
	Back            int
	Field           string
	Value, Spelling []byte
}

// Cutter makes templates. The zero value is ready for use.
type Cutter struct {
	source, vectors, template []byte
	cuts                      []cut
}

// CutVectors returns a document without some vectors, which is valid until the next call. It sorts them.
func (c *Cutter) CutVectors(s *Stored, vectors []VectorCut) Record {
	slices.SortFunc(vectors, func(a, b VectorCut) int { return a.Start - b.Start })
	source, list, cuts, done := c.source[:0], c.vectors[:0], c.cuts[:0], 0
	for _, v := range vectors {
		if v.Start < done { // it was copied to a second field
			continue
		}
		source, done = append(source, s.Source[done:v.Start]...), v.End
		first := len(list)
		list = le.AppendUint32(binary.AppendUvarint(list, uint64(v.Back)), crc32.Checksum(v.Value, castagnoli))
		list = appendText(appendText(list, v.Field), v.Spelling)
		cuts = append(cuts, cut{start: len(source), end: len(source), code: vectorCode, length: v.End - v.Start, vector: list[first:]})
	}
	source = append(source, s.Source[done:]...)
	c.source, c.vectors, c.cuts = source, list, cuts
	u := Unpacked{Stored: *s, vectors: cuts}
	u.Source = c.source
	return c.cut(&u, cuts)
}

// cut takes parts out of a source. They must be in order, and include its vectors.
func (c *Cutter) cut(u *Unpacked, cuts []cut) Record {
	template, done := c.template[:0], 0
	for i := range cuts {
		part := &cuts[i]
		template, done = append(appendEscaped(template, u.Source[done:part.start]), marker, part.code), part.end
		if part.code == vectorCode {
			template = appendText(binary.AppendUvarint(template, uint64(part.length)), part.vector)
		}
	}
	c.template = appendEscaped(template, u.Source[done:])
	r := Record{Stored: u.Stored, form: templateForm, checksum: u.checksum()}
	r.Source = c.template
	return r
}

func appendEscaped(dst, text []byte) []byte {
	for {
		at := bytes.IndexByte(text, marker)
		if at < 0 {
			return append(dst, text...)
		}
		dst, text = append(append(dst, text[:at]...), marker, markerCode), text[at+1:]
	}
}

func appendText[T string | []byte](dst []byte, text T) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// templateEnd follows a template that is being filled, so that it can be read in whole words.
var templateEnd = [2 + 64]byte{marker, endCode}

// fill makes the source of r.document from a template, which ends in templateEnd.
func (r *StoredReader) fill(template []byte, doc uint32) {
	source := r.source[:0]
	for at := 0; at <= len(template)-len(templateEnd); {
		source = slices.Grow(source, len(template)-at+2*slotSize)
		var end int
		end, at = fillPrinted(source[:cap(source)], len(source), template, at, r.holes.printed, doc)
		source = source[:end]
		switch template[at-1] {
		case endCode:
			at = len(template)
		case markerCode:
			source = append(source, marker)
		case vectorCode:
			rest := cursor(template[at:])
			length := int(rest.uvarint())
			vector := cut{start: end, end: end, code: vectorCode, length: length, vector: rest.text()}
			r.document.vectors, at = append(r.document.vectors, vector), len(template)-len(rest)
		default:
			source = r.holes.append(source, int(template[at-1]-firstHoleCode), doc)
		}
	}
	r.source, r.document.Source = source, source
}

// fillPrintedPlain copies a template from at on to source[end:], and fills the holes whose values are in slots. It
// returns after the code of any other hole, or of one that would leave no room for the rest of the template.
func fillPrintedPlain(source []byte, end int, template []byte, at int, printed []printedValues, doc uint32) (nextEnd, nextAt int) {
	for {
		length := bytes.IndexByte(template[at:], marker)
		end += copy(source[end:], template[at:at+length])
		at += length + 2
		hole := int(template[at-1]) - firstHoleCode
		if hole < 0 || hole >= len(printed) || len(source)-end < len(template)-at+slotSize {
			return end, at
		}
		values := &printed[hole]
		if doc-values.first >= values.count || values.slots[doc-values.first].isLong() {
			return end, at
		}
		end += copy(source[end:], values.slots[doc-values.first].bytes())
	}
}
