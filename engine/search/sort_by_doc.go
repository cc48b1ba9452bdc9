package search

import "math"

// sortsByDoc reports whether the hits are simply the first matches, as they are when a scroll exports an index.
func (e *execution) sortsByDoc() bool {
	return len(e.Sort) == 1 && e.Sort[0].By == ByDoc && !e.Sort[0].Descending && e.Collapse == nil &&
		(e.After == nil || len(e.After.Values) == 1 && !e.After.Values[0].Null)
}

// firstByDoc is sortByKeys for such a request. It compares nothing.
func (e *execution) firstByDoc() []Hit {
	var from int64 // the first document that can be a hit
	if e.After != nil {
		after := min(e.After.Values[0].Number, math.MaxUint32)
		from = after + int64(oneIf(after <= int64(e.After.Doc)))
	}
	scratch := getScratch()
	defer scratch.release()
	var docs []uint32
	for i := 0; i < len(e.reader.Leaves) && len(docs) < e.Size; i++ {
		if leaf := &e.reader.Leaves[i]; from < int64(leaf.Base)+int64(leaf.Segment.DocCount()) {
			docs = e.appendMatches(docs, scratch.open(e.reader, i), uint32(max(from, int64(leaf.Base))))
		}
	}
	docs = docs[:min(len(docs), e.Size)]
	hits, values := make([]Hit, len(docs)), make([]Value, len(docs))
	for i, doc := range docs {
		values[i].Number = int64(doc)
		hits[i].Doc, hits[i].Score, hits[i].Values = doc, notScored, values[i:i+1:i+1]
	}
	return hits
}

// appendMatches appends a leaf's live matches from one document on, a block at a time, until there are enough.
func (e *execution) appendMatches(docs []uint32, leaf *openLeaf, from uint32) []uint32 {
	m := e.plan.matcher(leaf)
	if m == nil {
		return docs
	}
	set := new(Bits)
	for block := m.next(int((from - leaf.Base) / blockDocs)); block < leaf.Segment.BlockCount() && !e.stopped(); block = m.next(block + 1) {
		*set = Bits{}
		m.add(block, set)
		leaf.DropDeleted(block, set)
		start := leaf.Base + firstDoc(block)
		if from > start {
			before := from - start
			clear(set[:before/64])
			set[before/64] &^= 1<<(before%64) - 1
		}
		docs = set.AppendDocs(docs, start)
		if len(docs) >= e.Size {
			break
		}
	}
	return docs
}
