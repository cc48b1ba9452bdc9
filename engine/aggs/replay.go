package aggs

import (
	"slices"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// This file has the ways to collect documents after the search has ended.

// docFilter chooses documents, as a search.Prepared does.
type docFilter interface {
	Narrow(leaf *search.Leaf, block int, set *search.Bits)
}

// scan collects the live documents that are chosen, nested ones too, for one owner.
func (r *Run) scan(q docFilter, collect func(*docBatch) error) error {
	b := getBatch()
	defer b.release()
	var set search.Bits
	for i := range r.reader.Leaves {
		leaf := &r.reader.Leaves[i]
		for block := range leaf.Segment.BlockCount() {
			set = search.Bits{}
			set.SetRange(0, leaf.Segment.DocsInBlock(block))
			q.Narrow(leaf, block, &set)
			if leaf.Deletes != nil {
				set.AndNot(leaf.Deletes.Block(block))
			}
			if err := r.collectSet(b, i, block, &set, collect); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Run) collectSet(b *docBatch, leaf, block int, set *search.Bits, collect func(*docBatch) error) error {
	if err := r.ctx.Err(); err != nil || set.Empty() {
		return err
	}
	b.moveTo(r.reader, leaf, block, 1)
	b.setBits(set, set.Count(), 0)
	return collect(b)
}

// recording keeps the batches of an aggregator that has a single owner, at a bit a document, so
// that a second pass can replay them.
type recording []recorded

type recorded struct {
	leaf, block int
	set         search.Bits
}

func (rec *recording) add(r *Run, b *docBatch) error {
	err := push(r, (*[]recorded)(rec), recorded{leaf: b.leafIndex, block: b.block})
	if err == nil {
		b.copyTo(&(*rec)[len(*rec)-1].set)
	}
	return err
}

func (rec *recording) absorb(r *Run, peer recording) error {
	return push(r, (*[]recorded)(rec), peer...)
}

func (rec recording) replay(r *Run, collect func(*docBatch) error) error {
	b := getBatch()
	defer b.release()
	for i := range rec {
		if err := r.collectSet(b, rec[i].leaf, rec[i].block, &rec[i].set, collect); err != nil {
			return err
		}
	}
	return nil
}

// ownedID packs a number and an owner, and orders by the number first. The number is a document
// of the reader, or the ordinal of a join's id.
type ownedID uint64

func newOwnedID(n uint32, owner bucketID) ownedID { return ownedID(n)<<32 | ownedID(owner) }
func (p ownedID) number() uint32                  { return uint32(p >> 32) }
func (p ownedID) owner() bucketID                 { return bucketID(uint32(p)) }

// ownedIDs is a set. It may hold repeats, in any order, until sortAndCompact is called.
type ownedIDs []ownedID

func (ps *ownedIDs) add(r *Run, p ownedID) error {
	if n := len(*ps); n > 0 && (*ps)[n-1] == p {
		return nil
	} else if n == cap(*ps) {
		ps.sortAndCompact()
		if err := spare(r, (*[]ownedID)(ps), len(*ps)+1); err != nil {
			return err
		}
	}
	*ps = append(*ps, p)
	return nil
}

func (ps *ownedIDs) absorb(r *Run, peer ownedIDs, owners []bucketID) error {
	for i, p := range peer {
		peer[i] = newOwnedID(p.number(), owners[p.owner()])
	}
	return push(r, (*[]ownedID)(ps), peer...)
}

func (ps *ownedIDs) sortAndCompact() {
	slices.Sort(*ps)
	*ps = slices.Compact(*ps)
}

// replay collects the documents, each for its owner. They must be sorted and distinct.
func (ps ownedIDs) replay(r *Run, collect func(*docBatch) error) error {
	b := getBatch()
	defer b.release()
	owners := 0
	for _, p := range ps {
		owners = max(owners, int(p.owner())+1)
	}
	var rows []uint16
	for ; len(ps) > 0 && r.ctx.Err() == nil; ps = ps[len(rows):] {
		index := r.reader.LeafOf(ps[0].number())
		leaf := &r.reader.Leaves[index]
		block := int(ps[0].number()-leaf.Base) / segment.BlockDocs
		first, docs := leaf.Base+uint32(block*segment.BlockDocs), uint32(leaf.Segment.DocsInBlock(block))
		for rows = rows[:0]; len(rows) < len(ps) && ps[len(rows)].number()-first < docs; {
			rows = append(rows, uint16(ps[len(rows)].number()-first))
		}
		b.moveTo(r.reader, index, block, owners)
		if err := b.collectLayers(rows, func(at int32) bucketID { return ps[at].owner() }, owners, collect); err != nil {
			return err
		}
	}
	return r.ctx.Err()
}

// collectLayers collects rows of the batch's block that ascend but may repeat.
func (b *docBatch) collectLayers(rows []uint16, ownerOf func(at int32) bucketID, owners int, collect func(*docBatch) error) error {
	s := b.space()
	for entries := range s.layers(rows) {
		s.layer.reset()
		for _, at := range entries {
			s.layer.push(rows[at], ownerOf(at), 0)
		}
		s.next.follow(b, owners)
		s.next.setRows(s.layer.rows, s.layer.owners)
		if err := collect(&s.next); err != nil {
			return err
		}
	}
	return nil
}
