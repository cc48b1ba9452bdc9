package query

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/term"
)

const (
	greeting = "Ask %s in ES|QL or SQL. End a query with ; or an empty line. Ctrl-C cancels, and Ctrl-D leaves.\n"

	firstPrompt, laterPrompt = "taut> ", "   -> "
)

// runShell reads and runs queries until the input ends. Prompts go with the remarks, so the tables can be redirected.
func (s *session) runShell(ctx context.Context, in *os.File) error {
	e := &editor{in: in, Writer: s.remarks}
	e.terminal = term.NewTerminal(e, firstPrompt)
	past, err := openHistory()
	if err != nil {
		fmt.Fprintln(s.remarks, "warning: the history will not be saved:", err)
	}
	defer past.close()
	e.terminal.History = past
	fmt.Fprintf(s.remarks, greeting, s.server.URL)
	for {
		q, err := e.read()
		if errors.Is(err, io.EOF) {
			fmt.Fprintln(s.remarks)
			return nil
		}
		if err != nil || isFarewell(q.text) {
			return err
		}
		if err := past.remember(strings.TrimSuffix(q.oneLine, ";") + ";"); err != nil {
			fmt.Fprintln(s.remarks, "warning: the history could not be saved:", err)
		}
		started := time.Now()
		if rows, err := s.run(ctx, q); err != nil {
			fmt.Fprintln(s.remarks, "error:", err)
		} else {
			fmt.Fprintf(s.remarks, "(%d %s, %s)\n", rows, map[bool]string{true: "row", false: "rows"}[rows == 1],
				time.Since(started).Round(100*time.Microsecond))
		}
	}
}

func isFarewell(text string) bool {
	return slices.Contains([]string{"exit", "quit"}, strings.ToLower(strings.TrimSpace(text)))
}

// editor reads queries from a terminal, which is in raw mode only meanwhile.
type editor struct {
	io.Writer
	in          *os.File
	terminal    *term.Terminal
	pending     []byte // keys that the Terminal has yet to read
	interrupted bool
}

// Read gives the Terminal its keys, one at a time. That would take Ctrl-C for the end of the input, and drop a tab.
func (e *editor) Read(p []byte) (int, error) {
	const interrupt, clearAndEnter = 3, "\x05\x15\r"
	if len(e.pending) == 0 {
		n, err := e.in.Read(p[:1])
		if n == 0 {
			return 0, err
		}
		switch p[0] {
		case interrupt:
			e.pending, e.interrupted = []byte(clearAndEnter), true
		case '\t':
			e.pending = []byte{' '}
		default:
			return 1, nil
		}
	}
	p[0], e.pending = e.pending[0], e.pending[1:]
	return 1, nil
}

// read returns the next query that is not blank.
func (e *editor) read() (statement, error) {
	fd := int(e.in.Fd())
	before, err := term.MakeRaw(fd)
	if err != nil {
		return statement{}, err
	}
	defer func() { _ = term.Restore(fd, before) }() // It fails only if the terminal is gone.
	e.terminal.SetBracketedPasteMode(true)
	defer e.terminal.SetBracketedPasteMode(false)
	for text := ""; ; {
		e.terminal.SetPrompt(map[bool]string{true: firstPrompt, false: laterPrompt}[text == ""])
		if columns, rows, err := term.GetSize(fd); err == nil && columns > 0 {
			_ = e.terminal.SetSize(columns, rows) // A failure to write shows in ReadLine too.
		}
		line, err := e.terminal.ReadLine()
		pasted := errors.Is(err, term.ErrPasteIndicator)
		if err != nil && !pasted {
			return statement{}, err
		}
		text += line + "\n"
		q := readStatement(strings.TrimSuffix(text, "\n"))
		switch {
		case e.interrupted || q.blank && !q.open:
			text, e.interrupted = "", false
		case q.ended || isFarewell(q.text) || line == "" && !pasted && !q.open:
			return q, nil
		}
	}
}
