package segment

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/taut-search/taut/engine/fault"
	"github.com/taut-search/taut/engine/vfs"
)

// Segment is an open segment file. It is safe for concurrent use. Everything
// read from it points into its mapping and is valid until the last Release. It
// must be read under fault.Guard.
type Segment struct {
	path     string
	mapping  vfs.Mapping
	data     []byte
	refs     atomic.Int32
	region   *fault.Region
	onDamage atomic.Pointer[func(error)]

	version  uint32
	sections []extent // all of them, also those of unknown kinds
	header   header
	fields   []*Field
	byName   map[string]*Field
	keyed    *keyedFields // nil if there are no keys

	runs                func() ([]StoredRun, error) // nil unless it is compact
	isStoredIndexIntact atomic.Bool

	mu           sync.Mutex
	afterRelease []func()

	// A buffer indexes only the last write of each id. So ids is nil after a merge
	// that has kept nothing but tombstones which later writes had superseded.
	ids                                *Terms
	seqNos, terms, versions, deletedAt *Column
}

// Version identifies one write of a document.
type Version struct{ SeqNo, Term, Version int64 }

// Open maps a segment and reads its directory. The caller holds one reference.
func Open(fs vfs.FS, path string) (*Segment, error) { return open(fs, path, (*Segment).load) }

func open(fs vfs.FS, path string, load func(*Segment) error) (*Segment, error) {
	mapping, err := fs.Map(path)
	if err != nil {
		return nil, err
	}
	s := &Segment{path: path, mapping: mapping, data: mapping.Bytes()}
	s.region = fault.Watch(s.data, func(offset int64) error { return s.corrupt(uint64(offset), "the page cannot be read") })
	s.refs.Store(1)
	err = fault.Guard(func() error { return load(s) })
	if p, panicked := errors.AsType[*fault.Panic](err); panicked { // some bytes are read before their checksum is checked
		err = s.corrupt(0, fmt.Sprint("a section makes no sense: ", p.Cause))
	}
	if err != nil {
		s.Release()
		return nil, err
	}
	return s, nil
}

// OnDamage sets what is told of each damage that any reader of the segment finds,
// on that reader's goroutine.
func (s *Segment) OnDamage(tell func(error)) { s.onDamage.Store(&tell) }

func (s *Segment) load() error {
	if err := s.readDirectory(); err != nil || s.version > 1 {
		return err
	}
	return s.renameVersion1Fields()
}

func (s *Segment) readDirectory() error {
	if len(s.data) < prefixLength+len(padding)+extentLength || string(s.data[:len(magic)]) != magic {
		return s.corrupt(0, "not a segment")
	}
	s.version = le.Uint32(s.data[len(magic):])
	at, err := s.findDirectory()
	// The directory repeats the version under its checksum, which tells damage from a later release.
	isPresentFormat := err == nil && at.Length >= 4 && le.Uint32(s.section(at)) == formatVersion
	switch {
	case s.version > formatVersion && !isPresentFormat:
		return &vfs.VersionError{Path: s.path, Found: s.version, Known: formatVersion}
	case err != nil:
		return err
	case s.version == 1:
		err = s.readVersion1(bytes.NewBuffer(s.section(at)))
	case s.version == formatVersion && isPresentFormat:
		err = s.readEntries(bytes.NewBuffer(s.section(at)[4:]))
	default:
		return s.corrupt(uint64(len(magic)), "bad version")
	}
	if err == nil {
		err = s.openFields()
	}
	if _, isNewer := errors.AsType[*vfs.VersionError](err); err != nil && !isNewer {
		return s.corrupt(at.Offset, "bad directory: "+err.Error())
	}
	return err
}

func (s *Segment) findDirectory() (at extent, err error) {
	end := len(s.data) - len(padding) - extentLength
	_, err = binary.Decode(s.data[end+len(padding):], le, &at)
	if err != nil || !bytes.HasPrefix(s.data[end:], padding[:]) || at.Offset+at.Length != uint64(end) {
		return at, s.corrupt(uint64(end), "bad trailer")
	}
	return at, s.check(at)
}

func (s *Segment) openFields() error {
	for _, f := range s.fields {
		if err := f.open(); err != nil {
			return err
		}
	}
	s.indexFields()
	if s.IsCompact() {
		s.runs = sync.OnceValues(s.readRuns)
	}
	return nil
}

func (s *Segment) indexFields() {
	s.byName = make(map[string]*Field, len(s.fields))
	for _, f := range s.fields {
		s.byName[f.name] = f
	}
	s.keyed = findKeyOwners(s.fields)
	s.ids, s.deletedAt = s.Field(IDField).Terms(), s.Field(DeletedAtField).Numbers()
	s.seqNos, s.terms, s.versions = s.Field(SeqNoField).Numbers(), s.Field(TermField).Numbers(), s.Field(VersionField).Numbers()
}

