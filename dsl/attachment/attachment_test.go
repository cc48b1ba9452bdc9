package attachment

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// sample returns a file that LibreOffice saved. Those that are encrypted went through qpdf.
func sample(name string) []byte {
	return must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(name)))))))
}

func TestFormats(t *testing.T) {
	datadriven.RunTest(t, "testdata/formats", func(_ *testing.T, d *datadriven.TestData) string {
		file := []byte(d.Input)
		if d.Cmd == "file" {
			file = sample("testdata/" + d.Input + ".gz")
		}
		result, err := Extract(file, Options{MaxCharacters: -1})
		if err != nil {
			return err.Error()
		}
		out := fmt.Sprintf("%s\n%q\n", result.ContentType, result.Text)
		for _, property := range slices.Sorted(maps.Keys(result.Metadata)) {
			out += fmt.Sprintf("%s: %.30s\n", property, result.Metadata[property])
		}
		return out
	})
}

func TestEncodings(t *testing.T) {
	for file, want := range map[string]string{
		"caf\xE9":                              "text/plain; charset=ISO-8859-1 café\n",
		"\x93so\x94":                           "text/plain; charset=windows-1252 “so”\n",
		"\uFEFFcafé":                           "text/plain; charset=UTF-8 café\n",
		"\xFF\xFEh\x00\xE9\x00":                "text/plain; charset=UTF-16LE hé\n",
		"<html><meta charset=koi8-r>\xC4\xC1":  "text/html; charset=KOI8-R да\n",
		"\x89PNG\r\n\x1A\n\x00\x00\x00\rIHDR ": "image/png ",
		"":                                     "application/octet-stream ",
	} {
		result := must(Extract([]byte(file), Options{MaxCharacters: -1}))
		if got := result.ContentType + " " + result.Text; got != want {
			t.Errorf("%q gives %q, want %q", file, got, want)
		}
	}
}

func TestUnusualFiles(t *testing.T) {
	const odt, declared = "application/vnd.oasis.opendocument.text", `<?xml version="1.0" encoding="UTF-16"?><t>café</t>`
	little, big := must(utf16LE.NewEncoder().String(declared)), must(utf16BE.NewEncoder().String(declared))
	pdf := string(pdfOf("<</Contents 2 0 R /Resources <</Font <</F <</Subtype/Type1>> >> >> >>", "<<>> stream\nBT/F 9 Tf(in)Tj\nendstream"))
	for name, c := range map[string]struct {
		file       []byte
		kind, text string
	}{
		"no manifest":       {zipOf("content.xml", "<p>café</p>", "mimetype", odt), odt, "café"},
		"UTF-16LE":          {wordFile("\xFF\xFE" + little), "wordprocessingml", "café"},
		"UTF-16BE":          {wordFile("\xFE\xFF" + big), "wordprocessingml", "café"},
		"no mark":           {wordFile(little), "wordprocessingml", "café"},
		"UTF-16 in name":    {wordFile(declared), "wordprocessingml", "café"},
		"a mention of PDF":  {[]byte("It starts with %PDF-1.4."), "text/plain", "It starts with %PDF-1.4."},
		"a page about PDF":  {[]byte("<html><p>%PDF-1.4"), "text/html", "%PDF-1.4"},
		"junk before a PDF": {[]byte("junk\n" + pdf), "application/pdf", "in"},
	} {
		result, err := Extract(c.file, Options{MaxCharacters: -1})
		if err != nil || !strings.Contains(result.ContentType, c.kind) || strings.TrimSpace(result.Text) != c.text {
			t.Errorf("%s: got %s, %q and %v", name, result.ContentType, result.Text, err)
		}
	}
}

func wordFile(body string) []byte {
	return zipOf("_rels/.rels", `<Relationship Type="x/officeDocument" Target="word/document.xml"/>`, "word/document.xml", body)
}

// zipOf takes the name and the content of each part in turn.
func zipOf(parts ...string) []byte {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for part := range slices.Chunk(parts, 2) {
		must(io.WriteString(must(w.Create(part[0])), part[1]))
	}
	must(0, w.Close())
	return file.Bytes()
}

func deflated(text string) string {
	var data bytes.Buffer
	w := must(zlib.NewWriterLevel(&data, zlib.BestSpeed))
	must(io.WriteString(w, text))
	must(0, w.Close())
	return data.String()
}

