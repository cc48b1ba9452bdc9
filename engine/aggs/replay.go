package aggs

import (
	"slices"

	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/segment"
)

// This file has the ways to collect documents after the search has ended.

// narrower chooses documents, as a search.Prepared does.
type narrower interface {
	Narrow(leaf *search.Leaf, block int, set *search.Bits)
}

// scan collects the live documents that are chosen, nested ones too, for one owner.
func (r *Run) scan(q narrower, collect func(*batch) error) error {
	b := borrowBatch()
	defer b.recycle()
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

func (r *Run) collectSet(b *batch, leaf, block int, set *search.Bits, collect func(*batch) error) error {
	if err := r.ctx.Err(); err != nil || set.Empty() {
		return err
	}
	b.moveTo(r.reader, leaf, block, 1)
	b.setBits(set, set.Count(), 0)
	return collect(b)
}

// recording is the batches of an aggregator that has a single owner, at a bit a document.
type recording []recorded

type recorded struct {
	leaf, block int
	set         search.Bits
}

func (rec *recording) add(r *Run, b *batch) error {
	err := push(r, (*[]recorded)(rec), recorded{leaf: b.leafIndex, block: b.block})
	if err == nil {
		b.copyTo(&(*rec)[len(*rec)-1].set)
	}
	return err
}

func (rec *recording) absorb(r *Run, twin recording) error {
	return push(r, (*[]recorded)(rec), twin...)
}

func (rec recording) replay(r *Run, collect func(*batch) error) error {
	b := borrowBatch()
	defer b.recycle()
	for i := range rec {
		if err := r.collectSet(b, rec[i].leaf, rec[i].block, &rec[i].set, collect); err != nil {
			return err
		}
	}
	return nil
}

// placement is a number in the upper half, such as a document of the reader, and an owner.
type placement uint64

func place(n uint32, owner bucketID) placement { return placement(n)<<32 | placement(owner) }
func (p placement) number() uint32             { return uint32(p >> 32) }
func (p placement) owner() bucketID            { return bucketID(uint32(p)) }

// placements is a set, which holds repeats until it is settled.
type placements []placement

func (ps *placements) add(r *Run, p placement) error {
	if n := len(*ps); n > 0 && (*ps)[n-1] == p {
		return nil
	} else if n == cap(*ps) {
		ps.settle()
		if err := spare(r, (*[]placement)(ps), len(*ps)+1); err != nil {
			return err
		}
	}
	*ps = append(*ps, p)
	return nil
}

func (ps *placements) absorb(r *Run, twin placements, owners []bucketID) error {
	for i, p := range twin {
		twin[i] = place(p.number(), owners[p.owner()])
	}
	return push(r, (*[]placement)(ps), twin...)
}

func (ps *placements) settle() {
	slices.Sort(*ps)
	*ps = slices.Compact(*ps)
}

// replay collects the documents, which must be settled, each for its owner.
func (ps placements) replay(r *Run, collect func(*batch) error) error {
	b := borrowBatch()
	defer b.recycle()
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
func (b *batch) collectLayers(rows []uint16, ownerOf func(at int32) bucketID, owners int, collect func(*batch) error) error {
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
