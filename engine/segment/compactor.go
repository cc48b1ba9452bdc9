package segment

import (
	"bytes"
	"hash/crc32"
	"iter"
	"slices"

	"github.com/taut-search/taut/engine/dictionary"
)

// CompactorBytes is about the most memory that a Compactor holds.
const CompactorBytes = dictionary.TrainingBytes

// Compactor makes the stored documents of a compact segment. It works after the segment's fields have
// been written, and reads them back from the file. So a value is cut from a source only if it has been
// printed from the very bytes, and by the very code, that a reader will use.
//
// Each run of documents is announced in order, with Keep or Rewrite. Start then writes the codecs.
type Compactor struct {
	w           *Writer
	compression Compression
	findValues  ValueFinder // may be nil
	written     *Segment

	codecs    []*sourceCodec
	runs      []StoredRun
	taken     map[*sourceCodec]*sourceCodec // by the codec of another segment
	fresh     *sourceCodec                  // of the documents that are rewritten
	rewritten int
	tables    map[tableKey]tablePlan

	printer holePrinter
	byPath  map[string][]int // the fresh codec's holes
	cutter  Cutter
	cuts    []cut
	doc     uint32
	source  []byte
	visit   func(path []byte, start, end int)
	path    []byte
	printed []byte
}

type tableKey struct {
	field string
	form  termForm
}

// Compactor ends the fields. The caller must Close it.
func (w *Writer) Compactor(compression Compression, findValues ValueFinder) (*Compactor, error) {
	const usualPath = 512
	w.endField()
	written, err := w.openWritten()
	c := &Compactor{
		w: w, compression: compression, findValues: findValues, written: written, path: make([]byte, usualPath),
		taken: map[*sourceCodec]*sourceCodec{}, tables: map[tableKey]tablePlan{}, byPath: map[string][]int{},
	}
	c.visit = c.cutValue
	return c, err
}

// Close unmaps the file.
func (c *Compactor) Close() { c.written.Release() }

// Keep announces so many documents of another segment's run, whose records will be copied. It reports false,
// and does nothing, if this segment lacks what their templates need.
func (c *Compactor) Keep(run StoredRun, docs int) bool {
	old := run.codec
	if old == nil || old.compression != c.compression {
		return false
	}
	if c.taken[old] == nil {
		if slices.ContainsFunc(old.holes, func(h boundHole) bool { return !c.canFill(&h.hole) }) {
			return false
		}
		c.taken[old] = &sourceCodec{compression: old.compression, holes: slices.Clone(old.holes), dictionary: old.dictionary}
		c.codecs = append(c.codecs, c.taken[old])
	}
	c.addRun(c.taken[old], docs)
	return true
}

// Rewrite announces so many documents that will go through Cut.
func (c *Compactor) Rewrite(docs int) {
	if c.fresh == nil {
		c.fresh = &sourceCodec{compression: c.compression}
		c.codecs = append(c.codecs, c.fresh)
	}
	c.addRun(c.fresh, docs)
	c.rewritten += docs
}

func (c *Compactor) addRun(codec *sourceCodec, docs int) {
	if len(c.runs) == 0 {
		c.runs = append(c.runs, StoredRun{codec: codec})
	} else if last := c.runs[len(c.runs)-1]; last.codec != codec {
		c.runs = append(c.runs, StoredRun{First: last.End, End: last.End, codec: codec})
	}
	c.runs[len(c.runs)-1].End += uint32(docs)
}

// canFill reports false if a merge has dropped a hole's column of ordinals, or its terms are too large for a table.
func (c *Compactor) canFill(h *hole) bool {
	terms, key := c.written.byName[h.field].Terms(), tableKey{h.field, h.Terms}
	if h.Terms == noTerms || terms == nil {
		return true
	}
	if _, isPlanned := c.tables[key]; !isPlanned {
		c.tables[key] = planTable(terms, h.Terms)
	}
	return c.tables[key].fits() && h.column(c.written) != nil
}

// Sample yields some of the documents that are rewritten, in no particular order, with their numbers in the new segment.
type Sample = iter.Seq2[uint32, *Unpacked]

