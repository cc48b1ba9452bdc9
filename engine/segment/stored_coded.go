package segment

import (
	"encoding/binary"
	"hash/crc32"
)

// In a coded block, each record is compressed by itself, with the dictionary of its codec:
//
//	block   = crc32c:u32 2:u8 docs:u32 coded*
//	coded   = id length:uvarint checksum:u32 code{length}
//	id      = dropped:4 added:4 [dropped-15:uvarint] [added-15:uvarint] byte{added}    changes the end of the last id
//	decoded = routing:text fields:text template
const codedBlock = 2

// codedBlockSize is small, as a reader passes over the records before its own, and checks them all.
const codedBlockSize = 1 << 10

// appendBody appends what a dictionary compresses of a template.
func (r *Record) appendBody(dst []byte) []byte {
	return append(appendText(appendText(dst, r.Routing), r.Fields), r.Source...)
}

// codedWriter gathers coded blocks.
type codedWriter struct {
	data   []byte
	blocks []codedExtent // the last may be open
	lastID []byte
}

type codedExtent struct{ start, docs int }

func (w *codedWriter) isFull() bool {
	return len(w.blocks) > 0 && len(w.data)-w.blocks[len(w.blocks)-1].start >= codedBlockSize
}

func (w *codedWriter) add(id []byte, checksum uint32, codes []byte) {
	if len(w.blocks) == 0 || w.isFull() {
		w.blocks, w.lastID = append(w.blocks, codedExtent{start: len(w.data)}), w.lastID[:0]
		w.data = append(w.data, 0, 0, 0, 0, codedBlock, 0, 0, 0, 0)
	}
	shared := commonPrefix(w.lastID, id)
	w.data = append(appendLengths(w.data, len(w.lastID)-shared, len(id)-shared), id[shared:]...)
	w.data = append(le.AppendUint32(binary.AppendUvarint(w.data, uint64(len(codes)/2)), checksum), codes...)
	w.lastID = append(w.lastID[:shared], id[shared:]...)
	w.blocks[len(w.blocks)-1].docs++
}

func (w *codedWriter) flush(emit func(StoredBlock)) {
	for i, b := range w.blocks {
		data := w.data[b.start:]
		if i+1 < len(w.blocks) {
			data = w.data[b.start:w.blocks[i+1].start]
		}
		le.PutUint32(data[5:], uint32(b.docs))
		le.PutUint32(data, crc32.Checksum(data[4:], castagnoli))
		emit(StoredBlock{Docs: b.docs, Data: data})
	}
	w.reset()
}

func (w *codedWriter) reset() { w.data, w.blocks = w.data[:0], w.blocks[:0] }

// findCoded makes r.record a document of the loaded coded block.
func (r *StoredReader) findCoded(doc uint32) {
	if r.at == 0 {
		r.id = r.id[:0]
	}
	rest, id := cursor(r.coded[r.at:]), r.id
	var record []byte
	for range doc + 1 - r.next {
		dropped, added := rest.lengths()
		shared := len(id) - int(dropped)
		if added <= shortCopy && shared+shortCopy <= cap(id) && len(rest) >= shortCopy {
			*(*[shortCopy]byte)(id[shared : shared+shortCopy]) = [shortCopy]byte(rest)
			id, rest = id[:shared+int(added)], rest[added:]
		} else {
			id = append(append(id[:shared], rest.take(added)...), padding[:shortCopy]...)[:shared+int(added)]
		}
		record = rest.take(4 + 2*rest.uvarint())
	}
	r.id, r.next, r.at = id, doc+1, len(r.coded)-len(rest)
	r.record.ID, r.record.Source, r.record.form, r.record.checksum = id, record[4:], codedForm, le.Uint32(record)
}
