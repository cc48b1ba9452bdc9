package translog

import (
	"errors"
	"math"
	"slices"

	"github.com/taut-search/taut/engine/vfs"
)

// Verify reads every record of a log, and changes nothing. The log must have a
// file that begins at each of the ascending starts, and every operation from the
// first of them on. A torn tail is no damage: it was never acknowledged, and
// Recover drops it.
func Verify(fs vfs.FS, dir string, starts []int64) (err error) {
	l, err := Open(fs, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	for _, start := range starts {
		if !slices.ContainsFunc(l.generations, func(g *generation) bool { return g.first == start }) {
			return vfs.Missing(pathOf(dir, start))
		}
	}
	next := starts[0]
	for _, g := range l.generations[l.indexOf(next):] {
		if g.first != next {
			return vfs.Missing(pathOf(dir, next))
		}
		s := scanner{generation: g, end: g.length, from: math.MaxInt64, to: math.MaxInt64}
		if err := s.run(); err != nil {
			return err
		}
		// Only the last file can be torn, as each is synced before the next is made.
		if s.offset < g.synced || s.offset < g.length && g != l.last() {
			return g.corrupt(s.offset, "a synced operation is damaged or missing")
		}
		next = s.next
	}
	if l.last().continued {
		return vfs.Missing(pathOf(dir, next))
	}
	return nil
}
