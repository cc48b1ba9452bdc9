package table

import (
	"slices"
	"strings"
	"unsafe"
)

// dictionary says which terms handles stand for. The strings are ordinary ones, and stay valid.
type dictionary interface {
	appendTerms(dst []string, handles []int64) []string
}

// lasting is a dictionary that outlives the batch, and has each term once. What has been worked
// out for one of its handles holds for later batches too.
type lasting interface {
	dictionary
	// size returns a number that all handles so far are below.
	size() int
}

// stringOf and bytesOf convert without copying. The bytes must not change while the string is in use.
func stringOf(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
func bytesOf(s string) []byte  { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// arena makes strings, many of which share one allocation.
type arena struct{ chunk strings.Builder }

func (a *arena) copyOf(term string) string {
	const largestChunk = 16 << 10
	if a.chunk.Cap()-a.chunk.Len() < len(term) {
		size := min(2*a.chunk.Cap(), largestChunk)
		a.chunk.Reset()
		a.chunk.Grow(max(size, len(term)))
	}
	a.chunk.WriteString(term)
	return a.chunk.String()[a.chunk.Len()-len(term):]
}

// termList is a dictionary in which each term that is added gets the next handle.
type termList struct {
	terms    []string
	arena    arena
	bytes    int // of the terms
	reserved int // the most that they have been
}

func (l *termList) reset() {
	clear(l.terms)
	l.terms, l.bytes = l.terms[:0], 0
}

func (l *termList) add(w *worker, term string, copied bool) int64 {
	l.bytes += len(term)
	if l.bytes > l.reserved {
		w.reserve(l.bytes - l.reserved)
		l.reserved = l.bytes
	}
	if copied {
		term = l.arena.copyOf(term)
	}
	spare(w, &l.terms, 1)
	l.terms = append(l.terms, term)
	return int64(len(l.terms) - 1)
}

func (l *termList) appendTerms(dst []string, handles []int64) []string {
	for _, handle := range handles {
		dst = append(dst, l.terms[handle])
	}
	return dst
}

// interned is a lasting dictionary that grows as terms are met.
type interned struct {
	termList
	handles map[string]int32
}

// mapEntryBytes is what a term takes in a Go map, at the worst moment of its growth.
const mapEntryBytes = 64

func newInterned() *interned { return &interned{handles: map[string]int32{}} }

func (d *interned) size() int { return len(d.terms) }

// footprint returns about how many bytes the dictionary has reserved.
func (d *interned) footprint() int { return d.reserved + mapEntryBytes*len(d.terms) }

func (d *interned) add(w *worker, term string) int64 {
	if handle, found := d.handles[term]; found {
		return int64(handle)
	}
	w.reserve(mapEntryBytes)
	handle := d.termList.add(w, term, true)
	d.handles[d.terms[handle]] = int32(handle)
	return handle
}

// handleCache remembers a number for each handle of a lasting dictionary.
type handleCache struct {
	of      lasting
	seen    int     // how many handles of it have been asked about
	numbers []int32 // by handle, plus one
	missing []int64
	unknown []int32 // the positions of their values
}

// covers reports whether the cache is to be used for the values of a Vector. It is not until there
// have been enough of them to pay for its room. A new dictionary empties it.
func (c *handleCache) covers(w *worker, v *Vector) bool {
	const handlesPerValue = 32 // that are cleared in the time of looking one term up
	terms, lasts := v.terms.(lasting)
	if !lasts {
		return false
	}
	if terms != c.of {
		c.forget()
		c.of, c.seen = terms, 0
	}
	c.seen += len(v.Values)
	if c.seen*handlesPerValue < terms.size() {
		return false
	}
	grow(w, &c.numbers, terms.size())
	return true
}

func (c *handleCache) forget() {
	clear(c.numbers)
	c.numbers = c.numbers[:0]
}

// lookUp puts the number of each handle in out. First it passes those that have none yet to learn,
// each once, which must Set them.
func (c *handleCache) lookUp(handles []int64, out []int32, learn func(missing []int64)) {
	const asked = -1
	numbers, out := c.numbers, out[:len(handles)]
	c.missing, c.unknown = c.missing[:0], slices.Grow(c.unknown[:0], len(handles))
	if readNumbers(numbers, handles, out) {
		return
	}
	unknown := c.unknown[:listNegative(out, c.unknown[:len(handles)])]
	for _, i := range unknown {
		if handle := handles[i]; numbers[handle] != asked {
			numbers[handle] = asked
			c.missing = append(c.missing, handle)
		}
	}
	learn(c.missing)
	for _, i := range unknown {
		out[i] = numbers[handles[i]] - 1
	}
}

// readNumbers reports whether all the handles have a number. It is a function of its own, to have the registers.
//
//go:noinline
func readNumbers(numbers []int32, handles []int64, out []int32) bool {
	var signs int32
	out = out[:len(handles)]
	for i, handle := range handles {
		number := numbers[handle] - 1
		out[i] = number
		signs |= number
	}
	return signs >= 0
}

// listNegative lists the positions of negative numbers, and returns how many those are.
//
//go:noinline
func listNegative(numbers, positions []int32) (count int) {
	for i, number := range numbers {
		positions[count] = int32(i)
		count += int(uint32(number) >> 31)
	}
	return count
}

func (c *handleCache) set(handle int64, number int) { c.numbers[handle] = int32(number) + 1 }

// translator turns the handles of any dictionaries into those of one.
type translator struct {
	into      *interned
	forgetful bool // the new handles do not outlive a batch
	cache     handleCache
	spelled   []string
	numbers   []int32
}

// translate puts the new handle of each of a Vector's values in out.
func (t *translator) translate(w *worker, v *Vector, out []int64) {
	t.translateBy(w, v, out, func(terms []string, handles []int64) {
		for i, term := range terms {
			handles[i] = t.into.add(w, term)
		}
	})
}

// translateBy is translate into any dictionary, whose function gives the handles of some terms.
func (t *translator) translateBy(w *worker, v *Vector, out []int64, add func(terms []string, handles []int64)) {
	if t.forgetful || !t.cache.covers(w, v) {
		t.spelled = v.AppendTerms(t.spelled[:0])
		add(t.spelled, out)
		return
	}
	t.cache.lookUp(v.Values, sized(w, &t.numbers, len(v.Values)), func(missing []int64) {
		t.spelled = v.terms.appendTerms(t.spelled[:0], missing)
		add(t.spelled, out)
		for i, handle := range missing {
			t.cache.set(handle, int(out[i]))
		}
	})
	for i, handle := range t.numbers {
		out[i] = int64(handle)
	}
}
