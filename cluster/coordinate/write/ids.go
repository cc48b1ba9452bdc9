package write

import (
	"math/rand/v2"
	"sync/atomic"
	"time"
)

// A generated id has Elasticsearch's length and characters. It is made of the
// time in milliseconds, a number drawn at start-up, and a counter. The alphabet
// is in byte order, so ids ascend: they share long prefixes in the term
// dictionary, and the engine need not look up an id above all that it holds.
const (
	idAlphabet = "-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz"

	timeDigits, processDigits, counterDigits = 7, 7, 6
)

type idGenerator struct {
	process uint64
	counter atomic.Uint64
}

func newIDGenerator() *idGenerator { return &idGenerator{process: rand.Uint64()} }

func (g *idGenerator) appendID(dst []byte, now time.Time) []byte {
	dst = appendDigits(dst, uint64(now.UnixMilli()), timeDigits)
	dst = appendDigits(dst, g.process, processDigits)
	return appendDigits(dst, g.counter.Add(1), counterDigits)
}

func appendDigits(dst []byte, n uint64, digits int) []byte {
	for shift := 6 * (digits - 1); shift >= 0; shift -= 6 {
		dst = append(dst, idAlphabet[n>>shift&63])
	}
	return dst
}
