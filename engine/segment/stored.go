package segment

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"sort"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/memory"
)

// Stored documents are compressed in blocks:
//
//	stored = block*
//	block  = crc32c:u32 compression:u8 rawLength:u32 compressed(record*)
//	record = length:uvarint (length:uvarint bytes){3} bytes    id, routing, fields, source
//	index  = (firstDoc:u32 offset:u64){blocks + 1}
//
// A block has its own checksum, so that a fetch never returns damaged bytes.
const (
	storedHeaderLength = 9
	storedIndexEntry   = 12
)

// Compression is how stored documents are compressed.
type Compression uint8

// Fast is lz4 on blocks that decode in microseconds. Best is zstd on larger ones.
const (
	Fast Compression = iota
	Best
)

func (c Compression) blockSize() int {
	if c == Best {
		return 64 << 10
	}
	return 20 << 10
}

var (
	zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderCRC(false)) // fails only on bad options
		return e
	})
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil) // fails only on bad options
		return d
	})
)

// Stored is what a segment keeps of a document word for word.
type Stored struct {
	ID, Routing []byte
	Source      []byte // empty if it was dropped
	Fields      []byte // for document.EachStored
}

// StoredBlock is a compressed run of documents.
type StoredBlock struct {
	Docs int
	Data []byte
}

// Compact reports whether the block is full enough, and of the right kind, to
// be copied as it is into a segment with the given compression.
func (b StoredBlock) Compact(c Compression) bool {
	return Compression(b.Data[4]) == c && int(le.Uint32(b.Data[5:])) >= c.blockSize()/2
}

// Packer gathers documents into blocks.
type Packer struct {
	Compression Compression
	// Emit receives each block, whose bytes are valid only during the call.
	Emit func(StoredBlock)

	raw, block []byte
	docs       int
	stretch    int // how far the next block goes beyond the usual size
}

// Decoding takes time by the compressed byte. So sources that compress well, as
// logs do, can have larger blocks at little cost, and then compress better still.
const (
	compressedGoal = 8 << 10
	longestStretch = 20 << 10
)

// Add appends the next document.
func (p *Packer) Add(s *Stored) {
	var lengths [3 * binary.MaxVarintLen32]byte
	head := lengths[:0]
	for _, part := range [...][]byte{s.ID, s.Routing, s.Fields} {
		head = binary.AppendUvarint(head, uint64(len(part)))
	}
	p.raw = binary.AppendUvarint(p.raw, uint64(len(head)+len(s.ID)+len(s.Routing)+len(s.Fields)+len(s.Source)))
	for _, part := range [...][]byte{s.ID, s.Routing, s.Fields} {
		p.raw = append(binary.AppendUvarint(p.raw, uint64(len(part))), part...)
	}
	p.raw = append(p.raw, s.Source...)
	p.docs++
	if len(p.raw) >= p.Compression.blockSize()+p.stretch {
		p.Flush()
	}
}

// Flush emits the documents that are waiting, if any.
func (p *Packer) Flush() {
	if p.docs == 0 {
		return
	}
	block := le.AppendUint32(append(p.block[:0], 0, 0, 0, 0, byte(p.Compression)), uint32(len(p.raw)))
	if p.Compression == Best {
		block = zstdEncoder().EncodeAll(p.raw, block)
	} else {
		block = slices.Grow(block, lz4.CompressBlockBound(len(p.raw)))
		n, _ := lz4.CompressBlock(p.raw, block[len(block):cap(block)], nil) // cannot fail with the bound reserved
		block = block[:len(block)+n]
	}
	le.PutUint32(block, crc32.Checksum(block[4:], castagnoli))
	p.Emit(StoredBlock{Docs: p.docs, Data: block})
	p.stretch = min(max(len(p.raw)*compressedGoal/len(block)-p.Compression.blockSize(), 0), longestStretch)
	p.raw, p.block, p.docs = p.raw[:0], block, 0
}

// AddStored appends the next block of stored documents.
func (w *Writer) AddStored(block StoredBlock) {
	w.indexStored()
	w.out.write(block.Data)
	w.storedDocs += block.Docs
}

func (w *Writer) indexStored() {
	w.storedIndex = le.AppendUint64(le.AppendUint32(w.storedIndex, uint32(w.storedDocs)), w.out.offset())
}

func (w *Writer) endStored() {
	if w.header.StoredIndex.Length > 0 {
		return
	}
	if w.storedDocs != int(w.header.Docs) {
		w.out.fail(fmt.Errorf("BUG: stored %d documents of %d", w.storedDocs, w.header.Docs))
	}
	w.indexStored()
	w.header.Stored = w.out.endSection()
	w.header.StoredIndex = w.out.section(w.storedIndex)
}

