package translog

import (
	"errors"
	"math"

	"github.com/taut-search/taut/engine/vfs"
)

// Verify reads every record of a log that must hold the operations from a
// sequence number on, and changes nothing. A torn tail is no damage: it was never
// acknowledged, and Recover drops it.
func Verify(fs vfs.FS, dir string, from int64) (err error) {
	l, err := Open(fs, dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	next := from
	for _, g := range l.generations {
		if g.first > next {
			return g.corrupt(0, "the operations before this file are missing")
		}
		s := scanner{generation: g, end: g.length, from: math.MaxInt64, to: math.MaxInt64}
		if err := s.run(); err != nil {
			return err
		}
		if s.offset < g.synced || g == l.last() && s.next < from {
			return g.corrupt(s.offset, "a synced operation is damaged or missing")
		}
		next = max(next, s.next)
	}
	return nil
}
