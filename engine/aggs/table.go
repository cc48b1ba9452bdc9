package aggs

import (
	"iter"
	"math/bits"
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

// layOut returns a table's width and how many buckets it can have.
func layOut(owners, keys int, hasChildren bool) (width, buckets int) {
	limit := maxDenseCounts
	if hasChildren {
		limit = maxDenseParents
	}
	if buckets = min(owners*keys, unbounded); buckets <= limit {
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

// absorb adds a twin's counts. If asked, it returns what each of the twin's
// buckets is here.
func (t *table) absorb(twin *table, owners []bucketID, withIDs bool) (ids []bucketID, err error) {
	if withIDs {
		if err := grow(t.run, &ids, len(twin.docs)); err != nil {
			return nil, err
		}
	}
	for from, owner := range owners {
		for b := range twin.bucketsOf(bucketID(from)) {
			if t.width == 0 || int(owner+1)*t.width > len(t.docs) {
				if err := t.makeRoom(int(owner)+1, 1); err != nil {
					return nil, err
				}
			}
			id := t.bucket(owner, b.key)
			t.docs[id] += uint32(b.docs)
			if withIDs {
				ids[b.id] = id
			}
		}
	}
	return ids, nil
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
				if !yield(candidate{t.entries[next-1].key, int64(t.docs[next-1]), next - 1}) {
					return
				}
			}
			return
		}
		first := min(int(owner)*t.width, len(t.docs))
		for key, docs := range t.docs[first:min(first+t.width, len(t.docs))] {
			if docs > 0 && !yield(candidate{int64(key), int64(docs), bucketID(first + key)}) {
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

// has reports whether an owner has documents under a key.
func (t *table) has(owner bucketID, key int64) bool {
	if owner == noBucket || len(t.docs) == 0 {
		return false
	}
	if t.width == 0 {
		return *t.slot(owner, key) != 0
	}
	id := int(t.bucket(owner, key))
	return id < len(t.docs) && t.docs[id] > 0
}
