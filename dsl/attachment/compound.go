package attachment

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"
	"time"

	"github.com/richardlehane/mscfb"
	"golang.org/x/text/encoding/charmap"
)

// fields is a piece of a binary file. Reading past its end fails the extraction.
type fields []byte

func (f fields) slice(at, size int) fields {
	if at < 0 || size < 0 || at+size > len(f) {
		check(errBroken)
	}
	return f[at : at+size]
}

func (f fields) from(at int) fields { return f.slice(at, len(f)-at) }
func (f fields) u8(at int) int      { return int(f.slice(at, 1)[0]) }
func (f fields) u16(at int) int     { return int(binary.LittleEndian.Uint16(f.slice(at, 2))) }
func (f fields) u32(at int) int     { return int(binary.LittleEndian.Uint32(f.slice(at, 4))) }
func (f fields) u64(at int) uint64  { return binary.LittleEndian.Uint64(f.slice(at, 8)) }

// meteredFile bounds the library's walks along chains of sectors, which may be loops.
type meteredFile struct {
	io.ReaderAt
	e *extraction
}

func (m meteredFile) ReadAt(p []byte, at int64) (int, error) {
	m.e.spend(len(p) + 64)
	return m.ReaderAt.ReadAt(p, at)
}

// readCompoundFile reads the files of Office 97 to 2003, which are small file systems of named streams.
func readCompoundFile(e *extraction, file []byte) {
	// The library makes room for as many sectors of the directory and the allocation tables as the header claims.
	for _, at := range []int{40, 44, 64, 72} {
		if fields(file).u32(at) > len(file)/512 {
			check(errBroken)
		}
	}
	reader, err := mscfb.New(meteredFile{bytes.NewReader(file), e})
	check(err)
	stream := func(name string) fields {
		for _, entry := range reader.File {
			if entry.Name == name && len(entry.Path) == 0 {
				data, err := e.readAll(entry)
				check(err)
				return data
			}
		}
		return nil
	}
	if stream("EncryptionInfo") != nil || stream("EncryptedSummary") != nil {
		check(errEncrypted)
	}
	if summary := stream("SummaryInformation"); len(summary) > 0 {
		e.describeBySummary(summary)
	}
	if main := stream("WordDocument"); main != nil {
		e.ContentType = "application/msword"
		e.writeWord(main, stream)
	} else if main := stream("Workbook"); main != nil {
		e.ContentType = "application/vnd.ms-excel"
		e.writeWorkbook(main)
	} else if main := stream("PowerPoint Document"); main != nil {
		e.ContentType = "application/vnd.ms-powerpoint"
		e.writeSlides(main)
	}
}

var summaryProperties = map[int]string{
	2: "title", 4: "author", 5: "keywords", 6: "comments", 8: "modifier", 11: "print_date", 12: "date", 13: "modified",
}

// describeBySummary reads a property set of [MS-OLEPS].
func (e *extraction) describeBySummary(summary fields) {
	const codePageID, textType, timeType, secondsFrom1601To1970 = 1, 30, 64, 11644473600
	set, encoding := summary.from(summary.u32(44)), codePage(0)
	for i := range set.u32(4) {
		id, value := set.u32(8+8*i), set.from(set.u32(12+8*i))
		switch {
		case id == codePageID:
			encoding = codePage(value.u16(4))
		case value.u16(0) == textType:
			e.spend(value.u32(4))
			e.describe(summaryProperties[id], decode(encoding, value.slice(8, value.u32(4))))
		case value.u16(0) == timeType:
			e.describe(summaryProperties[id], time.Unix(int64(value.u64(4)/1e7)-secondsFrom1601To1970, 0).UTC().Format(time.RFC3339))
		}
	}
}

// officeControls turns the marks for paragraphs, cells and the like into white space, and drops the others.
func officeControls(r rune) rune {
	switch {
	case r == '\r' || r == '\v' || r == '\f' || r == '\n':
		return '\n'
	case r == '\a' || r == '\t':
		return '\t'
	case r == 0x1E:
		return '-'
	case r < ' ':
		return -1
	}
	return r
}

// writeWord follows the table of pieces of [MS-DOC].
func (e *extraction) writeWord(main fields, stream func(name string) fields) {
	const word97, encrypted, secondTable, piecesAt, oneByte = 0xC1, 0x100, 0x200, 0x1A2, 1 << 30
	const fieldStart, fieldResult, fieldEnd = 0x13, 0x14, 0x15
	if main.u16(2) < word97 {
		return
	}
	flags, table := main.u16(10), "0Table"
	if flags&encrypted != 0 {
		check(errEncrypted)
	}
	if flags&secondTable != 0 {
		table = "1Table"
	}
	pieces := stream(table).from(main.u32(piecesAt))
	for pieces.u8(0) == 1 { // formatting comes first
		pieces = pieces.from(3 + pieces.u16(1))
	}
	count := (pieces.u32(1) - 4) / 12
	pieces = pieces.from(5)
	inInstruction := false
	visible := func(r rune) rune {
		if fieldStart <= r && r <= fieldEnd {
			inInstruction = r < fieldResult
		}
		if inInstruction {
			return -1
		}
		return officeControls(r)
	}
	for i := range count {
		length, at := pieces.u32(4*i+4)-pieces.u32(4*i), pieces.u32(4*(count+1)+8*i+2)
		e.spend(2 * max(length, 0))
		if at&oneByte != 0 {
			e.write(strings.Map(visible, decode(charmap.Windows1252, main.slice((at-oneByte)/2, length))))
		} else {
			e.write(strings.Map(visible, decode(utf16LE, main.slice(at, 2*length))))
		}
	}
}

// writeSlides walks the records of [MS-PPT]. A container's records follow its header, so it needs no recursion.
func (e *extraction) writeSlides(records fields) {
	const header, container, master, wideText, narrowText = 8, 0xF, 0x03F8, 0x0FA0, 0x0FA8
	for len(records) >= header {
		kind, size := records.u16(2), records.u32(4)
		switch {
		case records.u16(0)&container == container && kind != master:
			size = 0
		case size <= 2 && bytes.HasPrefix(records[header:], []byte("*")): // the place of a date or a slide's number
		case kind == wideText:
			e.write(strings.Map(officeControls, decode(utf16LE, records.slice(header, size))))
		case kind == narrowText:
			e.write(strings.Map(officeControls, decode(charmap.ISO8859_1, records.slice(header, size))))
		}
		e.separate("\n")
		records = records.from(min(header+size, len(records)))
	}
}
