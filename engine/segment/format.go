// Package segment reads and writes immutable index files.
//
// A segment holds the documents of one range of sequence numbers, in that
// order. Documents that share a sequence number are one unit, so nested
// children can precede their parent. Integers are little-endian.
//
//	file    = magic version:u32 section* directory trailer
//	trailer = padding directory:extent
//
// Every byte lies in a section with a CRC32C. Opening reads the directory only;
// Verify checks the rest. The directory's grammar is in directory.go, and each
// section's stands beside its writer.
package segment

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/taut-search/taut/engine/codec"
	"github.com/taut-search/taut/engine/document"
)

const (
	magic = "taut.seg"
	// formatVersion is that of new segments. Earlier ones are still read.
	formatVersion = 2
	prefixLength  = len(magic) + 4
	extentLength  = 20
)

// BlockDocs is the number of documents in a block of a column.
const BlockDocs = codec.BlockDocs

// The fields that the engine itself keeps. A user's field can have none of these
// names: the first four are Elasticsearch's own, and no field's name starts with a dot.
const (
	IDField      = "_id"
	SeqNoField   = "_seq_no"
	TermField    = "_primary_term"
	VersionField = "_version"
	// ShareField holds one byte of the id's hash, to split a shard into slices
	// that a document stays in when it is updated.
	ShareField = ".share"
	// ChildField has no values. The documents that have it are nested in the next that does not.
	ChildField = ".child"
	// DeletedAtField marks a tombstone: a document that is never live and only
	// remembers the version of a deleted id. It holds Unix milliseconds.
	DeletedAtField = ".deleted_at"
)

// ShareOf returns an id's value of ShareField.
func ShareOf(id []byte) byte { return byte(HashTerm(id) >> 24) }

var (
	le         = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// extent locates a section. An absent section has the zero extent.
type extent struct {
	Offset, Length uint64
	Checksum       uint32
}

func (e extent) appendTo(dst []byte) []byte {
	return le.AppendUint32(le.AppendUint64(le.AppendUint64(dst, e.Offset), e.Length), e.Checksum)
}

// header and fieldEntry hold the directory in memory.
type header struct {
	Docs                uint32
	Stored, StoredIndex extent
	PlainIDs            extent
	Shared, Codecs      extent
}

type fieldEntry struct {
	Postings    document.Postings
	SparseNorms bool
	Docs        uint32 // that have the field
	DocsWithAny uint32 // that have at least one term
	Terms       uint32
	Tokens      uint64 // the sum of all frequencies

	Present, Norms                            extent
	TermData, TermBlocks, TermIndex, TermHash extent
	Numbers, Ordinals                         columnEntry
	Vectors                                   vectorEntry
}

type columnEntry struct {
	Min, Max     int64
	Values       uint64
	MultiValued  bool
	Data, Blocks extent
}

// cursor reads varints from the front of a byte slice.
type cursor []byte

func (c *cursor) uvarint() uint64 {
	if b := (*c)[0]; b < 0x80 {
		*c = (*c)[1:]
		return uint64(b)
	}
	v, n := binary.Uvarint(*c)
	*c = (*c)[n:]
	return v
}

// text reads a length, and so many bytes.
func (c *cursor) text() []byte { return c.take(c.uvarint()) }

func (c *cursor) take(n uint64) []byte {
	part := (*c)[:n:n]
	*c = (*c)[n:]
	return part
}
