package search

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/taut-search/taut/engine/memory"
	"github.com/taut-search/taut/engine/values"
)

// Joined matches the documents of To that share a term of a field with at least one, at least
// MinMatches and at most MaxMatches live documents of From. The field must have
// ordinals, and one term a document.
type Joined struct {
	From, To               Query
	Field                  string
	Mode                   ScoreMode
	MinMatches, MaxMatches int
	// Ordinals, if not nil, numbers the field's terms across the reader. It reserves what that takes.
	Ordinals func(reserve func(bytes int) error) (Numbering, error)
}

// Numbering gives the terms of a field numbers that hold in all leaves.
type Numbering interface {
	// Len is above every number so far.
	Len() int
	// Convert turns a leaf's ordinals into numbers, in place.
	Convert(leaf int, ordinals []int64)
}

func (q Joined) String() string { return fmt.Sprintf("join(%s on %s)", q.From, q.Field) }

func (q Joined) bind(b *binder, boost float32) plan {
	if !b.scoring {
		q.Mode, boost = ScoreNone, 0
	}
	var key filterKey
	caches := b.usesCache(eagerUses) && b.global == nil
	if caches {
		key, caches = keyOfJoin(q, boost)
	}
	if caches {
		if found, ok := b.cache.get(b.reader, key).(*joinedPlan); ok {
			return found.orNil()
		}
		caches = b.admits(key, eagerUses)
	}
	j := &join{Joined: q, binder: b.forRelatives(), boost: boost}
	if b.memory != nil {
		j.account.Pool, j.account.Label = b.memory.Pool, "join"
	}
	defer j.account.ReleaseAll()
	found, err := j.run()
	if err != nil {
		b.control.fail(err)
		return nil
	}
	if caches && !b.control.stopped() && b.cache.fits(found.bytes) {
		b.cache.put(b.reader, key, found, found.bytes)
	}
	return found.orNil()
}

// joinedPlan holds nothing of the request that made it.
type joinedPlan struct {
	plan        // nil if nothing matches
	description string
	bytes       int
}

func (p *joinedPlan) orNil() plan {
	if p.plan == nil || p.cost() == 0 {
		return nil
	}
	return p
}

func (p *joinedPlan) explain(_ *openLeaf, _ uint32, score float32) *Explanation {
	return explained(score, p.description)
}

// join is a Joined query while it runs.
type join struct {
	Joined
	*binder
	boost     float32
	account   memory.Account
	numbering Numbering
	counts    []int32   // of the matches of From, by the number of their term
	scores    []float64 // likewise; nil for ScoreNone

	rows []uint16
	list values.List
}

func (j *join) run() (*joinedPlan, error) {
	found := &joinedPlan{description: fmt.Sprintf("Score based on %s, using score mode %s", j.Joined, j.Mode)}
	from := j.bindScoredIf(j.Mode != ScoreNone, j.From, 1)
	if from == nil || j.recorded != nil {
		return found, nil
	}
	// Spelling one term costs about as much as reading the ordinals of so many documents.
	const docsPerTerm = 256
	spelled := &spelledTerms{reader: j.reader, field: j.Field, numbers: map[string]int64{}}
	j.numbering = spelled
	few := j.Ordinals == nil || from.cost() < j.reader.docs/docsPerTerm
	if !few {
		var err error
		if j.numbering, err = j.Ordinals(j.account.Reserve); err != nil {
			return nil, err
		}
	}
	j.eachLeaf(func(leaf *openLeaf) { j.gather(from, leaf) })
	to := j.To
	if few {
		to = Bool{Filter: []Query{to, TermSet{Field: j.Field, Terms: spelled.all}}}
	}
	j.cache = nil // these terms will not come again
	if candidates := j.bindFilter(to); candidates != nil && !j.control.stopped() {
		found.plan, found.bytes = j.match(candidates)
	}
	return found, nil
}

// numbersOf reads the numbers of the terms in j.rows of a block into j.list.
func (j *join) numbersOf(terms *values.Reader, leaf *openLeaf, block int) []int64 {
	_ = terms.Read(leaf.Leaf, block, j.rows, &j.list) // a column cannot fail
	j.numbering.Convert(leaf.index, j.list.Values)
	return j.list.Values
}

