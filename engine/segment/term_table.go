package segment

import "math"

// termTable has a field's terms as sources write them. A term takes one load to find here, and
// about twenty steps in its front-coded dictionary.
//
//	table = entry{terms} padding long*
//	entry = length:u8 text padding                 all of one size, which is at most slotSize
//	      | tooLong:u8 start:u32 length:u16 padding    of a long text, in the table
type termTable struct {
	data      []byte
	entrySize int
}

const shortestEntry = 1 + 4 + 2

// print copies entries. The loop is short, so that many of its loads are under way at once.
func (t *termTable) print(slots []textSlot, ordinals []int64) {
	data, size := t.data, t.entrySize
	for i, ordinal := range ordinals {
		at := int(ordinal) * size
		entry, slot := (*[slotSize]byte)(data[at:at+slotSize]), &slots[i]
		*(*[shortCopy]byte)(slot[:]) = [shortCopy]byte(entry[:])
		if size > shortCopy {
			*(*[shortCopy]byte)(slot[shortCopy:]) = [shortCopy]byte(entry[shortCopy:])
		}
	}
}

func (t *termTable) long(entry *textSlot) []byte {
	return t.data[le.Uint32(entry[1:]):][:le.Uint16(entry[5:])]
}

// tablePlan is the size of a termTable.
type tablePlan struct {
	entrySize int
	bytes     int64
}

func (p tablePlan) fits() bool { return p.bytes < math.MaxInt32 }

func (f termForm) each(terms *Terms, visit func(text []byte)) {
	var text []byte
	for it := terms.Iterator(); it.Next(); {
		text = f.append(text[:0], it.Term())
		visit(text)
	}
}

// planTable chooses the size of an entry. Long texts are slower to read, so they count as larger than they are.
func planTable(terms *Terms, form termForm) (best tablePlan) {
	const penalty = 32
	var count, bytes [slotSize + 1]int64 // by length
	form.each(terms, func(text []byte) {
		count[min(len(text), slotSize)]++
		bytes[min(len(text), slotSize)] += int64(len(text))
	})
	var longCount, longBytes, least int64
	for size := slotSize; size >= shortestEntry; size-- {
		longCount, longBytes = longCount+count[size], longBytes+bytes[size]
		plan := tablePlan{entrySize: size, bytes: int64(size)*int64(terms.Len()) + slotSize + longBytes}
		if cost := plan.bytes + penalty*longCount; size == slotSize || cost < least {
			best, least = plan, cost
		}
	}
	return best
}

func (w *Writer) writeTable(terms *Terms, form termForm, plan tablePlan) extent {
	at := extent{Offset: w.out.offset(), Length: uint64(plan.bytes)}
	var entry textSlot
	next := plan.entrySize*terms.Len() + slotSize
	form.each(terms, func(text []byte) {
		entry = textSlot{byte(len(text))}
		if len(text) < plan.entrySize {
			copy(entry[1:], text)
		} else {
			le.AppendUint16(le.AppendUint32(append(entry[:0], tooLong), uint32(next)), uint16(len(text)))
			next += len(text)
		}
		w.out.write(entry[:plan.entrySize])
	})
	w.out.write(make([]byte, slotSize))
	form.each(terms, func(text []byte) {
		if len(text) >= plan.entrySize {
			w.out.write(text)
		}
	})
	return at
}
