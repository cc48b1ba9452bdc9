package search

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/taut-search/taut/engine/segment"
)

// Roots matches the documents that are not nested in another, with the score 1.
func Roots() Query {
	return Bool{Must: []Query{All{}}, MustNot: []Query{Exists{segment.ChildField}}}
}

// Nested matches the parents of the documents that Children matches. A document's parent is
// the first after it that Parents matches. Only the blocks that are asked for are joined.
type Nested struct {
	Children, Parents Query
	Mode              ScoreMode
}

func (q Nested) String() string                              { return fmt.Sprintf("nested(%s)", q.Children) }
func (q Nested) patterns(c *patternCollector, boost float32) { c.add(boost, q.Children) }

func (q Nested) bind(b *binder, boost float32) plan {
	if b.usesCache(lazyUses) {
		if p, ok := b.bindCached(q, 0, lazyUses); ok {
			return p
		}
	}
	b = b.forRelatives()
	children, parents := b.bindScoredIf(q.Mode != ScoreNone, q.Children, boost), b.bindFilter(q.Parents)
	if children == nil || parents == nil || b.recorded != nil {
		return nil
	}
	return &nestedPlan{query: q, children: children, parents: parents}
}

type nestedPlan struct {
	query    Nested
	children plan
	parents  filter
}

func (p *nestedPlan) cost() int          { return min(p.children.cost(), p.parents.cost()) }
func (p *nestedPlan) cheapToCount() bool { return p.children.cheapToCount() }

func (p *nestedPlan) ceiling() float32 {
	if p.query.Mode == ScoreSum {
		return float32(math.Inf(1))
	}
	return p.children.ceiling()
}

func (p *nestedPlan) explain(_ *openLeaf, _ uint32, score float32) *Explanation {
	return explained(score, fmt.Sprintf("Score based on the child docs that match %s, using score mode %s", p.query.Children, p.query.Mode))
}

func (p *nestedPlan) matcher(leaf *openLeaf) matcher {
	children, parents := p.children.matcher(leaf), p.parents.matcher(leaf)
	if children == nil || parents == nil {
		return nil
	}
	return &nestedMatcher{children: children, parentBlocks: parentBlocks{leaf: leaf, parents: parents}}
}

func (p *nestedPlan) scorer(leaf *openLeaf) scorer {
	children, parents := p.children.scorer(leaf), p.parents.matcher(leaf)
	if children == nil || parents == nil {
		return nil
	}
	return &nestedScorer{children: children, parentBlocks: parentBlocks{leaf: leaf, parents: parents}, mode: p.query.Mode, joined: -1}
}

// parentBlocks reads a leaf's parents.
type parentBlocks struct {
	leaf    *openLeaf
	parents matcher
	set     Bits
}

// parentsIn returns a set that is valid until the next call of any method.
func (p *parentBlocks) parentsIn(block int) *Bits {
	p.set = Bits{}
	p.parents.add(block, &p.set)
	return &p.set
}

// familyStart returns a block from which on lie all children of the parents in another. It looks no further back than a limit.
func (p *parentBlocks) familyStart(block, limit int) int {
	for block > limit {
		block--
		if !p.parentsIn(block).Empty() {
			break
		}
	}
	return block
}

type nestedMatcher struct {
	parentBlocks
	children matcher
	matches  Bits
	// The blocks before joined are done. Carry is 1 if a child in them has its parent in a later one.
	joined int
	carry  uint64
}

func (m *nestedMatcher) next(block int) int {
	switch {
	case block >= m.leaf.Segment.BlockCount():
		return noBlock
	case block != m.joined:
		return max(block, m.children.next(m.familyStart(block, 0)))
	case m.carry == 0:
		return m.children.next(block)
	}
	return block
}

func (m *nestedMatcher) add(block int, set *Bits)    { set.Or(m.matchesIn(block)) }
func (m *nestedMatcher) narrow(block int, set *Bits) { set.And(m.matchesIn(block)) }

func (m *nestedMatcher) matchesIn(block int) *Bits {
	if block < m.joined-1 {
		m.joined, m.carry = 0, 0
	}
	if start := m.familyStart(block, m.joined); start > m.joined {
		m.joined, m.carry = start, 0
	}
	for ; m.joined <= block; m.joined++ {
		m.join(m.joined)
	}
	return &m.matches
}

