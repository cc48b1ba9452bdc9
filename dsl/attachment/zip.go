package attachment

import (
	"archive/zip"
	"bytes"
	"cmp"
	"io"
	"iter"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
)

// archive is a zip file that may be a document. Archives inside it are not opened.
type archive struct {
	*extraction
	parts map[string]*zip.File
}

func readZip(e *extraction, file []byte) {
	// An entry of the directory takes some five times its size.
	e.hold(256 * bytes.Count(file, []byte("PK\x01\x02")))
	reader, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	check(err)
	a := &archive{e, map[string]*zip.File{}}
	for _, part := range reader.File {
		a.parts[part.Name] = part
	}
	switch {
	case a.parts["_rels/.rels"] != nil:
		a.readOfficeOpenXML()
	case a.parts["META-INF/container.xml"] != nil:
		a.readEPUB()
	case a.parts["content.xml"] != nil && cmp.Or(a.parts["META-INF/manifest.xml"], a.parts["mimetype"]) != nil:
		a.readOpenDocument()
	case a.parts["[Content_Types].xml"] != nil && strings.Contains(a.ContentType, "officedocument"),
		a.parts["mimetype"] != nil && a.ContentType == "application/epub+zip":
		fail("the file lacks the part that lists its contents")
	}
}

// open returns nothing to read for a part that is missing.
func (a *archive) open(name string) io.Reader {
	const costOfOpening = 4096
	a.spend(costOfOpening)
	if a.parts[name] == nil {
		return strings.NewReader("")
	}
	r, err := a.parts[name].Open()
	check(err)
	return r
}

func (a *archive) events(name string) iter.Seq[xmlEvent] { return a.xmlEvents(a.open(name)) }

// numbered returns the parts whose names start alike, with header2.xml before header10.xml.
func (a *archive) numbered(prefix string) []string {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(a.parts)), func(name string) bool {
		return !strings.HasPrefix(name, prefix) || !strings.HasSuffix(name, ".xml")
	})
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return names
}

// dublinCore maps the elements that all these formats share to properties.
var dublinCore = map[string]string{
	"title": "title", "description": "description", "identifier": "identifier", "contributor": "contributor", "coverage": "coverage",
	"publisher": "publisher", "relation": "relation", "rights": "rights", "source": "source", "type": "type",
}

func (a *archive) describeFrom(part string, properties map[string]string) {
	for event := range a.events(part) {
		if event.inside != "" {
			a.describe(cmp.Or(properties[event.inside], dublinCore[event.inside]), string(event.text))
		}
	}
}

// resolve returns the name of the part that another one refers to.
func resolve(from, target string) string {
	if unescaped, err := url.PathUnescape(target); err == nil {
		target = unescaped
	}
	if absolute, found := strings.CutPrefix(target, "/"); found {
		return absolute
	}
	return path.Join(path.Dir(from), target)
}

func (a *archive) readEPUB() {
	a.ContentType = "application/epub+zip"
	var root string
	for event := range a.events("META-INF/container.xml") {
		root = cmp.Or(root, event.attribute("full-path"))
	}
	a.describeFrom(root, map[string]string{"creator": "author", "date": "date", "subject": "keywords"})
	chapters := map[string]string{}
	for event := range a.events(root) {
		switch event.start {
		case "item":
			id, chapter := event.attribute("id"), resolve(root, event.attribute("href"))
			a.hold(64 + len(id) + len(chapter))
			chapters[id] = chapter
		case "itemref":
			a.writeHTML(fromUTF16(a.open(chapters[event.attribute("idref")])))
		}
	}
}

var openDocumentProperties = map[string]string{
	"initial-creator": "author", "creator": "modifier", "creation-date": "date", "date": "modified", "print-date": "print_date",
	"generator": "creator_tool",
}

func (a *archive) readOpenDocument() {
	const maxTypeLength = 100
	declared, err := io.ReadAll(io.LimitReader(a.open("mimetype"), maxTypeLength))
	check(err)
	if bytes.HasPrefix(declared, []byte("application/vnd.oasis.opendocument.")) {
		a.ContentType = strings.ToValidUTF8(string(bytes.TrimSpace(declared)), "")
	}
	for event := range a.events("META-INF/manifest.xml") {
		if event.start == "encryption-data" {
			check(errEncrypted)
		}
		if event.attribute("full-path") == "/" {
			a.ContentType = cmp.Or(event.attribute("media-type"), a.ContentType)
		}
	}
	a.describeFrom("meta.xml", openDocumentProperties)
	var keywords []string
	for event := range a.events("meta.xml") {
		if event.inside == "keyword" {
			a.hold(32 + len(event.text))
			keywords = append(keywords, string(event.text))
		}
	}
	a.describe("keywords", strings.Join(keywords, ", "))
	a.writeOpenDocument("content.xml")
	if strings.Contains(a.ContentType, ".text") {
		a.writeOpenDocument("styles.xml") // headers and footers
	}
}

func (a *archive) writeOpenDocument(part string) {
	paragraphs, hidden := 0, 0 // how many are open
	isHidden := func(name string) bool {
		return name == "tracked-changes" || name == "note-citation" || name == "creator" || name == "date" || name == "binary-data"
	}
	for event := range a.events(part) {
		switch {
		case isHidden(event.start):
			hidden++
		case isHidden(event.end):
			hidden--
		case hidden > 0:
		case event.start == "p" || event.start == "h":
			paragraphs++
			a.separate("\n")
		case event.end == "p" || event.end == "h":
			paragraphs--
			a.separate("\n")
		case event.start == "line-break":
			a.separate("\n")
		case event.start == "s":
			a.write(" ")
		case event.start == "tab":
			a.write("\t")
		case paragraphs > 0:
			a.write(string(event.text))
		}
	}
}
