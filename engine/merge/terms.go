package merge

import (
	"bytes"
	"slices"

	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/segment"
)

func (m *merger) writeTerms(field *segment.FieldWriter, all []*part) error {
	// The queue is sorted by term, then by source.
	var queue []*part
	recorded := document.Docs // the most that any part records
	for _, p := range slices.Backward(all) {
		if terms := p.field.Terms(); terms != nil {
			p.terms, recorded = terms.Iterator(), max(recorded, p.field.Postings())
			if p.field.StoredOrdinals() != nil {
				p.ordinals = make([]uint32, terms.Len())
			}
			queue = advance(slices.Insert(queue, 0, p), 0)
		}
	}
	if len(queue) == 0 {
		return nil
	}
	const termsPerCheck = 4096
	out := field.Terms(recorded, m.mergeNorms(queue))
	for seen, ordinal := 0, uint32(0); len(queue) > 0; seen++ {
		if seen%termsPerCheck == 0 && m.interrupted() != nil {
			return m.interrupted()
		}
		term, holders := queue[0].terms.Term(), 0
		for ; holders < len(queue) && bytes.Equal(queue[holders].terms.Term(), term); holders++ {
			p := queue[holders]
			m.copyPostings(out, p, recorded)
			if p.ordinals != nil {
				p.ordinals[p.terms.Ordinal()] = ordinal
			}
		}
		if out.EndTerm(term) {
			ordinal++
		}
		for i := holders - 1; i >= 0; i-- {
			queue = advance(queue, i)
		}
	}
	out.Close()
	return nil
}

// advance moves queue[i] to its next term and back into order. With few sources
// this beats a heap, and ids that ascend over time cost one comparison.
func advance(queue []*part, i int) []*part {
	p := queue[i]
	if !p.terms.Next() {
		return slices.Delete(queue, i, i+1)
	}
	for ; i+1 < len(queue); i++ {
		next := queue[i+1]
		if c := bytes.Compare(p.terms.Term(), next.terms.Term()); c < 0 || c == 0 && p.base <= next.base {
			break
		}
		queue[i] = next
	}
	queue[i] = p
	return queue
}

// mergeNorms returns nil if any part was indexed without norms.
func (m *merger) mergeNorms(parts []*part) []byte {
	if slices.ContainsFunc(parts, func(p *part) bool { return p.field.Norms() == nil }) {
		return nil
	}
	merged := make([]byte, m.Merge.docs)
	for _, p := range parts {
		norms := p.field.Norms()
		if dense := norms.Dense(); dense != nil && p.dropped == nil {
			copy(merged[p.base:], dense)
			continue
		}
		norms.Each(func(doc uint32, norm byte) {
			if to, kept := p.renumber(doc); kept {
				merged[to] = norm
			}
		})
	}
	return merged
}

func (m *merger) copyPostings(out *segment.TermWriter, p *part, recorded document.Postings) {
	list := p.terms.List()
	m.postings.Reset(&list)
	for block := range m.postings.BlockCount() {
		m.postings.Load(block)
		docs, extra := m.postings.Docs(), m.postings.ExtraFreqs()
		if recorded == document.Positions {
			m.loadGaps(p, extra)
		}
		m.docs, m.freqs = m.docs[:0], m.freqs[:0]
		var read, written uint32 // of the gaps
		for i, doc := range docs {
			freq := extra[i] + 1
			if merged, kept := p.renumber(doc); kept {
				m.docs, m.freqs = append(m.docs, merged), append(m.freqs, freq)
				if recorded == document.Positions && read != written {
					copy(m.gaps[written:], m.gaps[read:read+freq])
				}
				written += freq
			}
			read += freq
		}
		out.Add(m.docs, m.freqs, m.gaps)
	}
}

// loadGaps reads the loaded block's positions. They are all zero in a part that has none.
func (m *merger) loadGaps(p *part, extraFreqs []uint32) {
	if p.field.Postings() == document.Positions {
		m.gaps = m.postings.Gaps(m.gaps, 0, len(extraFreqs))
		return
	}
	count := len(extraFreqs)
	for _, extra := range extraFreqs {
		count += int(extra)
	}
	m.gaps = append(m.gaps[:0], make([]uint32, count)...)
}
