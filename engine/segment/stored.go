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

	"github.com/taut-search/taut/engine/dictionary"
)

// Stored documents are compressed in blocks:
//
//	stored = block*
//	block  = crc32c:u32 compression:u8 rawLength:u32 compressed(record*)
//	record = length:uvarint id:text routing:text fields:text source
//	fields = stored | 0 checksum:u32 stored    the second marks the source as a template
//	index  = (firstDoc:u32 offset:u64){blocks + 1}
//
// A block has its own checksum, so that a fetch never returns damaged bytes. A compact segment
// has coded blocks too (stored_coded.go).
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

// Record is a document as a block holds it. Unless it is made from a Stored alone, its fields are not for reading.
type Record struct {
	Stored
	form     recordForm
	checksum uint32 // of an Unpacked
}

// recordForm says what a Record has for a source.
type recordForm uint8

const (
	plainForm recordForm = iota
	templateForm
	codedForm // the codes of its routing, fields and template
)

// templateMark is as long as an empty name of a stored field, and a checksum.
const templateMark = 1 + 4

func (r *Record) appendTo(dst []byte) []byte {
	var lengths [3 * binary.MaxVarintLen32]byte
	head, fields := lengths[:0], len(r.Fields)
	if r.form == templateForm {
		fields += templateMark
	}
	for _, length := range [...]int{len(r.ID), len(r.Routing), fields} {
		head = binary.AppendUvarint(head, uint64(length))
	}
	dst = binary.AppendUvarint(dst, uint64(len(head)+len(r.ID)+len(r.Routing)+fields+len(r.Source)))
	dst = binary.AppendUvarint(appendText(appendText(dst, r.ID), r.Routing), uint64(fields))
	if r.form == templateForm {
		dst = le.AppendUint32(append(dst, 0), r.checksum)
	}
	return append(append(dst, r.Fields...), r.Source...)
}

// parse reads a record after its length.
func (r *Record) parse(data cursor) {
	r.ID = data.text()
	r.Routing = data.text()
	r.Fields = data.text()
	r.Source, r.form = data, plainForm
	if len(r.Fields) > 0 && r.Fields[0] == 0 {
		r.Fields, r.form, r.checksum = r.Fields[templateMark:], templateForm, le.Uint32(r.Fields[1:])
	}
}

// StoredBlock is a compressed run of documents.
type StoredBlock struct {
	Docs int
	Data []byte
}

// rawLength returns how much memory it takes to decompress the block.
func (b StoredBlock) rawLength() int {
	if b.Data[4] == codedBlock {
		return 0
	}
	return int(le.Uint32(b.Data[5:]))
}

// Reusable reports whether the block is full enough, and of the right kind, to
// be copied as it is into a segment with the given compression.
func (b StoredBlock) Reusable(c Compression) bool {
	return b.Data[4] == codedBlock || Compression(b.Data[4]) == c && b.rawLength() >= c.blockSize()/2
}

// Packer gathers documents into blocks.
type Packer struct {
	Compression Compression
	// Emit receives each block, whose bytes are valid only during the call.
	Emit func(StoredBlock)

	raw, block []byte
	docs       int
	stretch    int // how far the next block goes beyond the usual size

	encoder     *dictionary.Encoder // may be nil
	coded       codedWriter         // is empty while docs are waiting
	body, codes []byte
}

// Decoding takes time by the compressed byte. So sources that compress well, as
// logs do, can have larger blocks at little cost, and then compress better still.
const (
	compressedGoal = 8 << 10
	longestStretch = 20 << 10
)

// Add appends the next document.
func (p *Packer) Add(r *Record) {
	if r.form == codedForm {
		p.addCoded(r)
		return
	}
	if len(p.coded.blocks) > 0 {
		p.Flush()
	}
	p.raw = r.appendTo(p.raw)
	p.docs++
	if len(p.raw) >= p.Compression.blockSize()+p.stretch {
		p.Flush()
	}
}

func (p *Packer) addCoded(r *Record) {
	if p.docs > 0 || p.coded.isFull() {
		p.Flush()
	}
	p.coded.add(r.ID, r.checksum, r.Source)
}

// Flush emits the documents that are waiting, if any.
func (p *Packer) Flush() {
	if p.docs == 0 {
		p.coded.flush(p.Emit)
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
	// Coded blocks are so much faster to read that they may be a little larger.
	if p.encode(len(block) + len(block)/8) {
		p.coded.flush(p.Emit)
	} else {
		le.PutUint32(block, crc32.Checksum(block[4:], castagnoli))
		p.Emit(StoredBlock{Docs: p.docs, Data: block})
	}
	p.stretch = min(max(len(p.raw)*compressedGoal/len(block)-p.Compression.blockSize(), 0), longestStretch)
	p.raw, p.block, p.docs = p.raw[:0], block, 0
}

// encode makes coded blocks of the waiting templates, if those fit in so many bytes. A dictionary loses to
// lz4 on texts that repeat themselves or their neighbours, but are unlike its sample.
func (p *Packer) encode(limit int) bool {
	if p.encoder == nil || len(p.raw) > 2*maxCutSource {
		return false
	}
	var record Record
	for rest := cursor(p.raw); len(rest) > 0; {
		record.parse(rest.text())
		if record.form == plainForm {
			p.coded.reset()
			return false
		}
		p.body = record.appendBody(p.body[:0])
		p.codes = p.encoder.Encode(p.codes[:0], p.body)
		p.coded.add(record.ID, record.checksum, p.codes)
		if len(p.coded.data) > limit {
			p.coded.reset()
			return false
		}
	}
	return true
}

// AddStored appends the next block of stored documents.
func (w *Writer) AddStored(block StoredBlock) {
	w.endField()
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

// StoredBlockOf returns the number of the block that has a document.
func (s *Segment) StoredBlockOf(doc uint32) int {
	index := s.section(s.header.StoredIndex)
	return sort.Search(s.StoredBlockCount(), func(i int) bool { return le.Uint32(index[(i+1)*storedIndexEntry:]) > doc })
}