// Start chooses the holes and the dictionary of the documents that are rewritten, and writes all codecs.
// It returns the Packer for those documents.
func (c *Compactor) Start(sample Sample) (*Packer, error) {
	if c.fresh != nil && c.findValues != nil {
		c.chooseHoles(sample)
	}
	c.writeTables()
	written, err := c.w.openWritten()
	if err != nil {
		return nil, err
	}
	c.written.Release()
	c.written = written
	for _, codec := range c.codecs {
		c.writeDictionary(codec, codec.dictionary.Bytes())
	}
	packer := &Packer{Compression: c.compression, Emit: c.w.AddStored}
	if c.fresh != nil {
		for i := range c.fresh.holes {
			h := &c.fresh.holes[i]
			h.bind(written)
			c.byPath[h.path] = append(c.byPath[h.path], i)
		}
		c.printer.reset(c.fresh)
		if c.compression == Fast {
			packer.encoder = c.train(sample)
			c.writeDictionary(c.fresh, packer.encoder.Bytes())
		}
	}
	c.w.writeCodecs(c.codecs, c.runs)
	return packer, nil
}

func (c *Compactor) chooseHoles(sample Sample) {
	const enoughBytes = 1 << 20
	chooser, seen := newHoleChooser(c.written), 0
	for doc, u := range sample {
		if len(u.Source) <= maxCutSource {
			c.findValues(u.Source, c.path, func(path []byte, start, end int) { chooser.add(doc, path, u.Source[start:end]) })
		}
		seen += min(len(u.Source), maxCutSource)
		if seen > enoughBytes {
			break
		}
	}
	for _, h := range chooser.best() {
		if c.canFill(&h) {
			c.fresh.holes = append(c.fresh.holes, boundHole{hole: h})
		}
	}
}

func (c *Compactor) writeTables() {
	written := map[tableKey]extent{}
	for _, codec := range c.codecs {
		for i := range codec.holes {
			h := &codec.holes[i]
			key := tableKey{h.field, h.Terms}
			plan, isNeeded := c.tables[key]
			if _, isWritten := written[key]; isNeeded && !isWritten {
				written[key] = c.w.writeTable(c.written.byName[h.field].Terms(), h.Terms, plan)
			}
			h.tableAt, h.table.entrySize = written[key], plan.entrySize
		}
	}
}

func (c *Compactor) writeDictionary(codec *sourceCodec, data []byte) {
	codec.at = extent{Offset: c.w.out.offset(), Length: uint64(len(data)), Checksum: crc32.Checksum(data, castagnoli)}
	c.w.out.write(data)
}

func (c *Compactor) train(sample Sample) *dictionary.Encoder {
	var trainer dictionary.Trainer
	var body []byte
	sampled := 0
	for doc, u := range sample {
		record := c.Cut(doc, u)
		sampled++
		if record.form == plainForm {
			continue
		}
		body = record.appendBody(body[:0])
		if !trainer.Add(body[:min(len(body), maxCutSource)]) {
			break
		}
	}
	return trainer.Train(float64(c.rewritten) / float64(max(sampled, 1)))
}

// Cut returns the record of the document that will have the given number. It is valid until the next call.
func (c *Compactor) Cut(doc uint32, u *Unpacked) Record {
	isLarge := len(u.Source) > maxCutSource
	if isLarge && len(u.vectors) == 0 {
		return Record{Stored: u.Stored}
	}
	c.doc, c.source, c.cuts = doc, u.Source, c.cuts[:0]
	if len(c.byPath) > 0 && !isLarge {
		c.findValues(u.Source, c.path, c.visit)
	}
	for _, vector := range u.vectors {
		at := slices.IndexFunc(c.cuts, func(other cut) bool { return other.end > vector.start })
		switch {
		case at < 0:
			c.cuts = append(c.cuts, vector)
		case c.cuts[at].start < vector.start: // A finder took the text around a vector for one value.
			c.cuts[at] = vector
		default:
			c.cuts = slices.Insert(c.cuts, at, vector)
		}
	}
	return c.cutter.cut(u, c.cuts)
}

func (c *Compactor) cutValue(path []byte, start, end int) {
	text := c.source[start:end]
	for _, i := range c.byPath[string(path)] {
		c.printed = c.printer.append(c.printed[:0], i, c.doc)
		h := &c.fresh.holes[i]
		if h.Terms == noTerms && h.Number.Covers(c.printed, text) || len(text) > 0 && bytes.Equal(c.printed, text) {
			c.cuts = append(c.cuts, cut{start: start, end: start + len(c.printed), code: byte(firstHoleCode + i)})
			return
		}
	}
}
