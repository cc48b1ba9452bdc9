package attachment

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxToken bounds one tag, or one run of text between tags.
const maxToken = 16 << 20

var (
	utf16LE = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	utf16BE = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
)

// decode cannot fail: what is not valid becomes U+FFFD.
func decode(from encoding.Encoding, data []byte) string {
	text, _ := from.NewDecoder().Bytes(data)
	return string(text)
}

var codePageNames = map[int]string{
	932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5", 866: "ibm866", 1200: "utf-16le", 10000: "macintosh", 65001: "utf-8",
}

// codePage returns the encoding that Windows gives a number, or else Western European.
func codePage(number int) encoding.Encoding {
	return namedEncoding(cmp.Or(codePageNames[number], "windows-"+strconv.Itoa(number)))
}

func namedEncoding(name string) encoding.Encoding {
	if found, _ := charset.Lookup(name); found != nil {
		return found
	}
	return charmap.Windows1252
}

// decoded returns a file as UTF-8, and the name that Elasticsearch gives its encoding.
func decoded(file []byte) (io.Reader, string) {
	from, name, _ := charset.DetermineEncoding(file, "") // by a byte order mark, a meta tag or the first kilobyte
	switch {
	case name != "windows-1252":
		name = strings.Replace(strings.ToUpper(name), "WINDOWS", "windows", 1)
	case utf8.Valid(file) && slices.ContainsFunc(file, func(b byte) bool { return b >= utf8.RuneSelf }):
		from, name = unicode.UTF8, "UTF-8"
	case !slices.ContainsFunc(file, func(b byte) bool { return b == '\r' || 0x80 <= b && b < 0xA0 }):
		name = "ISO-8859-1"
	}
	return transform.NewReader(bytes.NewReader(file), unicode.BOMOverride(from.NewDecoder())), name
}

var textTypes = map[string]string{
	".csv": "text/csv", ".tsv": "text/tab-separated-values", ".md": "text/x-web-markdown", ".json": "application/json",
	".eml": "message/rfc822",
}

func readText(e *extraction, file []byte) {
	extension := strings.ToLower(path.Ext(e.Name))
	if extension == ".html" || extension == ".htm" {
		e.ContentType = "text/html"
		readHTML(e, file)
		return
	}
	e.ContentType = cmp.Or(textTypes[extension], "text/plain")
	readVerbatim(e, file)
}

// readVerbatim also reads mail, with its headers and its parts still encoded: Elasticsearch has no parser for it.
func readVerbatim(e *extraction, file []byte) {
	text, name := decoded(file)
	e.ContentType += "; charset=" + name
	if e.MaxCharacters >= 0 {
		text = io.LimitReader(text, int64(e.MaxCharacters+1)*utf8.UTFMax)
	}
	all, err := e.readAll(text)
	check(err)
	e.write(string(all))
	e.write("\n")
}

var (
	htmlBlocks = []atom.Atom{
		atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Br, atom.Button, atom.Caption, atom.Dd, atom.Div, atom.Dl, atom.Dt,
		atom.Figcaption, atom.Footer, atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hr, atom.Label,
		atom.Li, atom.Main, atom.Nav, atom.Ol, atom.Option, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table, atom.Tr, atom.Ul,
	}
	htmlProperties = map[string]string{"author": "author", "keywords": "keywords", "description": "description", "date": "date"}
)

func readHTML(e *extraction, file []byte) {
	text, name := decoded(file)
	e.ContentType += "; charset=" + name
	e.writeHTML(text)
}

// writeHTML builds no tree, so nesting costs nothing.
func (e *extraction) writeHTML(text io.Reader) {
	tokens := html.NewTokenizer(meteredReader{text, e})
	tokens.SetMaxBuf(maxToken)
	for opened := atom.Atom(0); ; {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			if !errors.Is(tokens.Err(), io.EOF) {
				check(tokens.Err())
			}
			e.separate("\n")
			return
		case html.TextToken:
			e.writeHTMLText(opened, tokens.Text())
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, _ := tokens.TagName()
			tag := atom.Lookup(name)
			opened = 0
			if kind == html.StartTagToken {
				opened = tag
			} else {
				tokens.NextIsNotRawText() // XHTML has <title/> and <script/>
			}
			switch {
			case tag == atom.Meta:
				e.describeByMeta(tokens)
			case tag == atom.Noscript || tag == atom.Iframe || tag == atom.Noframes:
				tokens.NextIsNotRawText()
			case tag == atom.Td || tag == atom.Th:
				e.separate("\t")
			case slices.Contains(htmlBlocks, tag):
				e.separate("\n")
			}
		default:
		}
	}
}

func (e *extraction) writeHTMLText(inside atom.Atom, text []byte) {
	switch {
	case inside == atom.Script || inside == atom.Style:
	case inside == atom.Title:
		e.describe("title", string(text))
	case len(bytes.TrimSpace(text)) == 0:
		e.separate(" ")
	default:
		e.write(string(text))
	}
}

func (e *extraction) describeByMeta(tokens *html.Tokenizer) {
	var name, content string
	for more := true; more; {
		var key, value []byte
		key, value, more = tokens.TagAttr()
		switch string(key) {
		case "name":
			name = strings.ToLower(string(value))
		case "content":
			content = string(value)
		}
	}
	e.describe(htmlProperties[name], content)
}
