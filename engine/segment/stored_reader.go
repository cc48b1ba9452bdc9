package segment

import (
	"encoding/binary"
	"hash/crc32"
	"runtime"
	"slices"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/memory"
)

// StoredReader reads stored documents and keeps the last block, so it is quickest in document order. It checks
// a block's checksum at once, but decodes lz4 only as far as it reads. The zero value is ready for use.
type StoredReader struct {
	// Account, if not nil, pays for a very large block before it is decompressed.
	Account *memory.Account
	// Wants, if not nil, says at which paths values are needed. Dense vectors elsewhere may be null in the source.
	Wants func(path string) bool
	// Skims lets any value be null that is not wanted. A record's checksum cannot be checked then,
	// so this is for readers that would take a value from a column unchecked, too.
	Skims bool

	segment    *Segment
	block      int
	offset     uint64 // of the block in the segment
	first, end uint32 // the documents in the block
	next       uint32 // the document that starts at raw[at], or at coded[at]
	at         int
	coded      []byte // nil unless the block is a coded one
	raw        []byte
	decoded    int // how much of raw is valid
	decoder    codec.LZ4

	record   Record
	run      *StoredRun // of a compact segment
	holes    holePrinter
	document Unpacked

	id, body, source, restored []byte
	values                     []float32
}

// Read returns a document. Its bytes are valid until the next call.
func (r *StoredReader) Read(s *Segment, doc uint32) (Stored, error) {
	u, err := r.Unpack(s, doc)
	if err != nil {
		return Stored{}, err
	}
	if len(u.vectors) > 0 {
		u.Source, err = r.withVectors(s, doc)
	}
	return u.Stored, err
}

// Unpack is Read for a document that is to be cut anew.
func (r *StoredReader) Unpack(s *Segment, doc uint32) (*Unpacked, error) {
	record, err := r.ReadRecord(s, doc)
	if err != nil {
		return nil, err
	}
	u := &r.document
	u.vectors = u.vectors[:0]
	if record.form != plainForm {
		return u, r.rebuild(s, doc)
	}
	u.Stored = record.Stored
	if len(u.Fields) > 0 {
		u.readListedVectors()
	}
	return u, nil
}

// rebuild fills the template of r.record, and checks the result.
func (r *StoredReader) rebuild(s *Segment, doc uint32) (err error) {
	defer func() {
		// Columns, tables and dictionaries are read before any checksum has vouched for them.
		if cause := recover(); cause != nil {
			err = r.blame(s, cause)
		}
	}()
	if r.run == nil && s.IsCompact() {
		if err := r.enterRun(s, doc); err != nil {
			return err
		}
	}
	r.holes.approach(doc)
	u, record := &r.document, &r.record
	u.ID = record.ID
	if record.form == codedForm {
		r.body = append(r.holes.codec.dictionary.Decode(r.body[:0], record.Source), templateEnd[:]...)
		body := cursor(r.body)
		u.Routing = body.text()
		u.Fields = body.text()
		r.fill(body, doc)
	} else {
		r.body = append(append(r.body[:0], record.Source...), templateEnd[:]...)
		u.Routing, u.Fields = record.Routing, record.Fields
		r.fill(r.body, doc)
	}
	if !r.holes.skips && u.checksum() != record.checksum {
		return s.corrupt(r.offset, "checksum mismatch in a rebuilt source")
	}
	return nil
}

// blame turns an index out of range into damage. A page that cannot be read is left to fault.Guard.
func (r *StoredReader) blame(s *Segment, cause any) error {
	_, isRuntime := cause.(runtime.Error)
	if _, isPage := cause.(interface{ Addr() uintptr }); isPage || !isRuntime {
		panic(cause)
	}
	r.segment = nil
	return s.corrupt(r.offset, "a source cannot be rebuilt")
}

func (r *StoredReader) enterRun(s *Segment, doc uint32) error {
	run, err := s.runOf(doc)
	if err != nil {
		return err
	}
	r.holes.reset(run.codec)
	isWanted := func(h boundHole) bool { return r.Wants(h.path) }
	if r.Skims && len(run.codec.holes) > 0 && !slices.ContainsFunc(run.codec.holes, isWanted) {
		if err := run.codec.checkDictionary(); err != nil {
			return err
		}
		r.holes.skips = true
	}
	r.run = run
	return nil
}

// ReadRecord returns a document as it is stored, for a Packer. It is valid until the next call.
func (r *StoredReader) ReadRecord(s *Segment, doc uint32) (*Record, error) {
	if s != r.segment || doc < r.first || doc >= r.end {
		if err := r.load(s, doc); err != nil {
			return nil, err
		}
	}
	if doc < r.next {
		r.next, r.at = r.first, 0
	}
	if r.coded != nil {
		r.findCoded(doc)
	} else if err := r.find(doc); err != nil {
		r.segment = nil
		return nil, s.corrupt(r.offset, err.Error())
	}
	return &r.record, nil
}

