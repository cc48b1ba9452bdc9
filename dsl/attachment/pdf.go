package attachment

import (
	"bytes"
	"compress/flate"
	"encoding/ascii85"
	"io"
	"strings"

	"golang.org/x/image/tiff/lzw"
)

// pdfFile finds objects by reading the file from start to end, where a later version of one replaces the earlier.
// It does not use the tables of offsets, which are what is most often wrong in a damaged file.
type pdfFile struct {
	*extraction
	places  map[int32]pdfPlace
	parsed  map[int32]pdfObject
	fonts   map[*pdfObject]*pdfFont // by the first item of the font's dictionary
	trailer pdfObject
	cipher  *pdfCipher // nil unless the file is encrypted
}

// pdfPlace is where an object's text starts.
type pdfPlace struct {
	text       []byte
	generation int32
	order      int  // in the file
	packed     bool // it is in an object stream, and so not encrypted by itself
}

var pdfProperties = map[string]string{
	"Title": "title", "Author": "author", "Keywords": "keywords", "Subject": "description", "Creator": "creator_tool",
}

func readPDF(e *extraction, file []byte) {
	f := &pdfFile{extraction: e, places: map[int32]pdfPlace{}, parsed: map[int32]pdfObject{}, fonts: map[*pdfObject]*pdfFont{}}
	objectStreams := f.scan(file)
	f.cipher = f.newCipher(f.get(f.trailer, "Encrypt"))
	for _, id := range objectStreams {
		f.unpack(id)
	}
	pages := f.get(f.get(f.trailer, "Root"), "Pages")
	if pages.kind != pdfDictionary {
		fail("the PDF file has no pages, and may have been cut short")
	}
	if _, version, found := bytes.Cut(file, []byte("%PDF-")); found {
		e.describe("format", "application/pdf; version="+string(version[:min(len(version), 3)]))
	}
	info := f.get(f.trailer, "Info")
	for key, property := range pdfProperties {
		e.describe(property, pdfText(f.get(info, key)))
	}
	for key, property := range map[string]string{"CreationDate": "date", "ModDate": "modified"} {
		date := strings.TrimPrefix(pdfText(f.get(info, key)), "D:")
		date, _, _ = strings.Cut(strings.ReplaceAll(date, "'", ""), "Z")
		e.describe(property, date)
	}
	f.writePages(pages, pdfObject{}, map[int32]bool{}, 0)
}

// scan notes the places of objects and the trailer, and returns the objects that hold others.
func (f *pdfFile) scan(file []byte) (objectStreams []int32) {
	l := &pdfLexer{extraction: f.extraction, rest: file}
	var id, generation pdfObject
	for order := 0; len(l.rest) > 0; order++ {
		// Only words are read between objects, so that a stray bracket cannot swallow what follows.
		l.skipSpace()
		l.takeUntil(func(c byte) bool { return !endsPDFWord(c) || c == '%' })
		word := l.takeUntil(endsPDFWord)
		var object pdfObject
		switch {
		case len(word) == 0:
			continue
		case string(word) == "trailer":
			object = l.next()
		case string(word) == "obj" && id.kind == pdfNumber && generation.kind == pdfNumber:
			f.place(int32(id.number), pdfPlace{text: l.rest, generation: int32(generation.number), order: order})
			object = l.objectWithData()
		}
		if object.entry("Root").kind == pdfReference {
			f.trailer = object
		}
		if object.entry("Type").text == "ObjStm" {
			objectStreams = append(objectStreams, int32(id.number))
		}
		l.release()
		id, generation = generation, pdfWord(word)
	}
	return objectStreams
}

func (f *pdfFile) place(id int32, place pdfPlace) {
	if old, found := f.places[id]; !found || old.order <= place.order {
		f.hold(96)
		f.places[id] = place
		delete(f.parsed, id)
	}
}

// objectWithData trusts the length of a stream only if the stream ends there.
func (l *pdfLexer) objectWithData() pdfObject {
	object := l.next()
	l.skipSpace()
	if object.kind != pdfDictionary || !l.accept("stream") {
		return object
	}
	l.accept("\r")
	l.accept("\n")
	from := min(max(int(object.entry("Length").number), 0), len(l.rest))
	const end = "endstream"
	if !bytes.Contains(l.rest[from:min(from+len(end)+4, len(l.rest))], []byte(end)) {
		from = 0
	}
	size := bytes.Index(l.rest[from:], []byte(end))
	switch {
	case size < 0:
		size = len(l.rest)
	case from > 0:
		size = from
	}
	object.data = l.take(size)
	return object
}

// unpack notes the places of the objects in an object stream.
func (f *pdfFile) unpack(id int32) {
	stream := f.resolve(pdfObject{kind: pdfReference, id: id})
	data, first := f.decoded(stream), int(f.get(stream, "First").number)
	l := &pdfLexer{extraction: f.extraction, rest: data}
	for range int(f.get(stream, "N").number) {
		inner, offset := l.next(), l.next()
		at := first + int(offset.number)
		if offset.kind != pdfNumber || at < 0 || at > len(data) {
			return
		}
		f.place(int32(inner.number), pdfPlace{text: data[at:], order: f.places[id].order, packed: true})
	}
}