// gather counts and scores a leaf's matches of From.
func (j *join) gather(from plan, leaf *openLeaf) {
	terms := values.Column(j.Field, values.Terms).NewReader(values.Options{})
	for block, scores := range j.eachScoredBlock(from, leaf, j.Mode != ScoreNone, &j.rows) {
		numbers := j.numbersOf(terms, leaf, block)
		if err := j.grow(); err != nil {
			j.control.fail(err)
			return
		}
		for at, number := range numbers {
			if scores != nil {
				family := relatedScores{count: int(j.counts[number]), score: j.scores[number]}
				family.add(j.Mode, scores[j.list.Owner(at)])
				j.scores[number] = family.score
			}
			j.counts[number]++
		}
	}
}

// grow makes room for every number so far.
func (j *join) grow() error {
	const perCount, perScore = 4, 8
	more, scored := j.numbering.Len()-len(j.counts), j.Mode != ScoreNone
	if err := j.account.Reserve(more * (perCount + perScore*oneIf(scored))); err != nil {
		return err
	}
	j.counts = append(j.counts, make([]int32, more)...)
	if scored {
		j.scores = append(j.scores, make([]float64, more)...)
	}
	return nil
}

// match returns the plan of the candidates whose terms were gathered often enough, and its size.
func (j *join) match(candidates filter) (_ plan, size int) {
	sets, scored := make(leafSets, len(j.reader.Leaves)), newPrecomputedPlan(j.reader, nil)
	least, terms := max(j.MinMatches, 1), values.Column(j.Field, values.Terms).NewReader(values.Options{})
	j.eachLeaf(func(leaf *openLeaf) {
		sets[leaf.index] = make([]Bits, leaf.Segment.BlockCount())
		for block := range j.eachScoredBlock(constant(j.To, candidates, 0), leaf, false, &j.rows) {
			set := &sets[leaf.index][block]
			for at, number := range j.numbersOf(terms, leaf, block) {
				if int(number) >= len(j.counts) {
					continue
				}
				count, row := int(j.counts[number]), uint32(j.rows[j.list.Owner(at)])
				matches := count >= least && count <= j.MaxMatches
				set[row/64] |= uint64(oneIf(matches)) << (row % 64)
				if j.scores != nil && matches {
					family := relatedScores{count: count, score: j.scores[number]}
					scored.add(leaf.index, firstDoc(block)+row, j.boost*family.total(j.Mode))
				}
			}
		}
	})
	if j.Mode == ScoreNone {
		return constant(sets, countedFilter{sets, sets.cost()}, j.boost), j.reader.docs / 8
	}
	const perMatch = 16 // a document and a score, in slices that have doubled
	return scored, perMatch * scored.total
}

// countedFilter is a filter whose cost has been worked out.
type countedFilter struct {
	filter
	docs int
}

func (f countedFilter) cost() int { return f.docs }

// spelledTerms is the Numbering that counts terms as they come. It needs no table of all of them.
type spelledTerms struct {
	reader  *Reader
	field   string
	numbers map[string]int64
	all     [][]byte
}

func (s *spelledTerms) Len() int { return len(s.all) }

func (s *spelledTerms) Convert(leaf int, ordinals []int64) {
	if len(ordinals) == 0 {
		return
	}
	it := s.reader.Leaves[leaf].Segment.Field(s.field).Terms().Iterator()
	for i, ordinal := range ordinals {
		it.SeekOrdinal(int(ordinal))
		number, known := s.numbers[string(it.Term())]
		if !known {
			number = int64(len(s.all))
			s.numbers[string(it.Term())], s.all = number, append(s.all, bytes.Clone(it.Term()))
		}
		ordinals[i] = number
	}
}

// SharingTerm returns the query for the documents that have the same term in a field
// as one document of a reader. The field must have ordinals.
func SharingTerm(r *Reader, field string, doc uint32) Query {
	leaf := r.LeafWith(doc)
	cursor := values.Column(field, values.Terms).NewCursor(leaf)
	ordinals := cursor.Values(doc - leaf.Base)
	if len(ordinals) == 0 {
		return None{}
	}
	return Term{Field: field, Term: slices.Clone(cursor.Term(ordinals[0]))}
}