// find makes r.record a document of the loaded block, which it decodes up to the end of that.
func (r *StoredReader) find(doc uint32) error {
	var record cursor
	for ; r.next <= doc; r.next++ {
		if err := r.decode(r.at+binary.MaxVarintLen32, doc); err != nil {
			return err
		}
		rest := cursor(r.raw[r.at:])
		record = rest.text()
		r.at = len(r.raw) - len(rest)
	}
	if err := r.decode(r.at, doc); err != nil {
		return err
	}
	r.record.parse(record)
	return nil
}

// decode makes the first n bytes of the block valid, on the way to a document.
func (r *StoredReader) decode(n int, doc uint32) error {
	if n <= r.decoded {
		return nil
	}
	return r.decodeMore(n, doc)
}

// decodeMore goes on to where the document probably ends, as the decoder is faster in long runs.
func (r *StoredReader) decodeMore(n int, doc uint32) (err error) {
	if r.decoded < len(r.raw) {
		probableEnd := len(r.raw) * int(doc+1-r.first) / int(r.end-r.first)
		r.decoded, err = r.decoder.Decode(max(n, probableEnd))
	}
	return err
}

func (r *StoredReader) load(s *Segment, doc uint32) error {
	follows := s == r.segment && doc == r.end
	if s != r.segment || r.run != nil && (doc < r.run.First || doc >= r.run.End) {
		r.run, r.holes.skips, r.holes.cursors = nil, false, r.holes.cursors[:0]
	}
	r.segment = nil
	if follows {
		r.block++
	} else {
		r.block = s.StoredBlockOf(doc)
	}
	block, first, err := r.checkedBlock(s, doc)
	if err != nil {
		return err
	}
	if err := r.Account.BeforeRead(block.rawLength()); err != nil {
		return err
	}
	// A reader that goes through all documents will want the whole block.
	if err := r.open(block, follows && r.next == r.end); err != nil {
		return s.corrupt(r.offset, err.Error())
	}
	r.segment = s
	r.first, r.end = first, first+uint32(block.Docs)
	r.next, r.at = first, 0
	return nil
}

// checkedBlock returns r.block, if it is intact and the index is right about it.
func (r *StoredReader) checkedBlock(s *Segment, doc uint32) (block StoredBlock, first uint32, err error) {
	misplaced := func() error { return s.corrupt(s.header.StoredIndex.Offset, "bad index of stored documents") }
	if r.block >= s.StoredBlockCount() {
		return block, 0, misplaced()
	}
	entry := s.section(s.header.StoredIndex)[r.block*storedIndexEntry:]
	r.offset = le.Uint64(entry[4:])
	if end := le.Uint64(entry[storedIndexEntry+4:]); end > uint64(len(s.data)) || r.offset > end || end-r.offset < storedHeaderLength {
		return block, 0, misplaced()
	}
	block, first = s.StoredBlock(r.block)
	switch {
	case crc32.Checksum(block.Data[4:], castagnoli) != le.Uint32(block.Data):
		err = s.corrupt(r.offset, "checksum mismatch in stored documents")
	case block.Data[4] != codedBlock: // Only a coded block counts its documents. Its index is too large to check whole.
		err = s.checkStoredIndex()
	case int(le.Uint32(block.Data[5:])) != block.Docs || doc-first >= uint32(block.Docs):
		err = misplaced()
	}
	return block, first, err
}

func (s *Segment) checkStoredIndex() error {
	if s.isStoredIndexIntact.Load() {
		return nil
	}
	err := s.check(s.header.StoredIndex)
	s.isStoredIndexIntact.Store(err == nil)
	return err
}

func (r *StoredReader) open(block StoredBlock, whole bool) (err error) {
	length, compressed := block.rawLength(), block.Data[storedHeaderLength:]
	r.coded = nil
	switch block.Data[4] {
	case codedBlock:
		r.coded = compressed
	case byte(Best):
		r.raw, err = zstdDecoder().DecodeAll(compressed, slices.Grow(r.raw[:0], length))
		r.decoded = len(r.raw)
	default:
		r.raw, r.decoded = r.decoder.Reset(r.raw, compressed, length), 0
		if whole {
			r.decoded, err = r.decoder.Decode(length)
		}
	}
	return err
}

// Reset forgets the last block, and frees its memory if it was unusually large.
func (r *StoredReader) Reset() {
	if cap(r.raw)+cap(r.body)+cap(r.source)+cap(r.restored) > 1<<20 {
		r.raw, r.body, r.source, r.restored = nil, nil, nil, nil
	}
	clear(r.holes.cursors[:cap(r.holes.cursors)])
	const usualHoles = 64
	if cap(r.holes.printed) > usualHoles {
		r.holes.printed, r.holes.cursors = nil, nil
	}
	*r = StoredReader{
		raw: r.raw, id: r.id, body: r.body, source: r.source, restored: r.restored, values: r.values,
		holes: holePrinter{cursors: r.holes.cursors[:0], printed: r.holes.printed[:0]},
	}
}
