package segment

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/vfs"
)

// padding lets decoders read past the last section.
var padding [codec.Slack]byte

// Writer streams a segment to a file: every stored block and then the
// fields, or the other way round. It keeps the first error for Finish, and does not sync.
type Writer struct {
	fs          vfs.FS
	path        string
	out         output
	header      header
	storedIndex []byte
	storedDocs  int
	directory   []byte // the entries of the fields that have ended
	inField     bool
	field       FieldWriter
	terms       TermWriter
	column      ColumnWriter
}

// Create starts a segment of the given number of documents. The caller must
// call Finish or Abandon.
func Create(fs vfs.FS, path string, docs int) (*Writer, error) {
	file, err := fs.Create(path)
	if err != nil {
		return nil, err
	}
	w := &Writer{fs: fs, path: path, header: header{Docs: uint32(docs)}}
	w.out = output{file: file, buffer: outputBuffers.Get().(*[outputBufferSize]byte)}
	w.out.write(le.AppendUint32([]byte(magic), formatVersion))
	w.out.endSection()
	return w, nil
}

// Err returns the first error so far, for callers that want to stop early.
func (w *Writer) Err() error { return w.out.err }

// Field ends the previous field and starts one that the given documents have.
func (w *Writer) Field(name string, present *roaring.Bitmap) *FieldWriter {
	w.endField()
	if len(w.storedIndex) > 0 {
		w.endStored()
	}
	w.inField = true
	w.field = FieldWriter{w: w, name: name, entry: fieldEntry{Docs: uint32(present.GetCardinality())}}
	if w.field.entry.Docs < w.header.Docs {
		present.RunOptimize()
		data, err := present.ToBytes()
		w.out.fail(err)
		w.field.entry.Present = w.out.section(data)
	}
	return &w.field
}

func (w *Writer) endField() {
	if w.inField {
		w.addField(&w.field)
		w.inField = false
	}
}

// openWritten maps the fields that have ended, and all else that has been written. The caller must Release the result.
func (w *Writer) openWritten() (*Segment, error) {
	w.out.flush()
	if w.out.err == nil { // What comes next overwrites this.
		_, w.out.err = w.out.file.WriteAt(padding[:], int64(w.out.flushed))
	}
	if w.out.err != nil {
		return nil, w.out.err
	}
	return open(w.fs, w.path, func(s *Segment) error {
		if err := s.readEntries(bytes.NewBuffer(append(le.AppendUint32(nil, w.header.Docs), w.directory...))); err != nil {
			return err
		}
		return s.openFields()
	})
}

// Finish completes and closes the file.
func (w *Writer) Finish() error {
	w.endField()
	w.endStored()
	fields := w.directory
	w.directory = le.AppendUint32(le.AppendUint32(nil, formatVersion), w.header.Docs)
	w.addEntries(w.header.slots())
	w.out.write(w.directory)
	directory := w.out.section(fields)
	w.out.write(directory.appendTo(padding[:]))
	w.out.flush()
	return w.Abandon()
}

// Abandon closes the file as it is.
func (w *Writer) Abandon() error {
	outputBuffers.Put(w.out.buffer)
	w.out.buffer = nil
	return errors.Join(w.out.err, w.out.file.Close())
}

// FieldWriter writes the parts of one field, each to its end before the next.
type FieldWriter struct {
	w     *Writer
	name  string
	entry fieldEntry
}

// Terms starts the term dictionary. Norms is nil, or holds each document's
// EncodeLength.
func (f *FieldWriter) Terms(postings document.Postings, norms []byte) *TermWriter {
	f.entry.Postings = postings
	if norms != nil {
		f.writeNorms(norms)
	}
	f.w.terms.reset(f, norms)
	return &f.w.terms
}

// Numbers starts the column of numbers.
func (f *FieldWriter) Numbers() *ColumnWriter { return f.w.column.reset(f.w, &f.entry.Numbers) }

// Ordinals starts the column of term ordinals.
func (f *FieldWriter) Ordinals() *ColumnWriter { return f.w.column.reset(f.w, &f.entry.Ordinals) }

const outputBufferSize = 256 << 10

var outputBuffers = sync.Pool{New: func() any { return new([outputBufferSize]byte) }}

// output is a buffered file that is cut into checksummed sections.
type output struct {
	file     vfs.File
	buffer   *[outputBufferSize]byte
	buffered int
	summed   int    // how much of the buffer the checksum covers
	flushed  uint64 // bytes in the file
	start    uint64 // of the open section
	checksum uint32
	err      error
}

func (o *output) offset() uint64 { return o.flushed + uint64(o.buffered) }

func (o *output) write(p []byte) {
	for {
		n := copy(o.buffer[o.buffered:], p)
		o.buffered += n
		p = p[n:]
		if len(p) == 0 {
			return
		}
		o.flush()
	}
}

func (o *output) sum() {
	o.checksum = crc32.Update(o.checksum, castagnoli, o.buffer[o.summed:o.buffered])
	o.summed = o.buffered
}

func (o *output) flush() {
	o.sum()
	if o.err == nil {
		_, o.err = o.file.WriteAt(o.buffer[:o.buffered], int64(o.flushed))
	}
	o.flushed, o.buffered, o.summed = o.offset(), 0, 0
}

// endSection returns everything written since the previous section.
func (o *output) endSection() extent {
	o.sum()
	e := extent{Offset: o.start, Length: o.offset() - o.start, Checksum: o.checksum}
	o.start, o.checksum = o.offset(), 0
	return e
}

func (o *output) section(data []byte) extent {
	o.write(data)
	return o.endSection()
}

func (o *output) encode(dst []byte, fixedSize any) []byte {
	dst, err := binary.Append(dst, le, fixedSize)
	o.fail(err)
	return dst
}

func (o *output) fail(err error) {
	if o.err == nil {
		o.err = err
	}
}
