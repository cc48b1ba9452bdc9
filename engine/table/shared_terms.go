package table

import (
	"sync"

	"github.com/cespare/xxhash/v2"
)

// sharedTerms is the lasting dictionary in which the terms of all shards meet. Any number of
// goroutines may add to it, as each term goes to one of many parts by its hash. It is read only
// after they all have.
type sharedTerms struct {
	run   *Run
	parts [partitions]struct {
		mu     sync.Mutex
		terms  *interned // nil until it is needed
		worker *worker   // pays for it
	}
}

// add puts the handle of each term in out. It takes each part's lock once, as a lock would keep the
// processor from looking up several terms at a time. byPart is for it to work in.
func (d *sharedTerms) add(terms []string, out []int64, byPart *[partitions][]int32) {
	for i, term := range terms {
		at := xxhash.Sum64String(term) % partitions
		byPart[at] = append(byPart[at], int32(i))
	}
	for at, chosen := range byPart {
		if len(chosen) > 0 {
			d.addToPart(at, terms, chosen, out)
			byPart[at] = chosen[:0]
		}
	}
}

func (d *sharedTerms) addToPart(at int, terms []string, chosen []int32, out []int64) {
	part := &d.parts[at]
	part.mu.Lock()
	defer part.mu.Unlock()
	if part.terms == nil {
		part.terms, part.worker = newInterned(), d.run.newWorker()
	}
	for _, i := range chosen {
		out[i] = part.terms.add(part.worker, terms[i])*partitions + int64(at)
	}
}

func (d *sharedTerms) appendTerms(dst []string, handles []int64) []string {
	for _, handle := range handles {
		dst = append(dst, d.parts[handle%partitions].terms.terms[handle/partitions])
	}
	return dst
}

func (d *sharedTerms) size() (size int) {
	for i := range d.parts {
		if terms := d.parts[i].terms; terms != nil {
			size = max(size, terms.size()*partitions)
		}
	}
	return size
}

func (d *sharedTerms) close() {
	for i := range d.parts {
		if w := d.parts[i].worker; w != nil {
			w.close()
		}
	}
}
