package table

import (
	"runtime"
	"sort"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/taut-search/taut/engine/group"
	"github.com/taut-search/taut/engine/memory"
)

// storedTerms is the lasting dictionary of a field, in one leaf or in all. Its handles are
// ordinals, so they compare as their terms do. It is safe for concurrent use, while its shard is open.
//
// On disk a term is spelled out from those before it in its run. Once many have been asked for, it
// pays to keep each run that is touched.
type storedTerms struct {
	ordinals *group.Ordinals
	hashes   func() []uint64 // by ordinal; nil for a single leaf
	kept     *keptRuns
	asked    atomic.Int64
	runs     func() []atomic.Pointer[termRun]
}

const runTerms = 32

type termRun [runTerms]string

// keptRuns bounds the runs that the dictionaries of one shard keep.
type keptRuns struct {
	account memory.Account
	limit   int64
	wanted  atomic.Int64
}

func (k *keptRuns) admits(bytes int) bool {
	return k.wanted.Add(int64(bytes)) <= k.limit && k.account.Reserve(bytes) == nil
}

func newStoredTerms(ordinals *group.Ordinals, kept *keptRuns) *storedTerms {
	return &storedTerms{ordinals: ordinals, kept: kept, runs: sync.OnceValue(func() []atomic.Pointer[termRun] {
		count := ordinals.Len()/runTerms + 1
		if !kept.admits(memory.SizeOf[uintptr](count)) {
			return nil
		}
		return make([]atomic.Pointer[termRun], count)
	})}
}

func (d *storedTerms) size() int { return d.ordinals.Len() }

func (d *storedTerms) appendTerms(dst []string, handles []int64) []string {
	var runs []atomic.Pointer[termRun]
	if int(d.asked.Add(int64(len(handles))))*runTerms > d.size() {
		runs = d.runs()
	}
	var copies arena
	speller, keeping := d.ordinals.Speller(), runs != nil
	for _, ordinal := range handles {
		var run *termRun
		if runs != nil {
			run = runs[ordinal/runTerms].Load()
		}
		if run == nil && keeping {
			run, keeping = d.keepRun(&runs[ordinal/runTerms], ordinal-ordinal%runTerms, speller, &copies)
		}
		if run != nil {
			dst = append(dst, run[ordinal%runTerms])
		} else {
			dst = append(dst, copies.copyOf(stringOf(speller.Term(ordinal))))
		}
	}
	prefetch(dst[len(dst)-len(handles):])
	return dst
}

// prefetch loads some terms together, so that their misses of the cache overlap.
func prefetch(terms []string) {
	var touched byte
	for _, term := range terms {
		if term != "" {
			touched += term[len(term)/2]
		}
	}
	runtime.KeepAlive(touched)
}

// keepRun spells out the terms from an ordinal on, and reports whether there was room to keep them.
func (d *storedTerms) keepRun(at *atomic.Pointer[termRun], first int64, speller *group.Speller, copies *arena) (*termRun, bool) {
	if d.kept.wanted.Load() > d.kept.limit {
		return nil, false
	}
	run, bytes := new(termRun), memory.SizeOf[termRun](1)
	for i := range min(runTerms, int64(d.size())-first) {
		run[i] = copies.copyOf(stringOf(speller.Term(first + i)))
		bytes += len(run[i])
	}
	admitted := d.kept.admits(bytes)
	if admitted {
		at.Store(run)
	}
	return run, admitted
}

// rank returns the first ordinal whose term is not below the given one, and whether that is it.
func (d *storedTerms) rank(term string) (ordinal int64, exact bool) {
	speller := d.ordinals.Speller()
	at, exact := sort.Find(d.size(), func(i int) int { return strings.Compare(term, stringOf(speller.Term(int64(i)))) })
	return int64(at), exact
}
