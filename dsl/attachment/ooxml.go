package attachment

import (
	"cmp"
	"path"
	"strconv"
	"strings"
)

// relationship is a link from one part of an Office file to another.
type relationship struct{ id, kind, target string }

func (a *archive) relationships(part string) (all []relationship) {
	folder, name := path.Split(part)
	for event := range a.events(folder + "_rels/" + name + ".rels") {
		if event.start == "Relationship" {
			r := relationship{event.attribute("Id"), path.Base(event.attribute("Type")), resolve(part, event.attribute("Target"))}
			a.hold(128 + len(r.id) + len(event.attribute("Type")) + len(r.target))
			all = append(all, r)
		}
	}
	return all
}

var officeProperties = map[string]string{
	"creator": "author", "keywords": "keywords", "created": "date", "modified": "modified", "lastModifiedBy": "modifier",
	"lastPrinted": "print_date", "Company": "publisher",
}

func (a *archive) readOfficeOpenXML() {
	const family = "application/vnd.openxmlformats-officedocument."
	var main string
	for _, r := range a.relationships("") {
		switch r.kind {
		case "officeDocument":
			main = r.target
		case "core-properties", "extended-properties":
			a.describeFrom(r.target, officeProperties)
		}
	}
	switch folder, _, _ := strings.Cut(main, "/"); {
	case a.parts[main] == nil || path.Ext(main) != ".xml":
	case folder == "word":
		a.ContentType = family + "wordprocessingml.document"
		a.writeParagraphs(main)
		for _, prefix := range []string{"header", "footer", "footnotes", "endnotes", "comments", "diagrams/data"} {
			for _, part := range a.numbered("word/" + prefix) {
				a.writeParagraphs(part)
			}
		}
	case folder == "ppt":
		a.ContentType = family + "presentationml.presentation"
		a.eachListed(main, "sldId", func(slide, _ string) { a.writeParagraphs(slide) })
	case folder == "xl":
		a.ContentType = family + "spreadsheetml.sheet"
		shared := a.sharedStrings()
		a.eachListed(main, "sheet", func(sheet, name string) {
			a.write(name + "\n")
			a.writeSheet(sheet, shared)
		})
	}
}

// eachListed visits the slides or sheets in the order of the main part. After each, it writes its notes and drawings.
func (a *archive) eachListed(main, element string, visit func(part, name string)) {
	targets := map[string]string{}
	for _, r := range a.relationships(main) {
		targets[r.id] = r.target
	}
	for event := range a.events(main) {
		for _, attribute := range event.attributes {
			if event.start != element || attribute.Name.Local != "id" || attribute.Name.Space == "" {
				continue
			}
			visit(targets[attribute.Value], event.attribute("name"))
			for _, r := range a.relationships(targets[attribute.Value]) {
				if r.kind == "notesSlide" || r.kind == "comments" || r.kind == "drawing" || r.kind == "diagramData" {
					a.writeParagraphs(r.target)
				}
			}
		}
	}
}

// writeParagraphs reads the text of Word and of drawings, which use the same names.
func (a *archive) writeParagraphs(part string) {
	hidden := 0
	// A fallback repeats the text for older programs, and tabs lists the tab stops.
	isHidden := func(name string) bool {
		return name == "Fallback" || name == "tabs" || name == "tabLst" || name == "moveFrom"
	}
	for event := range a.events(part) {
		switch {
		case isHidden(event.start):
			hidden++
		case isHidden(event.end):
			hidden--
		case hidden > 0:
		case event.inside == "t":
			a.write(string(event.text))
		case event.start == "tab":
			a.write("\t")
		case event.start == "noBreakHyphen":
			a.write("-")
		case event.start == "p" || event.end == "p" || event.start == "br" || event.start == "cr" || event.end == "comment":
			a.separate("\n")
		}
	}
}

func (a *archive) sharedStrings() (all []string) {
	var text []byte
	phonetic := false
	for event := range a.events("xl/sharedStrings.xml") {
		switch {
		case event.start == "rPh" || event.end == "rPh":
			phonetic = event.start != ""
		case event.inside == "t" && !phonetic:
			a.hold(len(event.text))
			text = append(text, event.text...)
		case event.end == "si":
			a.hold(32)
			all, text = append(all, string(text)), text[:0]
		}
	}
	return all
}

func (a *archive) writeSheet(part string, shared []string) {
	var cellType string
	for event := range a.events(part) {
		switch {
		case event.start == "c":
			cellType = cmp.Or(event.attribute("t"), "n")
			a.separate("\t")
		case event.end == "row":
			a.separate("\n")
		case event.inside == "t" || event.inside == "v":
			a.write(cellText(cellType, string(event.text), shared))
		}
	}
}

func cellText(cellType, value string, shared []string) string {
	switch cellType {
	case "s":
		i, err := strconv.Atoi(value)
		if err != nil || i < 0 || i >= len(shared) {
			return ""
		}
		return shared[i]
	case "b":
		return strings.ToUpper(strconv.FormatBool(value == "1"))
	case "n":
		if number, err := strconv.ParseFloat(value, 64); err == nil {
			return cellNumber(number)
		}
	}
	return value
}

// cellNumber writes the 15 digits that a spreadsheet shows at most.
func cellNumber(number float64) string { return strconv.FormatFloat(number, 'G', 15, 64) }
