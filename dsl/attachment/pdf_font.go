package attachment

import (
	"bytes"
	"cmp"
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
)

// pdfFont says what the codes in a page's strings mean, and how wide they are drawn.
type pdfFont struct {
	codeSize     int // in bytes
	texts        map[int]string
	widths       map[int]float64 // as a share of the font's size
	defaultWidth float64
	// encoding is set if the strings are in a common encoding of East Asia, and texts is then empty.
	encoding encoding.Encoding
}

// pdfCodePages holds the code page for a part of the name of a predefined character map.
var pdfCodePages = [][2]string{{"RKSJ", "shift_jis"}, {"GB", "gb18030"}, {"B5", "big5"}, {"KSC", "euc-kr"}, {"EUC", "euc-jp"}}

func (f *pdfFile) font(definition pdfObject) *pdfFont {
	if len(definition.items) == 0 {
		return nil
	}
	if font := f.fonts[&definition.items[0]]; font != nil {
		return font
	}
	font := &pdfFont{codeSize: 1, texts: map[int]string{}, widths: map[int]float64{}}
	f.fonts[&definition.items[0]] = font
	toUnicode := f.get(definition, "ToUnicode")
	if parts := f.list(definition, "DescendantFonts"); len(parts) > 0 {
		font.codeSize = 2
		f.readCompositeWidths(font, f.resolve(parts[0]))
		if name := f.get(definition, "Encoding").text; toUnicode.data == nil {
			font.encoding = predefinedEncoding(name, f.get(definition, "ToUnicode").text)
		}
	} else {
		f.readWidths(font, definition)
		f.readEncoding(font, definition)
	}
	f.readCharacterMap(font, toUnicode)
	return font
}

func predefinedEncoding(name, toUnicode string) encoding.Encoding {
	if strings.Contains(name, "UCS2") || strings.Contains(name, "UTF16") || strings.HasPrefix(toUnicode, "Identity") {
		return utf16BE
	}
	for _, page := range pdfCodePages {
		if strings.Contains(name, page[0]) {
			return namedEncoding(page[1])
		}
	}
	return nil
}

// mapEntrySize is about what an entry of a font's maps takes.
const mapEntrySize = 48

func (f *pdfFile) setText(font *pdfFont, code int, text string) {
	f.spend(mapEntrySize + len(text))
	if _, found := font.texts[code]; !found {
		f.hold(mapEntrySize)
	}
	f.hold(len(text))
	font.texts[code] = text
}

func (f *pdfFile) setWidth(font *pdfFont, code int, width float64) {
	f.spend(mapEntrySize)
	f.hold(mapEntrySize)
	font.widths[code] = width
}

func (f *pdfFile) readWidths(font *pdfFont, definition pdfObject) {
	scale, first := 0.001, int(f.get(definition, "FirstChar").number)
	if matrix := f.list(definition, "FontMatrix"); len(matrix) > 0 {
		scale = matrix[0].number
	}
	for i, width := range f.list(definition, "Widths") {
		f.setWidth(font, first+i, f.resolve(width).number*scale)
	}
	if len(font.widths) == 0 { // one of the standard fonts, whose letters are about this wide
		font.defaultWidth = 0.5
		if strings.Contains(f.get(definition, "BaseFont").text, "Courier") {
			font.defaultWidth = 0.6
		}
	}
}

// readCompositeWidths reads entries of the forms "first [width ...]" and "first last width".
func (f *pdfFile) readCompositeWidths(font *pdfFont, part pdfObject) {
	font.defaultWidth = cmp.Or(f.get(part, "DW").number/1000, 1)
	for items := f.list(part, "W"); len(items) >= 2; {
		first, second := int(items[0].number), f.resolve(items[1])
		for i, width := range second.items {
			f.setWidth(font, first+i, f.resolve(width).number/1000)
		}
		items = items[2:]
		if second.kind == pdfArray || len(items) == 0 {
			continue
		}
		for code := first; code <= min(int(second.number), 0xFFFF) && items[0].number/1000 != font.defaultWidth; code++ {
			f.setWidth(font, code, items[0].number/1000)
		}
		items = items[1:]
	}
}

// standardDifferences holds the letters and marks of Adobe's standard encoding that are not where Windows has them.
var standardDifferences = map[int]string{
	0x27: "’", 0x60: "‘", 0xA9: "'", 0xAA: "“", 0xAE: "fi", 0xAF: "fl", 0xB1: "–", 0xB7: "•", 0xBA: "”", 0xBC: "…", 0xD0: "—",
	0xE1: "Æ", 0xE8: "Ł", 0xE9: "Ø", 0xEA: "Œ", 0xF1: "æ", 0xF5: "ı", 0xF8: "ł", 0xF9: "ø", 0xFA: "œ", 0xFB: "ß",
}

