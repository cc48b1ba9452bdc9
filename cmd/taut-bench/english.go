package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/goccy/go-json"
)

// The default text corpus is read from Debian packages at run time: the GNU
// Collaborative International Dictionary of English, Princeton's WordNet, and
// the Linux kernel's documentation.
const (
	dictionaries = "/usr/share/dictd"
	kernelDocs   = "/usr/share/doc/linux-doc/Documentation/"
)

type article struct {
	Title  string `json:"title"`
	Source string `json:"source"`
	Body   string `json:"body"`
}

// readEnglish returns one JSON document for each dictionary entry and each
// passage of the kernel's documentation.
func readEnglish() (docs [][]byte, err error) {
	add := func(title, source, body string) {
		// Encoding strings cannot fail.
		doc, _ := json.Marshal(article{title, source, strings.Join(strings.Fields(strings.ToValidUTF8(body, " ")), " ")})
		docs = append(docs, doc)
	}
	for _, name := range []string{"gcide", "wn"} {
		text, err := readGzip(filepath.Join(dictionaries, name+".dict.dz"))
		if err != nil {
			return nil, fmt.Errorf("%w: install dict-gcide, dict-wn and linux-doc, or give --text", err)
		}
		for _, entry := range splitEntries(text) {
			headword, _, _ := strings.Cut(entry, "\n")
			headword, _, _ = strings.Cut(headword, ` \`)
			add(strings.ToValidUTF8(headword, " "), name, entry)
		}
	}
	err = filepath.WalkDir(kernelDocs, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".rst.gz") || strings.Contains(path, "/translations/") {
			return err
		}
		text, err := readGzip(path)
		for _, passage := range splitPassages(text) {
			add(strings.TrimSuffix(filepath.Base(path), ".rst.gz"), "linux", passage)
		}
		return err
	})
	return docs, err
}

func readGzip(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	reader, err := gzip.NewReader(file)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(reader)
	return string(text), err
}

// splitEntries cuts a dictionary before each line that is not indented.
func splitEntries(text string) []string {
	return splitBefore(text, func(entry, line string) bool {
		return line[0] > ' ' && strings.Contains(entry, "\n ")
	})
}

// splitPassages cuts prose at the first blank line after a few sentences.
func splitPassages(text string) []string {
	const leastBytes = 400
	return splitBefore(text, func(passage, line string) bool { return line == "\n" && len(passage) >= leastBytes })
}

func splitBefore(text string, starts func(part, line string) bool) (parts []string) {
	start, end := 0, 0
	for line := range strings.Lines(text) {
		if starts(text[start:end], line) {
			parts = append(parts, text[start:end])
			start = end
		}
		end += len(line)
	}
	return append(parts, text[start:])
}
