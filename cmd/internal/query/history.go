package query

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// maxHistory is how many queries are remembered from one shell to the next.
const maxHistory = 1000

// history is the term.History of whole queries. Its file has one on each line, the newest last.
type history struct {
	queries []string
	file    *os.File // nil if there is none
}

// openHistory returns a history that can be used even if there is an error.
func openHistory() (*history, error) {
	h := new(history)
	folder, err := os.UserConfigDir()
	if err != nil {
		return h, err
	}
	path := filepath.Join(folder, "taut", "query_history")
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return h, err
	}
	h.file, err = os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return h, err
	}
	text, err := os.ReadFile(path)
	h.queries = strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	if len(h.queries) > maxHistory {
		h.queries = h.queries[len(h.queries)-maxHistory:]
		err = os.WriteFile(path, []byte(strings.Join(h.queries, "\n")+"\n"), 0o600)
	}
	return h, err
}

func (h *history) close() {
	if h.file != nil {
		h.file.Close()
	}
}

// remember adds a query, unless it repeats the last, or has a string of several lines.
func (h *history) remember(query string) error {
	if strings.Contains(query, "\n") || h.Len() > 0 && h.At(0) == query {
		return nil
	}
	h.queries = append(h.queries, query)
	if h.file == nil {
		return nil
	}
	_, err := fmt.Fprintln(h.file, query)
	return err
}

// Add is called for each line, which may be only a part of a query.
func (h *history) Add(string) {}

func (h *history) Len() int          { return len(h.queries) }
func (h *history) At(age int) string { return h.queries[len(h.queries)-1-age] }