func (f *pdfFile) readEncoding(font *pdfFont, definition pdfObject) {
	changes := f.get(definition, "Encoding")
	base, characters := cmp.Or(changes.text, f.get(changes, "BaseEncoding").text), charmap.Windows1252
	if base == "MacRomanEncoding" {
		characters = charmap.Macintosh
	}
	for code := int(' '); code <= 0xFF; code++ {
		f.setText(font, code, string(characters.DecodeByte(byte(code))))
	}
	if base == "" && f.get(definition, "Subtype").text == "Type1" {
		for code, text := range standardDifferences {
			f.setText(font, code, text)
		}
		f.readBuiltInEncoding(font, f.get(f.get(definition, "FontDescriptor"), "FontFile"))
	}
	code := 0
	for _, item := range f.list(changes, "Differences") {
		if item.kind == pdfNumber {
			code = int(item.number)
			continue
		}
		if text := glyphText(item.text); text != "" {
			f.setText(font, code, text)
		}
		code++
	}
}

// readBuiltInEncoding finds the lines "dup 12 /fi put" of an embedded Type 1 font.
func (f *pdfFile) readBuiltInEncoding(font *pdfFont, program pdfObject) {
	data := f.decoded(program)
	defer f.hold(-cap(data))
	header, _, _ := bytes.Cut(data, []byte("eexec"))
	for line := range bytes.SplitSeq(header, []byte("dup ")) {
		l := &pdfLexer{extraction: f.extraction, rest: line[:min(len(line), 64)]}
		if code, name := l.next(), l.next(); code.kind == pdfNumber && name.kind == pdfName {
			f.setText(font, int(code.number), glyphText(name.text))
		}
		l.release()
	}
}

// readCharacterMap reads the entries of a ToUnicode stream.
func (f *pdfFile) readCharacterMap(font *pdfFont, stream pdfObject) {
	data := f.decoded(stream)
	defer f.hold(-cap(data))
	l := &pdfLexer{extraction: f.extraction, rest: data}
	defer l.release()
	var entry []pdfObject
	for size := 0; len(l.rest) > 0; {
		switch object := l.next(); {
		case object.is("beginbfchar"):
			size, entry = 2, nil
		case object.is("beginbfrange"):
			size, entry = 3, nil
		case object.kind == pdfKeyword:
			size = 0
		case size > 0:
			entry = append(entry, object)
		}
		if size > 0 && len(entry) == size {
			f.mapRange(font, codeOf(entry[0].text), codeOf(entry[size-2].text), entry[size-1])
			entry = entry[:0]
		}
	}
}

// mapRange gives codes the texts of an array, or a text whose last character counts up.
func (f *pdfFile) mapRange(font *pdfFont, first, last int, target pdfObject) {
	for i, item := range target.items {
		f.setText(font, first+i, targetText(item))
	}
	text := []rune(targetText(target))
	for code := first; code <= min(last, 0xFFFF) && len(text) > 0; code++ {
		f.setText(font, code, string(text))
		text[len(text)-1]++
	}
}

func targetText(target pdfObject) string {
	if len(target.text) == 1 {
		return string(rune(target.text[0]))
	}
	return decode(utf16BE, []byte(target.text))
}

func codeOf(text string) (code int) {
	for i := range min(len(text), 4) {
		code = code<<8 | int(text[i])
	}
	return code
}

// glyphList is the Adobe Glyph List: a line "name;code code" for each glyph, sorted by name.
//
//go:embed glyphs.txt
var glyphList string

var glyphs = sync.OnceValue(func() []string { return strings.Split(strings.TrimSpace(glyphList), "\n") })

// glyphText follows Adobe's rules for names such as "eacute", "f_i", "a.sc" and "uni20AC".
func glyphText(name string) string {
	var text strings.Builder
	name, _, _ = strings.Cut(name, ".")
	for part := range strings.SplitSeq(name, "_") {
		codes := ""
		if i, _ := slices.BinarySearch(glyphs(), part+";"); i < len(glyphs()) && strings.HasPrefix(glyphs()[i], part+";") {
			codes = glyphs()[i][len(part)+1:]
		} else if digits, found := strings.CutPrefix(part, "u"); found {
			codes = strings.TrimPrefix(digits, "ni")
		}
		for digits := range strings.FieldsSeq(codes) {
			if code, err := strconv.ParseUint(digits, 16, 21); err == nil {
				text.WriteRune(rune(code))
			}
		}
	}
	return text.String()
}
