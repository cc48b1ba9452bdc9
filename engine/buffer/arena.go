package buffer

import (
	"encoding/binary"
	"sync"
	"unsafe"
)

// A page fits the longest term. Pages hold no pointers, so the collector never
// scans them, and they are reused from one buffer to the next.
const (
	pageShift = 16
	pageSize  = 1 << pageShift
)

type page [pageSize]byte

var pages = sync.Pool{New: func() any { return new(page) }}

// address is a place in an arena. Zero is none.
type address uint32

// arena hands out memory that is all freed at once. It is not zeroed.
type arena struct {
	pages []*page
	used  int // of the last page
}

func (a *arena) allocate(size int) address {
	size = (size + 3) &^ 3
	if len(a.pages) == 0 || a.used+size >= pageSize {
		a.pages, a.used = append(a.pages, pages.Get().(*page)), 4
	}
	at := address((len(a.pages)-1)<<pageShift | a.used)
	a.used += size
	return at
}

// from returns the rest of the page at an address.
func (a *arena) from(at address) []byte { return a.pages[at>>pageShift][at%pageSize:] }

func (a *arena) size() int { return len(a.pages) * pageSize }

func (a *arena) free() {
	for _, p := range a.pages {
		pages.Put(p)
	}
	a.pages = nil
}

// term is the head of a term's record. Its text and the first chunk of its stream
// follow, so that one cache miss serves a rare term. Each chunk ends with the
// address of the next, which is twice as large up to a limit.
type term struct {
	tail, end    address // of the stream's last chunk
	lastDoc      uint32
	lastPosition uint32
	length       uint16
	chunkSize    uint16
}

const (
	termSize     = int(unsafe.Sizeof(term{}))
	firstChunk   = 8
	largestChunk = 4096
	linkSize     = 4
)

func (a *arena) newTerm(text []byte) address {
	at := a.allocate(termSize + len(text) + firstChunk + linkSize)
	stream := at + address(termSize+len(text))
	*a.term(at) = term{tail: stream, end: stream + firstChunk, lastDoc: noDoc, length: uint16(len(text)), chunkSize: firstChunk}
	copy(a.from(at)[termSize:], text)
	return at
}

func (a *arena) term(at address) *term { return (*term)(unsafe.Pointer(&a.from(at)[0])) }

func (a *arena) text(at address) []byte { return a.from(at)[termSize:][:a.term(at).length] }

func (a *arena) appendUvarint(t *term, v uint64) {
	for {
		if t.tail == t.end {
			a.grow(t)
		}
		b := &a.pages[t.tail>>pageShift][t.tail%pageSize]
		t.tail++
		if v < 0x80 {
			*b = byte(v)
			return
		}
		*b, v = byte(v)|0x80, v>>7
	}
}

func (a *arena) grow(t *term) {
	t.chunkSize = min(2*t.chunkSize, largestChunk)
	next := a.allocate(int(t.chunkSize) + linkSize)
	binary.LittleEndian.PutUint32(a.from(t.end), uint32(next))
	t.tail, t.end = next, next+address(t.chunkSize)
}

// appendStream appends everything that appendUvarint wrote for a term.
func (a *arena) appendStream(dst []byte, at address) []byte {
	t := a.term(at)
	at += address(termSize + int(t.length))
	for size := address(firstChunk); at+size != t.end; size = min(2*size, largestChunk) {
		chunk := a.from(at)
		dst, at = append(dst, chunk[:size]...), address(binary.LittleEndian.Uint32(chunk[size:]))
	}
	return append(dst, a.from(at)[:t.tail-at]...)
}
