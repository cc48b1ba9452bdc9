package aggs

import (
	"iter"
	"math/bits"

	"github.com/taut-search/taut/engine/segment"
)

// table numbers the buckets of an aggregator, each an owner and a key, and
// counts their documents.
//
// If keys are few it is dense: bucket owner*width+key, with no lookup at all.
// Otherwise buckets are numbered as they are met, through a hash table.
type table struct {
	run   *Run
	width int      // of the keys, which start at 0; 0 if the table is hashed
	docs  []uint32 // by bucket; a reader's documents are numbered in 32 bits
	// weights replaces docs as the count, unless there is nothing to weigh by.
	weights []int64
	weighBy columns

	entries []entry    // by bucket
	slots   []bucketID // open addressing; a bucket plus one
	byOwner []bucketID // once collecting has ended: each owner's last bucket, plus one
}

type entry struct {
	key      int64
	owner    bucketID
	previous bucketID // of the same owner, plus one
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

// makeRoom prepares for owners below a count, and for so many lookups.
func (t *table) makeRoom(owners, lookups int) error {
	if t.width > 0 {
		return grow(t.run, &t.docs, owners*t.width)
	}
	need := len(t.entries) + lookups
	if 2*need <= len(t.slots) {
		return nil
	}
	const bytesPerSlot = 4 + (16+4)/2 // itself, and its share of entries and docs
	size := 1 << bits.Len(uint(2*need))
	if err := t.run.reserve((size - len(t.slots)) * bytesPerSlot); err != nil {
		return err
	}
	t.entries = append(make([]entry, 0, size/2), t.entries...)
	t.docs = append(make([]uint32, 0, size/2), t.docs...)
	t.slots = make([]bucketID, size)
	for id, e := range t.entries {
		*t.slot(e.owner, e.key) = bucketID(id) + 1
	}
	return nil
}

// bucket finds or adds a bucket, for which there must be room.
func (t *table) bucket(owner bucketID, key int64) bucketID {
	if t.width > 0 {
		return owner*bucketID(t.width) + bucketID(key)
	}
	return t.hashedBucket(owner, key)
}

// countAll adds a document for each owner and key, and puts its bucket in ids,
// which may be owners.
func (t *table) countAll(owners []bucketID, keys []int64, ids []bucketID) {
	owners, ids = owners[:len(keys)], ids[:len(keys)]
	if docs, width := t.docs, bucketID(t.width); width > 0 {
		for i, key := range keys {
			id := owners[i]*width + bucketID(key)
			ids[i] = id
			docs[id]++
		}
		return
	}
	for i, key := range keys {
		ids[i] = t.hashedBucket(owners[i], key)
		t.docs[ids[i]]++
	}
}

func (t *table) hashedBucket(owner bucketID, key int64) bucketID {
	slot := t.slot(owner, key)
	if *slot == 0 {
		t.entries, t.docs = append(t.entries, entry{key: key, owner: owner}), append(t.docs, 0)
		*slot = bucketID(len(t.entries))
	}
	return *slot - 1
}

func (t *table) slot(owner bucketID, key int64) *bucketID {
	const golden, odd = 0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93
	high, low := bits.Mul64(uint64(key)+uint64(owner)*odd, golden)
	for i, mask := high^low, uint64(len(t.slots)-1); ; i++ {
		slot := &t.slots[i&mask]
		if *slot == 0 || t.entries[*slot-1].key == key && t.entries[*slot-1].owner == owner {
			return slot
		}
	}
}

// weigh adds the weights of a batch whose owners are this table's buckets.
func (t *table) weigh(b *docBatch) error {
	if err := grow(t.run, &t.weights, len(t.docs)); err != nil {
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
	if t.width == 0 || int(owner+1)*t.width > len(t.docs) {
		if err := t.makeRoom(int(owner)+1, 1); err != nil {
			return 0, err
		}
	}
	id := t.bucket(owner, key)
	if t.weighBy == nil {
		t.docs[id] += uint32(docs)
		return id, nil
	}
	err := grow(t.run, &t.weights, len(t.docs))
	if err == nil {
		t.docs[id], t.weights[id] = 1, t.weights[id]+docs
	}
	return id, err
}

// absorbTable adds the counts of another worker's table. If asked, it returns what each of the
// other's buckets is here.
func (t *table) absorbTable(peer *table, owners []bucketID, withIDs bool) (ids []bucketID, err error) {
	if !withIDs && t.width > 0 && len(owners) == 1 && owners[0] == 0 && t.weighBy == nil && len(t.docs) == len(peer.docs) {
		for id, docs := range peer.docs {
			t.docs[id] += docs
		}
		return nil, nil
	}
	if withIDs {
		if err := grow(t.run, &ids, len(peer.docs)); err != nil {
			return nil, err
		}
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
	return candidate{key: key, docs: int64(t.docs[id]), id: id}
}

// bucketsOf yields the buckets of an owner that have documents. Nothing may be
// added to the table afterwards.
func (t *table) bucketsOf(owner bucketID) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		if owner == noBucket {
			return
		}
		if t.width == 0 {
			for next := t.lastOf(owner); next > 0; next = t.entries[next-1].previous {
				if !yield(t.candidate(t.entries[next-1].key, next-1)) {
					return
				}
			}
			return
		}
		first := min(int(owner)*t.width, len(t.docs))
		for key, docs := range t.docs[first:min(first+t.width, len(t.docs))] {
			if docs > 0 && !yield(t.candidate(int64(key), bucketID(first+key))) {
				return
			}
		}
	}
}

// lastOf chains the buckets by owner when first called.
func (t *table) lastOf(owner bucketID) bucketID {
	if t.byOwner == nil {
		for id := range t.entries {
			e := &t.entries[id]
			t.byOwner = append(t.byOwner, make([]bucketID, max(0, int(e.owner)+1-len(t.byOwner)))...)
			e.previous, t.byOwner[e.owner] = t.byOwner[e.owner], bucketID(id)+1
		}
	}
	if int(owner) < len(t.byOwner) {
		return t.byOwner[owner]
	}
	return 0
}

// find returns the bucket of an owner and a key if that has documents, or noBucket.
func (t *table) find(owner bucketID, key int64) bucketID {
	switch {
	case owner == noBucket || len(t.docs) == 0:
		return noBucket
	case t.width == 0:
		return *t.slot(owner, key) - 1
	}
	if id := t.bucket(owner, key); int(id) < len(t.docs) && t.docs[id] > 0 {
		return id
	}
	return noBucket
}

// entryOf returns the owner and key of a bucket.
func (t *table) entryOf(id bucketID) (owner bucketID, key int64) {
	if t.width == 0 {
		return t.entries[id].owner, t.entries[id].key
	}
	return id / bucketID(t.width), int64(id) % int64(t.width)
}

// reset empties the table, and keeps its memory.
func (t *table) reset() {
	clear(t.docs)
	clear(t.weights)
	clear(t.slots)
	if t.width == 0 {
		t.docs, t.entries, t.byOwner = t.docs[:0], t.entries[:0], nil
	}
}