// pdfOf returns a file whose page tree is the first object.
func pdfOf(objects ...string) []byte {
	file := []byte("%PDF-1.4\ntrailer <</Root 99 0 R>> 99 0 obj <</Pages 1 0 R>> endobj\n")
	for i, object := range objects {
		file = fmt.Appendf(file, "%d 0 obj %s endobj\n", i+1, object)
	}
	return file
}

func TestHostileFiles(t *testing.T) {
	const page = "<</Contents 2 0 R /Resources <</Font <</F <</Subtype/Type1>> >> /XObject <</X 2 0 R>> >> >>"
	stream := func(entries, data string) string { return "<<" + entries + ">> stream\n" + data + "\nendstream" }
	doubling := []string{"<</Contents 2 0 R /Resources <</XObject <</X 2 0 R>> >> >>"}
	for i := range 60 {
		doubling = append(doubling, stream(fmt.Sprintf("/Subtype/Form /Resources <</XObject <</X %d 0 R>> >>", i+3), "/X Do /X Do"))
	}
	spaces := strings.Repeat(" ", 40<<20)
	for name, c := range map[string]struct {
		file []byte
		want string // a part of the error, or else the text
	}{
		"zip bomb":           {wordFile(strings.Repeat("<a>"+spaces[:1<<20], 60)), "unpacks to more than"},
		"long text":          {wordFile("<t>" + spaces[:5<<20]), "longer than 4 MB"},
		"deep elements":      {wordFile(strings.Repeat("<a>", 1e5) + "<t>end</t>"), "end"},
		"entities":           {wordFile(`<!DOCTYPE t [<!ENTITY x SYSTEM "other.xml">]><t>&x;</t>`), "&x;"},
		"flate bomb":         {pdfOf(page, stream("/Filter[/Fl/Fl]", deflated(deflated(spaces)))), "unpacks to more than"},
		"deep arrays":        {pdfOf(strings.Repeat("[", 1e6)), "nested more than 100"},
		"long array":         {pdfOf("[" + strings.Repeat("1 ", 1e6)), "more than 96 MB of memory"},
		"loop of pages":      {pdfOf("<</Kids[1 0 R 1 0 R]"+page[2:], stream("", "BT/F 9 Tf(once)Tj")), "once"},
		"loop of forms":      {pdfOf(page, stream("/Subtype/Form", "/X Do /F 9 Tf(a)Tj")), "aa"},
		"loop of references": {pdfOf("2 0 R", "1 0 R"), "has no pages"},
		"doubling forms":     {pdfOf(doubling...), "unpacks to more than"},
		"deep groups":        {[]byte(`{\rtf1` + strings.Repeat("{", 1e6)), "nested more than"},
		"no relationships":   {zipOf("[Content_Types].xml", "", "word/document.xml", "<t>lost</t>"), "lacks the part"},
		"cut zip":            {sample("testdata/letter.docx.gz")[:2000], "not a valid zip"},
	} {
		result, err := Extract(c.file, Options{MaxCharacters: -1})
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && strings.TrimSpace(result.Text) != c.want {
			t.Errorf("%s: got %.40q and %v, want %q", name, result.Text, err, c.want)
		}
	}
}

func TestRefusedMemoryEndsTheExtraction(t *testing.T) {
	full := errors.New("full")
	if _, err := Extract([]byte("text"), Options{MaxCharacters: -1, Reserve: func(int) error { return full }}); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

// FuzzExtract checks that a limit cuts the text of any file, and changes nothing else of it.
func FuzzExtract(f *testing.F) {
	for _, name := range must(filepath.Glob("testdata/*.gz")) {
		f.Add(sample(name), uint8(11))
	}
	f.Fuzz(func(t *testing.T, file []byte, limit uint8) {
		whole, err := Extract(file, Options{MaxCharacters: -1})
		if err != nil {
			return
		}
		cut, err := Extract(file, Options{MaxCharacters: int(limit)})
		fits := min(int(limit)-1, whole.Length) <= cut.Length && cut.Length <= int(limit)
		if err != nil || !fits || !strings.HasPrefix(whole.Text, cut.Text) {
			t.Errorf("cut at %d: %q, %v; whole: %q", limit, cut.Text, err, whole.Text)
		}
	})
}