// join adds the children to the documents that are no parents, as one long number.
// Each run of those that has a child in it then carries a one into the parent that ends it.
func (m *nestedMatcher) join(block int) {
	m.matches = Bits{}
	m.children.add(block, &m.matches)
	m.leaf.DropDeleted(block, &m.matches)
	for i, parents := range m.parentsIn(block) {
		m.matches[i], m.carry = bits.Add64(^parents, m.matches[i]&^parents, m.carry)
		m.matches[i] &= parents
	}
}

// nestedScorer joins a block when it is first asked about it.
type nestedScorer struct {
	parentBlocks
	children scorer
	mode     ScoreMode
	// The matches of the blocks from first to joined are in found, and all lie in the last of those.
	first, joined int
	found         precomputedScorer
	open          relatedScores // of the children whose parent lies in a later block
}

// load returns a list that has all of a block's matches.
func (s *nestedScorer) load(block int) *precomputedScorer {
	if block < s.first {
		s.joined, s.open = -1, relatedScores{}
	}
	if start := s.familyStart(block, s.joined+1); start > s.joined+1 {
		s.joined, s.open = start-1, relatedScores{}
	}
	for s.joined < block {
		s.joined++
		s.first = s.joined
		s.join(s.joined)
	}
	return &s.found
}

func (s *nestedScorer) join(block int) {
	s.found.docs, s.found.scores = s.found.docs[:0], s.found.scores[:0]
	children := &s.leaf.scratch.frames.push().scoredDocs
	defer s.leaf.scratch.frames.pop()
	children.n = 0
	if s.children.next(block) == block {
		s.children.collect(block, noFloor, children)
	}
	parents, deleted, base := s.parentsIn(block), s.leaf.Deletes.Block(block), firstDoc(block)
	parent := nextBit(parents[:], 0)
	for i, doc := range children.docs[:children.n] {
		row := doc - base
		if row > parent {
			s.close(base + parent)
			parent = nextBit(parents[:], row)
		}
		if row != parent && !deleted.Has(row) {
			s.open.add(s.mode, children.scores[i])
		}
	}
	if parent != LastDoc {
		s.close(base + parent)
	}
}

// close gives a parent the score of the open family, if that has any matches.
func (s *nestedScorer) close(parent uint32) {
	if s.open.count > 0 {
		s.found.docs, s.found.scores = append(s.found.docs, parent), append(s.found.scores, s.open.total(s.mode))
		s.open = relatedScores{}
	}
}

func (s *nestedScorer) next(from int) int {
	blocks := s.leaf.Segment.BlockCount()
	if from >= blocks {
		return noBlock
	}
	s.load(from)
	for len(s.found.docs) == 0 {
		block := s.joined + 1
		if s.open.count == 0 && block < blocks {
			block = s.children.next(block)
		}
		if block >= blocks {
			return noBlock
		}
		s.load(block)
		s.first = from
	}
	return s.joined
}

func (s *nestedScorer) bound(block int) float32 { return s.load(block).bound(block) }

func (s *nestedScorer) collect(block int, floor float32, out *scoredDocs) {
	s.load(block).collect(block, floor, out)
}

func (s *nestedScorer) probe(block int, docs []uint32, scores []float32) {
	s.load(block).probe(block, docs, scores)
}

// Descendants matches the documents nested in one of a Reader, with the score 1.
// Siblings matches the documents on that one's level, and may be nil if it is a root.
type Descendants struct {
	Of       uint32
	Siblings Query
}

func (q Descendants) String() string { return fmt.Sprintf("descendants(%d)", q.Of) }

func (q Descendants) bind(b *binder, boost float32) plan {
	first, _ := b.reader.ChildrenOf(q.Of)
	if q.Siblings == nil {
		return DocRange{first, q.Of}.bind(b, boost)
	}
	if before := b.bindFilter(Bool{Filter: []Query{DocRange{first, q.Of}, q.Siblings}}); before != nil {
		memory := getScratch()
		leaf := memory.open(b.reader, b.reader.LeafOf(q.Of))
		for block, siblings := range blocksOf(before.matcher(leaf)) {
			if docs := siblings.AppendDocs(nil, leaf.Base+firstDoc(block)); len(docs) > 0 {
				first = docs[len(docs)-1] + 1
			}
		}
		memory.release()
	}
	return DocRange{first, q.Of}.bind(b, boost)
}
