package aggs

// This file is the grouper's path for blocks in which a document may have no
// value, or several.

// dropRepeats makes a document count once in a bucket. Its keys ascend.
func (g *grouper) dropRepeats() {
	keys, rowOf := g.values.Values, g.values.Owners
	n := min(1, len(keys))
	for i := n; i < len(keys); i++ {
		keys[n], rowOf[n] = keys[i], rowOf[i]
		if (keys[n]^keys[n-1])|int64(rowOf[n]^rowOf[n-1]) != 0 {
			n++
		}
	}
	g.values.Values, g.values.Owners = keys[:n], rowOf[:n]
}

// layer is rows of a batch, each with one key.
type layer struct {
	rows   []uint16
	owners []bucketID
	keys   []int64
}

func (l *layer) reset() { l.rows, l.owners, l.keys = l.rows[:0], l.owners[:0], l.keys[:0] }

// push adds the i-th of a batch's rows, which must have been listed.
func (l *layer) push(b *batch, i int, key int64) {
	l.rows, l.owners, l.keys = append(l.rows, b.rows[i]), append(l.owners, b.ownerOf(i)), append(l.keys, key)
}

// collectRagged takes rows in layers: every row's first key, then the second
// of those that have one, and so on. So a batch never holds a row twice.
func (g *grouper) collectRagged(b *batch) error {
	keys, rowOf := g.values.Values, g.values.Owners
	if len(g.children) == 0 && b.owners == nil {
		return g.add(b, nil, nil, keys) // only counts are needed
	}
	pending := g.pending[:0] // for each unfinished row, its next key
	for i := range int32(len(keys)) {
		if i == 0 || rowOf[i] != rowOf[i-1] {
			pending = append(pending, i)
		}
	}
	for g.pending = pending; len(pending) > 0; {
		g.layer.reset()
		unfinished := pending[:0]
		for _, i := range pending {
			g.layer.push(b, int(rowOf[i]), keys[i])
			if int(i+1) < len(keys) && rowOf[i+1] == rowOf[i] {
				unfinished = append(unfinished, i+1)
			}
		}
		if err := g.add(b, g.layer.rows, g.layer.owners, g.layer.keys); err != nil {
			return err
		}
		pending = unfinished
	}
	return nil
}

func (g *grouper) collectAbsent(b *batch) error {
	b.listRows()
	g.layer.reset()
	eachAbsent(g.values.Owners, b.count, func(i int) { g.layer.push(b, i, *g.missingKey) })
	return g.add(b, g.layer.rows, g.layer.owners, g.layer.keys)
}
