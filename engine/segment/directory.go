package segment

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/taut-search/taut/engine/vfs"
)

// The directory lists the sections:
//
//	directory = formatVersion:u32 docs:u32 entry*
//	entry     = kind:u16 version:u16 extent infoLength:u32 info
//	extent    = offset:u64 length:u64 crc32c:u32
//
// Info holds the few numbers that a reader needs before it touches the section.
// An entry of fieldKind starts a field: its info is docs:u32 and the name, and
// the entries up to the next one are that field's. Empty sections are left out.
//
// A new section needs a new kind, and a changed one a new version, but neither
// needs a new format. A reader that does not know an entry refuses the segment
// with a vfs.VersionError, unless the kind has optionalBit. Then it only verifies
// the checksum, and a merge leaves the section out. So only a section that makes
// reading faster, and changes no answer, may be optional.
type kind uint16

// These numbers are stored, and must never change.
const (
	storedKind        kind = 1
	storedIndexKind   kind = 2
	fieldKind         kind = 3 // its section is the set of documents that have the field
	normsKind         kind = 4
	termDataKind      kind = 5
	termBlocksKind    kind = 6
	termIndexKind     kind = 7
	termHashKind      kind = 8
	numberDataKind    kind = 9
	numberBlocksKind  kind = 10
	ordinalDataKind   kind = 11
	ordinalBlocksKind kind = 12
	plainIDsKind      kind = 13 | optionalBit
	firstVectorKind   kind = 14 // up to 18, one for each vector.Section
	sharedKind        kind = 19
	codecsKind        kind = 20

	optionalBit kind = 1 << 15
)

// sectionVersion is the version of every kind of section so far.
const sectionVersion = 1

// entryHead is the fixed part of a directory's entry.
type entryHead struct {
	Kind       kind
	Version    uint16
	Extent     extent
	InfoLength uint32
}

// slot is where one kind of entry is kept in memory.
type slot struct {
	kind   kind
	extent *extent
	info   []any // pointers to values of fixed size
}

func (h *header) slots() []slot {
	return []slot{
		{kind: storedKind, extent: &h.Stored},
		{kind: storedIndexKind, extent: &h.StoredIndex},
		{kind: plainIDsKind, extent: &h.PlainIDs},
		{kind: sharedKind, extent: &h.Shared},
		{kind: codecsKind, extent: &h.Codecs},
	}
}

// slots leaves out the entry that starts the field.
func (f *fieldEntry) slots() []slot {
	return append([]slot{
		{kind: normsKind, extent: &f.Norms, info: []any{&f.SparseNorms}},
		{kind: termDataKind, extent: &f.TermData, info: []any{(*uint8)(&f.Postings), &f.DocsWithAny, &f.Terms, &f.Tokens}},
		{kind: termBlocksKind, extent: &f.TermBlocks},
		{kind: termIndexKind, extent: &f.TermIndex},
		{kind: termHashKind, extent: &f.TermHash},
		{kind: numberDataKind, extent: &f.Numbers.Data},
		{kind: numberBlocksKind, extent: &f.Numbers.Blocks, info: f.Numbers.info()},
		{kind: ordinalDataKind, extent: &f.Ordinals.Data},
		{kind: ordinalBlocksKind, extent: &f.Ordinals.Blocks, info: f.Ordinals.info()},
	}, f.Vectors.slots()...)
}

func (c *columnEntry) info() []any { return []any{&c.Min, &c.Max, &c.Values, &c.MultiValued} }

func (w *Writer) addEntry(k kind, e extent, info []byte) {
	w.directory = le.AppendUint16(le.AppendUint16(w.directory, uint16(k)), sectionVersion)
	w.directory = e.appendTo(w.directory)
	w.directory = append(le.AppendUint32(w.directory, uint32(len(info))), info...)
}

func (w *Writer) addEntries(slots []slot) {
	var info []byte
	for _, s := range slots {
		info = info[:0]
		for _, value := range s.info {
			info = w.out.encode(info, value)
		}
		if s.extent.Length > 0 || bytes.Count(info, []byte{0}) < len(info) {
			w.addEntry(s.kind, *s.extent, info)
		}
	}
}

func (w *Writer) addField(f *FieldWriter) {
	w.addEntry(fieldKind, f.entry.Present, append(le.AppendUint32(nil, f.entry.Docs), f.name...))
	w.addEntries(f.entry.slots())
}

// readEntries reads a directory of the present format, after its version.
func (s *Segment) readEntries(directory *bytes.Buffer) error {
	if err := readValues(directory, &s.header.Docs); err != nil {
		return err
	}
	slots := s.header.slots()
	for directory.Len() > 0 {
		var head entryHead
		if err := readValues(directory, &head); err != nil {
			return err
		}
		if int(head.InfoLength) > directory.Len() {
			return errors.New("an entry is cut off")
		}
		info := bytes.NewBuffer(directory.Next(int(head.InfoLength)))
		s.sections = append(s.sections, head.Extent)

		at := slices.IndexFunc(slots, func(s slot) bool { return s.kind == head.Kind })
		var err error
		switch known := head.Version == sectionVersion; {
		case known && head.Kind == fieldKind:
			f := &Field{segment: s, entry: fieldEntry{Present: head.Extent}}
			err = readValues(info, &f.entry.Docs)
			f.name = info.String()
			s.fields, slots = append(s.fields, f), f.entry.slots()
		case known && at >= 0:
			*slots[at].extent = head.Extent
			err = readValues(info, slots[at].info...)
		case head.Kind&optionalBit == 0:
			err = &vfs.VersionError{Path: s.path, Part: fmt.Sprintf("a section of kind %d in version %d", head.Kind, head.Version)}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func readValues(from *bytes.Buffer, values ...any) error {
	for _, value := range values {
		if err := binary.Read(from, le, value); err != nil {
			return err
		}
	}
	return nil
}