// resolve follows a reference. One to a missing object is null.
func (f *pdfFile) resolve(o pdfObject) pdfObject {
	if o.kind != pdfReference {
		return o
	}
	object, found := f.parsed[o.id]
	if place, exists := f.places[o.id]; exists && !found {
		l := &pdfLexer{extraction: f.extraction, rest: place.text}
		object = l.objectWithData()
		object.id, object.generation = o.id, place.generation
		f.hold(pdfObjectSize + len(place.text) - len(l.rest) - len(object.data))
		if f.cipher != nil && !place.packed {
			f.cipher.decryptStrings(&object, object)
		}
		f.parsed[o.id] = object
	}
	return object
}

// entry returns the value of a key, which may be a reference.
func (o pdfObject) entry(key string) pdfObject {
	for i := 0; o.kind == pdfDictionary && i+1 < len(o.items); i += 2 {
		if o.items[i].text == key {
			return o.items[i+1]
		}
	}
	return pdfObject{}
}

func (f *pdfFile) get(dictionary pdfObject, key string) pdfObject {
	f.spend(len(dictionary.items)/8 + 1)
	return f.resolve(dictionary.entry(key))
}

// list returns the items of an array, or any other object alone.
func (f *pdfFile) list(dictionary pdfObject, key string) []pdfObject {
	switch value := f.get(dictionary, key); value.kind {
	case pdfNull:
		return nil
	case pdfArray:
		f.spend(8 * len(value.items))
		return value.items
	default:
		return []pdfObject{value}
	}
}

// decoded returns as much of a stream as can be read, and holds its capacity.
func (f *pdfFile) decoded(stream pdfObject) []byte {
	data := stream.data
	f.spend(len(data))
	if f.cipher != nil {
		data = f.cipher.decrypt(data, stream)
	}
	held := 0
	for _, filter := range f.list(stream, "Filter") {
		const costOfDecoder = 4096
		f.spend(costOfDecoder)
		var r io.Reader
		switch f.resolve(filter).text {
		case "FlateDecode", "Fl":
			r = flate.NewReader(bytes.NewReader(data[min(2, len(data)):])) // zlib's header and checksum are often wrong
		case "LZWDecode", "LZW":
			r = lzw.NewReader(bytes.NewReader(data), lzw.MSB, 8)
		case "ASCII85Decode", "A85":
			digits, _, _ := bytes.Cut(data, []byte("~"))
			r = ascii85.NewDecoder(bytes.NewReader(digits))
		case "ASCIIHexDecode", "AHx":
			r = bytes.NewReader(fromHex(data))
		case "Crypt":
			continue
		default:
			r = strings.NewReader("")
		}
		data, _ = f.readAll(r) // viewers, too, show what comes before the damage
		f.hold(-held)
		held = cap(data)
	}
	if held == 0 {
		data = data[:len(data):len(data)]
		f.hold(len(data))
	}
	return data
}

func (f *pdfFile) writePages(node, resources pdfObject, seen map[int32]bool, depth int) {
	if depth > maxDepth {
		fail("the file's pages are nested more than %d deep", maxDepth)
	}
	if node.id != 0 && seen[node.id] {
		return
	}
	seen[node.id] = true
	if own := f.get(node, "Resources"); own.kind == pdfDictionary {
		resources = own
	}
	for _, kid := range f.list(node, "Kids") {
		f.writePages(f.resolve(kid), resources, seen, depth+1)
	}
	page := newPDFPage(f)
	for _, content := range f.list(node, "Contents") {
		page.run(f.resolve(content), resources)
	}
	page.endLine()
	for _, annotation := range f.list(node, "Annots") {
		annotation = f.resolve(annotation)
		if f.get(annotation, "Subtype").text == "Link" {
			continue
		}
		for _, key := range []string{"Contents", "V"} { // a comment, or what was typed into a form
			f.write(pdfText(f.get(annotation, key)))
			f.separate("\n")
		}
	}
}

// pdfDocHigh is PDFDocEncoding from 0x80 to 0xA0. Elsewhere that is Latin-1.
var pdfDocHigh = []rune("•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\uFFFD€")

// pdfText decodes a string that is not drawn with a font.
func pdfText(o pdfObject) string {
	if o.kind != pdfString {
		return ""
	}
	if text, found := strings.CutPrefix(o.text, "\xFE\xFF"); found {
		return decode(utf16BE, []byte(text))
	}
	if text, found := strings.CutPrefix(o.text, "\uFEFF"); found {
		return text
	}
	var text strings.Builder
	for _, c := range []byte(o.text) {
		if 0x80 <= c && c <= 0xA0 {
			text.WriteRune(pdfDocHigh[c-0x80])
		} else {
			text.WriteRune(rune(c))
		}
	}
	return text.String()
}
