package attachment

import (
	"bytes"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

// rtfGroup is the state that a pair of braces saves and restores.
type rtfGroup struct {
	hidden   bool
	property string // where the text goes, if not into the content
	font     int
	fallback int // how many characters follow a \u for programs that do not know it
}

type rtfReader struct {
	*extraction
	rtfGroup
	rest      []byte
	saved     []rtfGroup
	codePage  int
	fontPages map[int]int
	// Text is gathered as bytes of a code page or as UTF-16, because a character may take several of either.
	bytes    []byte
	units    []uint16
	skipping int
	value    strings.Builder // of the property
	date     [5]int
}

var (
	rtfCharacters = map[string]rune{
		"par": '\n', "line": '\n', "row": '\n', "sect": '\n', "page": '\n', "\n": '\n', "\r": '\n', "tab": '\t', "cell": '\t',
		"footnote": ' ', "emdash": '—', "endash": '–', "bullet": '•', "lquote": '‘', "rquote": '’', "ldblquote": '“', "rdblquote": '”',
		"emspace": ' ', "enspace": ' ', "~": '\u00A0', "_": '-', "\\": '\\', "{": '{', "}": '}',
	}
	rtfProperties = map[string]string{
		"title": "title", "author": "author", "keywords": "keywords", "doccomm": "comments", "operator": "modifier",
		"creatim": "date", "revtim": "modified", "printim": "print_date",
	}
	rtfDateParts = map[string]int{"yr": 1, "mo": 2, "dy": 3, "hr": 4, "min": 5}
	// rtfCharsets holds the code page for each \fcharset.
	rtfCharsets = map[int]int{
		77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256, 186: 1257,
		204: 1251, 222: 874, 238: 1250,
	}
)

func readRTF(e *extraction, file []byte) {
	e.ContentType = "application/rtf"
	r := &rtfReader{extraction: e, rtfGroup: rtfGroup{fallback: 1}, rest: file, fontPages: map[int]int{}}
	for len(r.rest) > 0 {
		c := r.rest[0]
		r.rest = r.rest[1:]
		switch c {
		case '{':
			r.flush()
			if len(r.saved) == 100*maxDepth {
				fail("the file's groups are nested more than %d deep", len(r.saved))
			}
			r.saved = append(r.saved, r.rtfGroup)
		case '}':
			r.closeGroup()
		case '\\':
			r.control()
		case '\r', '\n', 0:
		default:
			r.addByte(c)
		}
	}
	r.flush()
	e.write("\n")
}

func (r *rtfReader) closeGroup() {
	r.flush()
	if len(r.saved) == 0 {
		return
	}
	property, last := r.property, len(r.saved)-1
	r.rtfGroup, r.saved, r.skipping = r.saved[last], r.saved[:last], 0
	if property == r.property {
		return
	}
	if d := r.date; d[0] != 0 {
		r.describe(property, time.Date(d[0], time.Month(d[1]), d[2], d[3], d[4], 0, 0, time.UTC).Format(time.RFC3339))
	}
	r.describe(property, r.value.String())
	r.value.Reset()
	clear(r.date[:])
}

func (r *rtfReader) addByte(c byte) {
	switch {
	case r.skipping > 0:
		r.skipping--
	case !r.hidden:
		if len(r.units) > 0 || len(r.bytes) > 4096 && c == ' ' {
			r.flush()
		}
		r.bytes = append(r.bytes, c)
	}
}

func (r *rtfReader) addUnit(unit uint16) {
	if len(r.bytes) > 0 {
		r.flush()
	}
	if !r.hidden {
		r.units = append(r.units, unit)
	}
}

func (r *rtfReader) flush() {
	if len(r.bytes)+len(r.units) == 0 {
		return
	}
	page, found := r.fontPages[r.font]
	if !found {
		page = r.codePage
	}
	text := decode(codePage(page), r.bytes) + string(utf16.Decode(r.units))
	r.bytes, r.units = r.bytes[:0], r.units[:0]
	if r.property == "" {
		r.write(text)
		return
	}
	r.hold(len(text))
	r.value.WriteString(text)
}

// span takes the bytes at the start that are among some.
func (r *rtfReader) span(among string) string {
	after := bytes.TrimLeft(r.rest, among)
	taken := r.rest[:len(r.rest)-len(after)]
	r.rest = after
	return string(taken)
}

// control reads what follows a backslash.
func (r *rtfReader) control() {
	if word := r.span("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"); word != "" {
		number, _ := strconv.Atoi(r.span("-0123456789")) // most words have none
		r.rest = bytes.TrimPrefix(r.rest, []byte(" "))
		r.apply(word, number)
		return
	}
	switch {
	case len(r.rest) >= 3 && r.rest[0] == '\'':
		if c, err := strconv.ParseUint(string(r.rest[1:3]), 16, 8); err == nil {
			r.addByte(byte(c))
		}
		r.rest = r.rest[3:]
	case len(r.rest) > 0:
		symbol := string(r.rest[:1])
		r.rest = r.rest[1:]
		r.apply(symbol, 0)
	}
}

func (r *rtfReader) apply(word string, number int) {
	switch word {
	case "u":
		r.addUnit(uint16(number))
		r.skipping = r.fallback
	case "uc":
		r.fallback = number
	case "ansicpg":
		r.codePage = number
	case "f":
		r.flush()
		r.font = number
	case "fcharset":
		if page, found := rtfCharsets[number]; found {
			r.hold(32)
			r.fontPages[r.font] = page
		}
	case "bin":
		r.rest = r.rest[min(max(number, 0), len(r.rest)):]
	case "*", "fonttbl", "colortbl", "stylesheet", "info", "pict", "fldinst", "listtable", "revtbl", "deleted", "sp":
		r.hidden = true
	case "shptxt":
		r.hidden = false
	default:
		if character, found := rtfCharacters[word]; found {
			r.addUnit(uint16(character))
		} else if property, found := rtfProperties[word]; found {
			r.flush()
			r.property, r.hidden = property, false
		} else if part, found := rtfDateParts[word]; found && r.property != "" {
			r.date[part-1] = number
		}
	}
}
