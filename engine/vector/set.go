package vector

import (
	"errors"
	"math/bits"
)

// Section is one of the parts in which a Set is stored. Each should start at a multiple of 64 bytes.
//
//	exact       = vector{count}
//	rows        = row{count}
//	memberships = (list:u32 list:u32){count}
//	codes       = block*
//	lists       = originWidth:u32 lists:u32 origin:f32{originWidth} head{lists} centroid:row{lists}
//	head        = firstBlock:u32 size:u32 shrink:f32 radius:f32
//
// Vectors, rows and memberships are in the order of their documents. A Set that has
// only the first section is searched exactly.
type Section uint8

// The sections, in the order in which they are written.
const (
	exactSection Section = iota
	rowsSection
	membershipsSection
	codesSection
	listsSection
	Sections
)

// Set is the vectors of one field in one segment. It is safe for concurrent use.
type Set struct {
	Space
	exact []byte
	count int
	docs  *Docs

	origin      []float32 // is subtracted from each point before it is quantized; may be empty
	rows        table
	memberships []membership
	codes       []byte
	lists       []listHead
	centroids   table
}

// membership is a vector's nearest list, and a second one. They are the same if there is only one.
type membership [2]uint32

type listHead struct {
	firstBlock, size uint32
	shrink           float32 // times the centroid is what the codes are residuals of
	radius           float32 // the root mean square of the residuals' lengths
}

const listHeadSize = 16

var errBadSet = errors.New("the sections of a vector field do not fit each other")

// Open reads a Set in place. Docs is nil if every document has a vector.
func Open(s Space, count int, docs *Docs, sections [Sections][]byte) (*Set, error) {
	set := &Set{Space: s, exact: sections[exactSection], count: count, docs: docs}
	if len(set.exact) != count*s.Size() {
		return nil, errBadSet
	}
	lists := sections[listsSection]
	if len(lists) == 0 {
		return set, nil
	}
	width, originWidth, listCount := widthOf(s), int(le.Uint32(lists)), int(le.Uint32(lists[4:]))
	if originWidth != 0 && originWidth != width || len(lists) != 8+4*originWidth+listCount*(listHeadSize+width+rowTrailer) {
		return nil, errBadSet
	}
	set.origin, lists = view[float32](lists[8:])[:originWidth], lists[8+4*originWidth:]
	set.lists, set.centroids = view[listHead](lists)[:listCount], table{lists[listCount*listHeadSize:], width}
	set.rows, set.codes = table{sections[rowsSection], width}, sections[codesSection]
	set.memberships = view[membership](sections[membershipsSection])
	if set.rows.len() != count || len(set.memberships) != count {
		return nil, errBadSet
	}
	return set, nil
}

// Len returns the number of vectors.
func (s *Set) Len() int { return s.count }

// At returns the i-th vector.
func (s *Set) At(i int) []byte { return s.exact[i*s.Size():][:s.Size()] }

// Of returns a document's vector, or nil. A nil Set is empty.
func (s *Set) Of(doc uint32) []byte {
	if s == nil || !s.docs.has(doc) {
		return nil
	}
	return s.At(int(s.docs.rank(doc)))
}

// Docs is the documents that have a vector. It finds the place of each one's in constant time.
type Docs struct {
	words  []uint64
	before []uint32 // how many documents the earlier words hold
}

// NewDocs takes over a set of bits.
func NewDocs(words []uint64) *Docs {
	d, count := &Docs{words: words, before: make([]uint32, len(words))}, 0
	for i, word := range words {
		d.before[i] = uint32(count)
		count += bits.OnesCount64(word)
	}
	return d
}

func (d *Docs) has(doc uint32) bool { return d == nil || hasBit(d.words, doc) }

func (d *Docs) rank(doc uint32) uint32 {
	if d == nil {
		return doc
	}
	return d.before[doc>>6] + uint32(bits.OnesCount64(d.words[doc>>6]&(1<<(doc&63)-1)))
}

func hasBit(words []uint64, i uint32) bool {
	return int(i>>6) < len(words) && words[i>>6]>>(i&63)&1 != 0
}
