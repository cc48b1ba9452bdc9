package segment

import (
	"bytes"
	"math/bits"
	"slices"
	"sort"
)

// exactLengths is how many short lengths a norm holds exactly.
const exactLengths = 24

// EncodeLength squeezes a field's length into a norm: above exactLengths, a
// float with four significant bits. It is lossy on purpose: scores match
// Elasticsearch's only if lengths round as Lucene's do.
func EncodeLength(length uint32) byte {
	if length < exactLengths+8 {
		return byte(length)
	}
	rest := length - exactLengths
	shift := bits.Len32(rest) - 4
	return exactLengths + byte((shift+1)<<3) + byte(rest>>shift&7)
}

// DecodeLength returns the shortest length that encodes to norm.
func DecodeLength(norm byte) uint32 {
	if norm < exactLengths+8 {
		return uint32(norm)
	}
	rest := uint32(norm - exactLengths)
	return exactLengths + (8|rest&7)<<(rest>>3-1)
}

// sparseNormRatio decides how norms are stored. A field that fewer than one in this many
// documents have lists those documents, at five bytes each. For any other, a byte for every
// document is worth the space.
const sparseNormRatio = 32

// writeNorms writes one of:
//
//	dense  = norm:u8{docs}
//	sparse = doc:u32{n} norm:u8{n}
func (f *FieldWriter) writeNorms(norms []byte) {
	n := len(norms) - bytes.Count(norms, []byte{0})
	f.entry.SparseNorms = n > 0 && n*sparseNormRatio < len(norms)
	if f.entry.SparseNorms {
		docs, values := make([]byte, 0, 4*n), make([]byte, 0, n)
		for doc, norm := range norms {
			if norm != 0 {
				docs, values = le.AppendUint32(docs, uint32(doc)), append(values, norm)
			}
		}
		norms = slices.Concat(docs, values)
	}
	f.entry.Norms = f.w.out.section(norms)
}

// Norms holds each document's encoded length of one field.
type Norms struct {
	values []byte
	docs   []byte // nil when values is indexed by document
}

func openNorms(section []byte, sparse bool) *Norms {
	if !sparse {
		return &Norms{values: section}
	}
	split := len(section) / 5 * 4
	return &Norms{docs: section[:split], values: section[split:]}
}

// Dense returns the norms indexed by document, or nil if they are not kept so.
func (n *Norms) Dense() []byte {
	if n == nil || n.docs != nil {
		return nil
	}
	return n.values
}

// At returns a document's norm: 0 if it lacks the field, and 1, as for a length
// of one, in a field that has no norms.
func (n *Norms) At(doc uint32) byte {
	switch {
	case n == nil:
		return 1
	case n.docs == nil:
		return n.values[doc]
	}
	i := sort.Search(len(n.values), func(i int) bool { return le.Uint32(n.docs[4*i:]) >= doc })
	if i == len(n.values) || le.Uint32(n.docs[4*i:]) != doc {
		return 0
	}
	return n.values[i]
}

// Each visits at least every document whose norm is not zero.
func (n *Norms) Each(visit func(doc uint32, norm byte)) {
	for i, norm := range n.values {
		if doc := uint32(i); n.docs == nil {
			visit(doc, norm)
		} else {
			visit(le.Uint32(n.docs[4*i:]), norm)
		}
	}
}
