package segment

import "github.com/taut-search/taut/engine/codec"

// Leaf is a segment as one reader of a shard sees it.
type Leaf struct {
	Segment *Segment
	Deletes *Deletes // nil if there are none
	Base    uint32   // the reader's number for the segment's first document
}

// CountLive returns how many live documents of the leaf are in a term's list. It
// stops counting at a limit, and uses postings as its scratch space.
func (l *Leaf) CountLive(list *List, postings *Postings, limit int) (live int) {
	if l.Deletes == nil || list.DocFreq() == 0 {
		return min(list.DocFreq(), limit)
	}
	postings.Reset(list)
	for block := 0; block < postings.BlockCount() && live < limit; block++ {
		postings.Load(block)
		for _, doc := range postings.Docs() {
			if !l.Deletes.Block(int(doc / BlockDocs)).Has(doc) {
				live++
			}
		}
	}
	return min(live, limit)
}

// DropDeleted removes the deleted documents from a set of a block's rows.
func (l *Leaf) DropDeleted(block int, set *codec.Bits) {
	if l.Deletes != nil {
		set.AndNot(l.Deletes.Block(block))
	}
}