// Verify reads the whole file and checks every checksum.
func (s *Segment) Verify() error {
	return fault.Guard(func() error {
		for _, e := range s.sections {
			if err := s.check(e); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Segment) check(e extent) error {
	if size := uint64(len(s.data)); e.Offset > size || e.Length > size-e.Offset {
		return s.corrupt(size, "a section lies past the end")
	}
	if crc32.Checksum(s.section(e), castagnoli) != e.Checksum {
		return s.corrupt(e.Offset, "checksum mismatch")
	}
	return nil
}

func (s *Segment) corrupt(offset uint64, reason string) error {
	err := &vfs.CorruptError{Path: s.path, Offset: int64(offset), Reason: reason}
	if tell := s.onDamage.Load(); tell != nil {
		(*tell)(err)
	}
	return err
}

func (s *Segment) section(e extent) []byte { return s.data[e.Offset:][:e.Length] }

// Retain adds a reference. The caller must already hold one.
func (s *Segment) Retain() { s.refs.Add(1) }

// Release drops a reference, and unmaps the file with the last.
func (s *Segment) Release() {
	if s.refs.Add(-1) == 0 {
		for _, f := range s.fields {
			f.loaded.account.ReleaseAll()
		}
		for _, call := range s.afterRelease {
			call()
		}
		s.region.Forget()
		_ = s.mapping.Close() // unmapping fails only for a range that is not mapped
	}
}

// AfterRelease has a function called by the last Release. The caller must hold a reference.
func (s *Segment) AfterRelease(call func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.afterRelease = append(s.afterRelease, call)
}

// Path returns the name that the segment was opened under.
func (s *Segment) Path() string { return s.path }

// FormatVersion returns the version of the file's format.
func (s *Segment) FormatVersion() int { return int(s.version) }

// Size returns the length of the file.
func (s *Segment) Size() int64 { return int64(len(s.data)) }

// DocCount returns the number of documents, deleted ones included.
func (s *Segment) DocCount() int { return int(s.header.Docs) }

// BlockCount returns the number of blocks that the documents fill.
func (s *Segment) BlockCount() int { return (s.DocCount() + BlockDocs - 1) / BlockDocs }

// DocsInBlock returns how many documents a block has; only the last is short.
func (s *Segment) DocsInBlock(block int) int { return min(BlockDocs, s.DocCount()-block*BlockDocs) }

// Field returns a field or a key, or nil if no document has it.
func (s *Segment) Field(name string) *Field {
	if f := s.byName[name]; f != nil || s.keyed == nil {
		return f
	}
	return s.keyed.field(s, name)
}

// Fields returns every stored field. The keys in a shared field are not among them.
func (s *Segment) Fields() []*Field { return s.fields }

// Version returns the write that made a document.
func (s *Segment) Version(doc uint32) Version {
	return Version{SeqNo: s.seqNos.at(doc), Term: s.terms.at(doc), Version: s.versions.at(doc)}
}

// MaxSeqNo returns the sequence number of the last document.
func (s *Segment) MaxSeqNo() int64 { return s.seqNos.Max() }

// MinSeqNo returns the lowest sequence number of any document.
func (s *Segment) MinSeqNo() int64 { return s.seqNos.Min() }

// DocsOf returns the documents [first, end) that have a sequence number.
func (s *Segment) DocsOf(seqNo int64) (first, end uint32) {
	first = uint32(sort.Search(s.DocCount(), func(doc int) bool { return s.seqNos.at(uint32(doc)) >= seqNo }))
	for end = first; end < s.header.Docs && s.seqNos.at(end) == seqNo; {
		end++
	}
	return first, end
}

// UnitOf returns the documents [first, end) of a root document and those nested in it.
func (s *Segment) UnitOf(root uint32) (first, end uint32) {
	seqNo := s.seqNos.at(root)
	for first = root; first > 0 && s.seqNos.at(first-1) == seqNo; {
		first--
	}
	return first, root + 1
}

// RootOf returns the root document that a document is nested in, or itself.
func (s *Segment) RootOf(doc uint32) uint32 {
	for seqNo := s.seqNos.at(doc); doc+1 < s.header.Docs && s.seqNos.at(doc+1) == seqNo; {
		doc++
	}
	return doc
}

// Tombstones returns the DeletedAtField column, or nil if there are none.
func (s *Segment) Tombstones() *Column { return s.deletedAt }

// MaxID returns the id that sorts last, or nil if no document can be found by its id.
func (s *Segment) MaxID() []byte {
	if s.ids == nil {
		return nil
	}
	it := s.ids.Iterator()
	it.SeekOrdinal(s.ids.Len() - 1)
	return it.Term()
}

// FindID returns the last document that was written under an id, deleted or not. The iterator
// is scratch space, and may have served any other segment before.
func (s *Segment) FindID(id []byte, hash TermHash, it *TermIterator) (doc uint32, found bool) {
	if s.ids == nil || !s.ids.filter.mayHave(hash) || !it.Reset(s.ids).SeekExact(id) {
		return 0, false
	}
	return it.lastDoc(), true
}

// EachID visits the ids in order, each with the last document that was written under it.
func (s *Segment) EachID(visit func(id []byte, doc uint32)) {
	if s.ids == nil {
		return
	}
	for it := s.ids.Iterator(); it.Next(); {
		visit(it.Term(), it.lastDoc())
	}
}

// DeletedAt returns a tombstone's time, or zero for any other document.
func (s *Segment) DeletedAt(doc uint32) int64 {
	var one [1]int64
	if s.deletedAt != nil {
		s.deletedAt.AppendValues(one[:0], doc)
	}
	return one[0]
}
