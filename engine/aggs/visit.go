package aggs

import (
	"cmp"
	"slices"
)

// Visit hands all the documents of a bucket to a function, in order and at once.
// It is for work whose states cannot be merged, which workers therefore cannot
// share. Its Partial has Opaque.
type Visit struct {
	Scores bool
	// Do may reserve memory, which is given back when it returns.
	Do func(docs []Visited, reserve func(bytes int) error) ([]byte, error)
}

// Visited is a document of the reader.
type Visited struct {
	Doc   uint32
	Score float32
}

type visitor struct {
	fold[[]Visited]
	plan   *Visit
	scorer scorer
}

func (p *Visit) bind(s scope) factory {
	return func() aggregator {
		v := &visitor{plan: p, scorer: scorer{scope: s}}
		v.run, v.add = s.Run, v.note
		v.merge = func(into, from *[]Visited) error { return push(s.Run, into, *from...) }
		return v
	}
}

func (v *visitor) note(b *docBatch, docs [][]Visited) error {
	var scores []float32
	if v.plan.Scores {
		scores = v.scorer.score(b)
	}
	for i, row := range b.listRows() {
		visited := Visited{Doc: b.leaf.Base + b.doc(row)}
		if scores != nil {
			visited.Score = scores[i]
		}
		if err := push(v.run, &docs[b.ownerOf(i)], visited); err != nil {
			return err
		}
	}
	return nil
}

func (v *visitor) absorb(peer aggregator, owners []bucketID) error {
	return v.absorbStates(peer.(*visitor).states, owners)
}

func (v *visitor) partial(owner bucketID) (p Partial, err error) {
	var docs []Visited
	if owner == noBucket {
		return p, nil
	} else if int(owner) < len(v.states) {
		docs = v.states[owner]
	}
	slices.SortFunc(docs, func(a, b Visited) int { return cmp.Compare(a.Doc, b.Doc) })
	reserved := 0
	p.Opaque, err = v.plan.Do(docs, func(bytes int) error {
		err := v.run.reserve(bytes)
		if err == nil {
			reserved += bytes
		}
		return err
	})
	v.run.release(int64(reserved))
	return p, cmp.Or(err, v.run.reserve(len(p.Opaque)))
}
