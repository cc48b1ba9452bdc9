package aggs

import (
	"iter"

	"github.com/taut-search/taut/engine/group"
	"github.com/taut-search/taut/engine/segment"
)

// table numbers the buckets of an aggregator, and counts their documents. Those are numbered in 32 bits.
type table struct {
	group.Table[uint32]
	run *Run
	// weights replaces Counts, unless there is nothing to weigh by.
	weights []int64
	weighBy columns
}

func (r *Run) newTable(width int, weighBy columns) table {
	return table{Table: group.Table[uint32]{Width: width, Reserve: r.reserve}, run: r, weighBy: weighBy}
}

// The most buckets of a dense table. Every worker clears and scans all of
// them, and sub-aggregations multiply their size.
const (
	maxDenseCounts  = 1 << 21
	maxDenseParents = 1 << 17
)

// tableShape returns a table's width and how many buckets it can have.
func tableShape(owners, keys int, hasChildren bool) (width, buckets int) {
	limit := maxDenseCounts
	if hasChildren {
		limit = maxDenseParents
	}
	buckets = min(owners*keys, unbounded)
	if buckets <= limit || keys == 1 {
		return keys, buckets
	}
	return 0, buckets
}

// weigh adds the weights of a batch whose owners are this table's buckets.
func (t *table) weigh(b *docBatch) error {
	if err := grow(t.run, &t.weights, len(t.Counts)); err != nil {
		return err
	}
	weights := &b.space().values
	block := t.weighBy.block(b)
	block.Gather(b.listRows(), (*segment.Values)(weights))
	for i, weight := range weights.ByDoc(b.count) {
		t.weights[b.ownerOf(i)]++
		if len(weight) > 0 {
			t.weights[b.ownerOf(i)] += weight[0] - 1
		}
	}
	return nil
}

// add counts so many documents for an owner and a key.
func (t *table) add(owner bucketID, key, docs int64) (bucketID, error) {
	if t.Width == 0 || int(owner+1)*t.Width > len(t.Counts) {
		if err := t.MakeRoom(int(owner)+1, 1); err != nil {
			return 0, err
		}
	}
	id := t.Group(owner, key)
	return id, t.credit(id, docs)
}

func (t *table) credit(id bucketID, docs int64) error {
	if t.weighBy == nil {
		t.Counts[id] += uint32(docs)
		return nil
	}
	err := grow(t.run, &t.weights, len(t.Counts))
	if err == nil {
		t.Counts[id], t.weights[id] = 1, t.weights[id]+docs
	}
	return err
}

// absorbTable adds the counts of another worker's table. If asked, it returns what each of the
// other's buckets is here.
func (t *table) absorbTable(peer *table, owners []bucketID, withIDs bool) (ids []bucketID, err error) {
	if !withIDs && t.Width > 0 && len(owners) == 1 && owners[0] == 0 && t.weighBy == nil && len(t.Counts) == len(peer.Counts) {
		for id, docs := range peer.Counts {
			t.Counts[id] += docs
		}
		return nil, nil
	}
	if withIDs {
		if err := grow(t.run, &ids, len(peer.Counts)); err != nil {
			return nil, err
		}
	}
	if t.Width == 0 && peer.Width == 0 {
		return ids, t.absorbHashed(peer, owners, ids)
	}
	for from, owner := range owners {
		for b := range peer.bucketsOf(bucketID(from)) {
			id, err := t.add(owner, b.key, b.docs)
			if err != nil {
				return nil, err
			} else if withIDs {
				ids[b.id] = id
			}
		}
	}
	return ids, nil
}

func (t *table) candidate(key int64, id bucketID) candidate {
	switch {
	case id == noBucket:
		return candidate{key: key, id: id}
	case int(id) < len(t.weights):
		return candidate{key: key, docs: t.weights[id], id: id}
	}
	return candidate{key: key, docs: int64(t.Counts[id]), id: id}
}

// bucketsOf yields the buckets of an owner that have documents. Nothing may be
// added to the table afterwards.
func (t *table) bucketsOf(owner bucketID) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		if owner == noBucket {
			return
		}
		for id, key := range t.GroupsOf(owner) {
			if !yield(t.candidate(key, id)) {
				return
			}
		}
	}
}

// absorbHashed takes the other's buckets in the order of their memory, and looks many up at once.
// It fills ids, unless that is nil.
func (t *table) absorbHashed(peer *table, owners, ids []bucketID) error {
	const atOnce = 256
	var keys [atOnce]int64
	var here [atOnce]bucketID
	for first := 0; first < peer.Len(); first += atOnce {
		n := min(atOnce, peer.Len()-first)
		for i := range n {
			owner, key := peer.Entry(bucketID(first + i))
			here[i], keys[i] = owners[owner], key
		}
		if err := t.MakeRoom(0, n); err != nil {
			return err
		}
		t.Assign(here[:n], keys[:n], here[:n])
		for i, id := range here[:n] {
			if err := t.credit(id, peer.candidate(keys[i], bucketID(first+i)).docs); err != nil {
				return err
			}
		}
		if ids != nil {
			copy(ids[first:], here[:n])
		}
	}
	return nil
}

// find returns the bucket of an owner and a key if that has documents, or noBucket.
func (t *table) find(owner bucketID, key int64) bucketID {
	if owner == noBucket {
		return noBucket
	}
	return t.Find(owner, key)
}

// reset empties the table, and keeps its memory.
func (t *table) reset() {
	t.Reset()
	clear(t.weights)
}
