package aggs

// fold is an aggregator with a state for each owner, whose zero value is empty.
type fold[S any] struct {
	run    *Run
	states []S
	add    func(b *docBatch, states []S) error
	merge  func(into, from *S) error
	export func(s *S) (Partial, error)
}

func (f *fold[S]) collect(b *docBatch) error {
	if err := grow(f.run, &f.states, b.ownerCount); err != nil {
		return err
	}
	return f.add(b, f.states)
}

func (f *fold[S]) absorb(peer aggregator, owners []bucketID) error {
	return f.absorbStates(peer.(*fold[S]).states, owners)
}

func (f *fold[S]) absorbStates(states []S, owners []bucketID) error {
	for i := range states {
		if err := grow(f.run, &f.states, int(owners[i])+1); err != nil {
			return err
		}
		if err := f.merge(&f.states[owners[i]], &states[i]); err != nil {
			return err
		}
	}
	return nil
}

func (f *fold[S]) partial(owner bucketID) (Partial, error) {
	if owner == noBucket || int(owner) >= len(f.states) {
		return Partial{}, nil
	}
	return f.export(&f.states[owner])
}

// always makes a merge of a method that cannot fail.
func always[S any](merge func(into, from *S)) func(into, from *S) error {
	return func(into, from *S) error {
		merge(into, from)
		return nil
	}
}

// ValueError reports a value that an aggregation cannot take.
type ValueError string

func (e ValueError) Error() string { return string(e) }

// addValues reads a batch's values, and adds each run of them to its owner's state.
func addValues[S any](source *sourceReader, b *docBatch, states []S, add func(state *S, values []int64) error) error {
	list, err := source.read(b)
	values, owners := list.Values, b.ownersOf(list)
	if err != nil || len(values) == 0 {
		return err
	} else if owners == nil {
		return add(&states[b.owner], values)
	}
	for first, end := 0, 1; first < len(values) && err == nil; first, end = end, end+1 {
		for end < len(values) && owners[end] == owners[first] {
			end++
		}
		err = add(&states[owners[first]], values[first:end])
	}
	return err
}
