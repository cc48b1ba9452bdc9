package segment

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sort"
	"sync"

	"github.com/taut-search/taut/engine/dictionary"
)

// In a compact segment, every stored document but a very large one is a template, and belongs to a codec that says
// what its holes and codes stand for. A merge can take a codec over with its blocks, so a segment may have several.
//
//	shared = (table | dictionary)*
//	codecs = count:uvarint codec{count} run*
//	codec  = compression:u8 dictionary:extent count:uvarint hole{count}
//	hole   = path:text field:text nth:u8 termForm:u8 number table:extent entrySize:u8
//	number = kind:u8 decimals:u8 separator:u8 offset:i16    see package spelling
//	run    = end:uvarint codec:uvarint                      the documents from the last run's end on
//
// The extents lie in the shared section. A table has no checksum of its own, as those of the records cover what is read of it.
type sourceCodec struct {
	compression Compression
	holes       []boundHole
	dictionary  dictionary.Dictionary
	at          extent // of the dictionary, which Best has none of
	// checkDictionary is for readers that cannot check a record.
	checkDictionary func() error
}

// boundHole is a hole in one segment.
type boundHole struct {
	hole
	values  *Column
	table   termTable
	tableAt extent
}

// StoredRun is the documents [First, End) of a segment, which have the same codec or none. It ends with a block.
type StoredRun struct {
	First, End uint32
	codec      *sourceCodec
}

// IsCompact reports whether the segment's sources were written by a Compactor.
func (s *Segment) IsCompact() bool { return s.header.Codecs.Length > 0 }

// StoredRuns returns runs that cover all documents.
func (s *Segment) StoredRuns() ([]StoredRun, error) {
	if !s.IsCompact() {
		return []StoredRun{{End: s.header.Docs}}, nil
	}
	return s.runs()
}

func (s *Segment) runOf(doc uint32) (*StoredRun, error) {
	runs, err := s.runs()
	if err != nil {
		return nil, err
	}
	return &runs[sort.Search(len(runs), func(i int) bool { return runs[i].End > doc })], nil
}

func (s *Segment) readRuns() (runs []StoredRun, err error) {
	if err := s.check(s.header.Codecs); err != nil {
		return nil, err
	}
	data := cursor(s.section(s.header.Codecs))
	codecs := make([]*sourceCodec, data.uvarint())
	for i := range codecs {
		if codecs[i], err = s.readCodec(&data); err != nil {
			return nil, s.corrupt(s.header.Codecs.Offset, "bad codec: "+err.Error())
		}
	}
	for first := uint32(0); len(data) > 0; first = runs[len(runs)-1].End {
		end := uint32(data.uvarint())
		runs = append(runs, StoredRun{First: first, End: end, codec: codecs[data.uvarint()]})
	}
	return runs, nil
}

func (s *Segment) readCodec(data *cursor) (c *sourceCodec, err error) {
	c = new(sourceCodec)
	if err := data.values((*uint8)(&c.compression), &c.at); err != nil {
		return nil, err
	}
	c.holes = make([]boundHole, data.uvarint())
	for i := range c.holes {
		h := &c.holes[i]
		h.path = string(data.text())
		h.field = string(data.text())
		if err := data.values(&h.holeFormat, &h.tableAt); err != nil {
			return nil, err
		}
		h.table.entrySize = int(data.take(1)[0])
		h.bind(s)
	}
	if c.at.Length > 0 {
		c.dictionary, err = dictionary.Open(s.section(c.at))
	}
	c.checkDictionary = sync.OnceValue(func() error { return s.check(c.at) })
	return c, err
}

// values reads values of fixed size.
func (c *cursor) values(into ...any) error {
	rest := bytes.NewBuffer(*c)
	err := readValues(rest, into...)
	*c = rest.Bytes()
	return err
}

// bind finds no column if a merge has dropped all the documents that use the hole.
func (h *boundHole) bind(s *Segment) {
	h.values = h.column(s)
	h.table.data = slices.Clip(s.section(h.tableAt))
}

func (w *Writer) writeCodecs(codecs []*sourceCodec, runs []StoredRun) {
	data, numbers := binary.AppendUvarint(nil, uint64(len(codecs))), map[*sourceCodec]int{}
	for i, c := range codecs {
		numbers[c] = i
		data = binary.AppendUvarint(c.at.appendTo(append(data, byte(c.compression))), uint64(len(c.holes)))
		for _, h := range c.holes {
			data = h.tableAt.appendTo(w.out.encode(appendText(appendText(data, h.path), h.field), h.holeFormat))
			data = append(data, byte(h.table.entrySize))
		}
	}
	for _, run := range runs {
		data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(run.End)), uint64(numbers[run.codec]))
	}
	w.header.Shared = w.out.endSection()
	w.header.Codecs = w.out.section(data)
}
