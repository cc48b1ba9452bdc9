package document

import "unsafe"

// Footprint estimates the memory that the document's own terms and values take until they are
// in an indexing buffer. It takes constant time, and leaves out nested documents.
func (d *Doc) Footprint() int {
	const perNumber = 32 // here, in the buffer with its document, and in the column's writer
	held := len(d.tokens)*int(unsafe.Sizeof(Token{})) + len(d.values)*int(unsafe.Sizeof(Value{})) + len(d.text) + len(d.stored)
	return held + held/2 + perNumber*len(d.numbers)
}

// WriteFootprint is Footprint with the nested documents, and with the buffer's entry for each distinct term.
func (d *Doc) WriteFootprint() int {
	const perTerm = 96
	size := d.Footprint() + perTerm*d.distinctTerms()
	for _, child := range d.children {
		size += child.WriteFootprint()
	}
	return size
}

// distinctTerms estimates from a sample of the hashes. It returns 0 where the tokens are too few to matter.
func (d *Doc) distinctTerms() int {
	const oneIn, fewTokens = 256, 1 << 14
	if len(d.tokens) < fewTokens {
		return 0
	}
	sample := map[uint32]struct{}{}
	for i := range d.tokens {
		if hash := d.tokens[i].Hash; hash%oneIn == 0 {
			sample[hash] = struct{}{}
		}
	}
	return oneIn * len(sample)
}