// StoredBlockCount returns the number of stored blocks.
func (s *Segment) StoredBlockCount() int {
	return int(s.header.StoredIndex.Length)/storedIndexEntry - 1
}

// StoredBlock returns a block as it lies on disk, and its first document.
func (s *Segment) StoredBlock(i int) (block StoredBlock, firstDoc uint32) {
	entry := s.section(s.header.StoredIndex)[i*storedIndexEntry:]
	next := entry[storedIndexEntry:]
	firstDoc = le.Uint32(entry)
	return StoredBlock{Docs: int(le.Uint32(next) - firstDoc), Data: s.data[le.Uint64(entry[4:]):le.Uint64(next[4:])]}, firstDoc
}

// StoredReader reads stored documents and keeps the last block, so it is quickest in document order. It checks
// a block's checksum at once, but decodes lz4 only as far as it reads. The zero value is ready for use.
type StoredReader struct {
	// Account, if not nil, pays for a very large block before it is decompressed.
	Account *memory.Account
	// Wants, if not nil, says which fields' values are needed. Others may be null in the source.
	Wants func(field string) bool

	restored []byte
	values   []float32

	segment    *Segment
	offset     uint64 // of the block in the segment
	first, end uint32 // the documents in raw
	raw        []byte
	decoded    int // how much of raw is valid
	decoder    codec.LZ4
	next       uint32 // the document that starts at raw[at]
	at         int
}

// Read returns a document. Its bytes are valid until the next call.
func (r *StoredReader) Read(s *Segment, doc uint32) (Stored, error) {
	stored, err := r.ReadRecord(s, doc)
	if err == nil && len(stored.Fields) > 0 {
		err = r.restore(s, doc, &stored)
	}
	return stored, err
}

// ReadRecord is Read for a document that is to be stored again: what was cut from its source stays so.
func (r *StoredReader) ReadRecord(s *Segment, doc uint32) (Stored, error) {
	if s != r.segment || doc < r.first || doc >= r.end {
		if err := r.load(s, doc); err != nil {
			return Stored{}, err
		}
	}
	record, err := r.record(doc)
	if err != nil {
		r.segment = nil
		return Stored{}, s.corrupt(r.offset, err.Error())
	}
	id := record.take(record.uvarint())
	routing := record.take(record.uvarint())
	fields := record.take(record.uvarint())
	return Stored{ID: id, Routing: routing, Fields: fields, Source: record}, nil
}

// record finds a document of the loaded block, and decodes the block up to the end of that.
func (r *StoredReader) record(doc uint32) (record cursor, err error) {
	if doc < r.next {
		r.next, r.at = r.first, 0
	}
	for ; r.next <= doc; r.next++ {
		if err := r.decode(r.at+binary.MaxVarintLen32, doc); err != nil {
			return nil, err
		}
		rest := cursor(r.raw[r.at:])
		record = rest.take(rest.uvarint())
		r.at = len(r.raw) - len(rest)
	}
	return record, r.decode(r.at, doc)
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

func (r *StoredReader) load(s *Segment, doc uint32) (err error) {
	follows := s == r.segment && doc == r.end && r.next == r.end
	r.segment = nil
	index := s.section(s.header.StoredIndex)
	i := sort.Search(s.StoredBlockCount(), func(i int) bool { return le.Uint32(index[(i+1)*storedIndexEntry:]) > doc })
	block, first := s.StoredBlock(i)
	offset := le.Uint64(index[i*storedIndexEntry+4:])
	if crc32.Checksum(block.Data[4:], castagnoli) != le.Uint32(block.Data) {
		return s.corrupt(offset, "checksum mismatch in stored documents")
	}
	length, compressed := int(le.Uint32(block.Data[5:])), block.Data[storedHeaderLength:]
	if err := r.Account.BeforeRead(length); err != nil {
		return err
	}
	if Compression(block.Data[4]) == Best {
		r.raw, err = zstdDecoder().DecodeAll(compressed, slices.Grow(r.raw[:0], length))
		r.decoded = len(r.raw)
	} else {
		r.raw, r.decoded = r.decoder.Reset(r.raw, compressed, length), 0
		if follows { // A reader that goes through all documents will want the whole block.
			r.decoded, err = r.decoder.Decode(length)
		}
	}
	if err != nil {
		return s.corrupt(offset, err.Error())
	}
	r.segment, r.offset = s, offset
	r.first, r.end = first, first+uint32(block.Docs)
	r.next, r.at = first, 0
	return nil
}

// Reset forgets the last block, and frees its memory if it was unusually large.
func (r *StoredReader) Reset() {
	if cap(r.raw)+cap(r.restored) > 1<<20 {
		r.raw, r.restored = nil, nil
	}
	*r = StoredReader{raw: r.raw, restored: r.restored, values: r.values}
}
