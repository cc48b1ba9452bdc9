package table

import "github.com/taut-search/taut/engine/group"

// keyLayout says how the aggregators of one shard number a key. With the zero value, they hash it.
type keyLayout struct {
	terms lasting // the dictionary of all its values, if that is known
	width int     // if the table is dense; the last key stands for null
}

// layOut chooses dense tables for the keys whose values are known to be few. Every worker clears and
// scans all their groups, so those must not far outnumber the rows.
func (s *groupStage) layOut(stored func(c *Column) *storedTerms, rows int) []keyLayout {
	const leastDense, mostDense, narrow = 1 << 12, 1 << 21, 8
	limit := min(max(rowsPerTerm*rows, leastDense), mostDense/max(1, len(s.states)))
	layouts, groups := make([]keyLayout, len(s.keys)), 1
	for i, key := range s.keys {
		l := &layouts[i]
		if terms := stored(key.from); terms != nil {
			l.terms, l.width = terms, terms.size()+1
		} else if key.column.typ.Kind == Bool {
			l.width = 3
		}
		// After a hashed key, one narrow table wastes little, however many owners it has.
		afterHashed := i > 0 && layouts[i-1].width == 0
		if groups*l.width > limit && (!afterHashed || l.width > narrow) {
			l.width = 0
		}
		groups = min(groups*l.width, limit+1)
		if l.width == 0 {
			groups = limit + 1
		}
	}
	return layouts
}

// keyTable numbers the combinations of the keys up to one. Its owners are the groups of the table
// before. In a hashed table, a null has the complement of its owner.
type keyTable struct {
	group.Table[int64]
	terms      lasting     // as in its layout
	translator *translator // nil unless the key is other terms

	translated, keys []int64
	owners           []group.ID
}

func (w *worker) newKeyTable(kind Kind, layout keyLayout) *keyTable {
	t := &keyTable{Table: group.Table[int64]{Width: layout.width, Reserve: w.tryReserve}, terms: layout.terms}
	if kind == Bytes && layout.terms == nil {
		t.translator = &translator{into: newInterned()}
	}
	return t
}

// encode returns what the table knows each row's group by. Nil owners are all 0.
func (t *keyTable) encode(w *worker, owners []group.ID, v *Vector, rows int) ([]group.ID, []int64) {
	values := v.Values
	if t.translator != nil {
		values = sized(w, &t.translated, len(values))
		t.translator.translate(w, v, values)
	}
	if v.OneEach() {
		return owners, values
	}
	keys := sized(w, &t.keys, rows)
	for row := range keys {
		keys[row] = int64(t.Width - 1)
		if v.count(row) > 0 {
			keys[row] = values[v.Starts[row]]
		}
	}
	if t.Width > 0 {
		return owners, keys
	}
	marked := sized(w, &t.owners, rows)
	clear(marked[copy(marked, owners):])
	for row := range marked {
		marked[row] ^= group.ID(v.count(row) - 1)
	}
	return marked, keys
}

// decode makes out the key of each group, and replaces the group by its owner.
func (t *keyTable) decode(ids []group.ID, out *Builder) {
	keys, hasNulls := out.oneEach(len(ids)), false
	for i, id := range ids {
		ids[i], keys[i] = t.Entry(id)
		hasNulls = hasNulls || t.isNull(ids[i], keys[i])
	}
	if hasNulls {
		out.reset()
		for i, key := range keys { // The Builder writes to the same memory, but never ahead.
			if !t.isNull(ids[i], key) {
				out.AddNumber(key)
			}
			out.EndRow()
			ids[i] = max(ids[i], ^ids[i])
		}
	}
	if t.translator != nil {
		out.terms = t.translator.into
	} else if t.terms != nil {
		out.terms = t.terms
	}
}

func (t *keyTable) isNull(owner group.ID, key int64) bool {
	return owner < 0 || t.Width > 0 && key == int64(t.Width-1)
}
