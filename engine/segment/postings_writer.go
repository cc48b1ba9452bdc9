package segment

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/document"
)

// A term's documents are cut into blocks of 256. A term with one document has
// no docs part, and one with a single block has no impacts and no skip table.
//
//	postings  = positions docs
//	positions = groups(gap){blocks}
//	docs      = block{blocks} skip{blocks}
//	block     = [impacts] (pack | bitset) [patched(freq-1)]
//	          | [impacts] groups(gap) [groups(freq-1)]           fewer than 256
//	pack      = width:u8 packed(gap)
//	bitset    = 0xFF word:u64*           aligned, so a filter ORs the words as they are
//	impacts   = length:uvarint (norm:u8 freq:uvarint)*
//	skip      = lastDoc:u32 blockOffset:u32 positionsOffset:u32
const (
	bitsetMarker = 0xFF
	skipLength   = 12
	beforeFirst  = math.MaxUint32 // plus one is document 0
)

// postingsWriter streams a term's positions to the file, and holds its document
// blocks, which are far smaller, until the term ends.
type postingsWriter struct {
	out      *output
	recorded document.Postings
	norms    []byte
	tokens   uint64
	seen     []uint64 // the documents that have any term

	docs, freqs, gaps []uint32 // not yet in a block
	info, done        termInfo
	previous          uint32
	blocks, skips     []byte
	scratch           []byte
	pack              codec.Pack
}

func (p *postingsWriter) reset(out *output, recorded document.Postings, norms []byte, docs int) {
	p.out, p.recorded, p.norms, p.tokens = out, recorded, norms, 0
	p.seen, p.previous = zeroed(p.seen, docs/64+1), beforeFirst
}

func (p *postingsWriter) add(docs, freqs, gaps []uint32) {
	for _, doc := range docs {
		p.seen[doc>>6] |= 1 << (doc & 63)
	}
	p.info.docFreq += uint32(len(docs))
	for len(docs) > 0 {
		// A full block waits for one more document: only then is it known to need skip data.
		if len(p.docs) == codec.PackSize {
			p.writeBlock(true)
		}
		n := min(len(docs), codec.PackSize-len(p.docs))
		p.docs, docs = append(p.docs, docs[:n]...), docs[n:]
		tokens := n
		if p.recorded >= document.Freqs {
			tokens = sum(freqs[:n])
			p.freqs, freqs = append(p.freqs, freqs[:n]...), freqs[n:]
		}
		if p.recorded >= document.Positions {
			p.gaps, gaps = append(p.gaps, gaps[:tokens]...), gaps[tokens:]
		}
		p.tokens += uint64(tokens)
	}
}

// finish ends the current term. The result is valid until the next call.
func (p *postingsWriter) finish() *termInfo {
	switch {
	case p.info.docFreq == 1:
		p.info.loneDoc = p.docs[0]
		if len(p.freqs) > 0 {
			p.info.loneFreq = p.freqs[0]
		}
		p.writePositions()
	case p.info.docFreq > 1:
		p.writeBlock(p.info.docFreq > codec.PackSize)
		p.out.write(p.blocks)
		p.out.write(p.skips)
		p.info.docsLength = uint64(len(p.blocks) + len(p.skips))
	}
	if max(p.info.docsLength, p.info.positionsLength) > math.MaxUint32 {
		p.out.fail(errors.New("the postings of one term exceed 4 GB"))
	}
	p.done, p.info, p.previous = p.info, termInfo{}, beforeFirst
	p.docs, p.freqs, p.blocks, p.skips = p.docs[:0], p.freqs[:0], p.blocks[:0], p.skips[:0]
	return &p.done
}

func (p *postingsWriter) writePositions() {
	p.scratch = codec.AppendGroups(p.scratch[:0], p.gaps)
	p.out.write(p.scratch)
	p.info.positionsLength += uint64(len(p.scratch))
	p.gaps = p.gaps[:0]
}

func (p *postingsWriter) writeBlock(skippable bool) {
	last := p.docs[len(p.docs)-1]
	if skippable {
		for _, v := range [...]uint32{last, uint32(len(p.blocks)), uint32(p.info.positionsLength)} {
			p.skips = le.AppendUint32(p.skips, v)
		}
		if p.recorded >= document.Freqs {
			p.appendImpacts()
		}
	}
	p.appendDocs(skippable)
	if p.recorded >= document.Freqs {
		p.appendFreqs()
	}
	p.writePositions()
	p.docs, p.freqs, p.previous = p.docs[:0], p.freqs[:0], last
}

func (p *postingsWriter) appendDocs(skippable bool) {
	gaps, previous := p.pack[:len(p.docs)], p.previous
	for i, doc := range p.docs {
		gaps[i], previous = doc-previous-1, doc
	}
	if len(gaps) < codec.PackSize {
		p.blocks = codec.AppendGroups(p.blocks, gaps)
		return
	}
	// A bitset filters so much faster that it is worth one more bit a document.
	width, firstWord := codec.Width(gaps), (p.previous+1)>>6
	words := int(previous>>6-firstWord) + 1
	if !skippable || width > 0 && words*8 > codec.PackedLength(width+1) {
		p.blocks = p.pack.Append(append(p.blocks, byte(width)), width)
		return
	}
	p.blocks = append(p.blocks, bitsetMarker)
	start := len(p.blocks)
	p.blocks = append(p.blocks, make([]byte, words*8)...)
	bitset := p.blocks[start:]
	for _, doc := range p.docs {
		bitset[doc>>3-firstWord*8] |= 1 << (doc & 7)
	}
}

func (p *postingsWriter) appendFreqs() {
	for i, freq := range p.freqs {
		p.pack[i] = freq - 1
	}
	if len(p.freqs) == codec.PackSize {
		p.blocks = p.pack.AppendPatched(p.blocks)
	} else {
		p.blocks = codec.AppendGroups(p.blocks, p.pack[:len(p.freqs)])
	}
}

// appendImpacts records the pairs that no other document of the block beats in
// both frequency and shortness. Under any BM25 parameters, one of them scores best.
func (p *postingsWriter) appendImpacts() {
	var best [256]uint32
	for i, doc := range p.docs {
		norm := byte(1)
		if p.norms != nil {
			norm = p.norms[doc]
		}
		best[norm] = max(best[norm], p.freqs[i])
	}
	impacts, beaten := p.scratch[:0], uint32(0)
	for norm, freq := range &best {
		if freq > beaten {
			impacts, beaten = binary.AppendUvarint(append(impacts, byte(norm)), uint64(freq)), freq
		}
	}
	p.blocks, p.scratch = append(binary.AppendUvarint(p.blocks, uint64(len(impacts))), impacts...), impacts
}

func sum(values []uint32) int {
	total := 0
	for _, v := range values {
		total += int(v)
	}
	return total
}
