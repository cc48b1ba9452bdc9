package table

import (
	"cmp"
	"strings"
)

// keyView has the one value that counts for a sortKey in each of some rows.
type keyView struct {
	*sortKey
	numbers []int64 // or ordinals, if stored is not nil
	terms   []string
	nulls   []bool // empty if there are none
	stored  *storedTerms
	asTerms bool

	cells Builder
}

// read makes the view that of chosen rows of a Vector.
func (k *keyView) read(w *worker, key *sortKey, v *Vector, rows []int32) {
	k.sortKey, k.cells.worker = key, w
	k.stored, _ = v.terms.(*storedTerms)
	k.asTerms = key.column.typ.Kind == Bytes && k.stored == nil
	cells := k.cells.take(v, rows)
	k.numbers, k.terms, k.nulls = cells.Values, k.terms[:0], k.nulls[:0]
	if k.asTerms {
		spare(w, &k.terms, len(cells.Values))
		k.terms = cells.AppendTerms(k.terms)
	}
	if cells.OneEach() {
		return
	}
	sized(w, &k.nulls, len(rows))
	for row := range rows {
		k.nulls[row] = cells.count(row) == 0
	}
	if k.asTerms {
		k.terms = firstOfEach(w, k.terms, cells, key.descending)
	} else {
		k.numbers = firstOfEach(w, k.numbers, cells, key.descending)
		k.cells.Values = k.numbers
	}
}

// firstOfEach replaces the values of cells by the least or the greatest of each, in place. A null gets any.
func firstOfEach[T cmp.Ordered](w *worker, values []T, cells *Vector, greatest bool) []T {
	rows, filled := len(cells.Starts)-1, 0
	for row := range rows {
		first, end := cells.Span(row)
		if first == end {
			continue
		}
		best := values[first]
		for _, value := range values[first+1 : end] {
			if (value > best) == greatest {
				best = value
			}
		}
		values[filled] = best
		filled++
	}
	values = values[:filled]
	spare(w, &values, rows-filled)
	values = values[:rows]
	for row := rows - 1; row >= 0; row-- {
		if cells.count(row) > 0 {
			filled--
			values[row] = values[filled]
		}
	}
	return values
}

func (k *keyView) isNull(i int32) bool { return len(k.nulls) > 0 && k.nulls[i] }

// compareNulls orders two cells of which at least one is null.
func (k *sortKey) compareNulls(a, b bool) int {
	if k.nullsFirst {
		a, b = b, a
	}
	return int(oneIf(a) - oneIf(b))
}

// compare orders two of the view's rows.
func (k *keyView) compare(a, b int32) int {
	if k.isNull(a) || k.isNull(b) {
		return k.compareNulls(k.nulls[a], k.nulls[b])
	}
	if k.descending {
		a, b = b, a
	}
	if k.asTerms {
		return strings.Compare(k.terms[a], k.terms[b])
	}
	return cmp.Compare(k.numbers[a], k.numbers[b])
}

func (k *keyView) boundAt(i int32) boundKey {
	switch {
	case k.isNull(i):
		return boundKey{Null: true}
	case k.asTerms:
		return boundKey{Value: TermValue(k.terms[i])}
	case k.stored != nil:
		return boundKey{Value: TermValue(k.stored.appendTerms(nil, k.numbers[i:i+1])[0])}
	}
	return boundKey{Value: Value{Number: k.numbers[i]}}
}

// compareWith orders each of the view's rows against a bound.
func (k *keyView) compareWith(bound boundKey, orders []int8) {
	sign := int8(1 - 2*oneIf(k.descending))
	switch {
	case bound.Null:
		for i := range orders {
			orders[i] = int8(k.compareNulls(false, true))
		}
	case k.asTerms:
		for i := range orders {
			orders[i] = sign * int8(strings.Compare(k.terms[i], bound.Term))
		}
	default:
		// If the dictionary lacks the bound, that lies between two ordinals.
		below, above := bound.Number, bound.Number
		if k.stored != nil {
			rank, exact := k.stored.rank(bound.Term)
			below, above = rank, rank-oneIf(!exact)
		}
		for i, n := range k.numbers[:len(orders)] {
			orders[i] = sign * int8(oneIf(n > above)-oneIf(n < below))
		}
	}
	for i, null := range k.nulls {
		if null {
			orders[i] = int8(k.compareNulls(true, bound.Null))
		}
	}
}
