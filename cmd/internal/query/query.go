// Package query is the command "taut query": it asks a server in ES|QL or SQL, once or from a shell, and prints the tables.
package query

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/goccy/go-json"
	"golang.org/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/taut-search/taut/cmd/internal/client"
)

// Options are the command's flags.
type Options struct {
	Query  *string `arg:"" optional:"" help:"The query. Without one, it is read from standard input, or a shell starts."`
	Format string  `enum:",table,csv,ndjson" default:"" placeholder:"table|csv|ndjson" help:"By default table on a terminal, else ndjson."`
}

var (
	errPartial   = errors.New("the result is partial: some shards could not be read")
	errCancelled = errors.New("cancelled")
)

// session is what all queries of one run share.
type session struct {
	server       *client.Client
	format       string
	toTerminal   bool
	out, remarks io.Writer
}

func isTerminal(stream any) bool {
	f, isFile := stream.(*os.File)
	return isFile && term.IsTerminal(int(f.Fd()))
}

// Run runs one query, or a shell if there is none and the input is a terminal.
func Run(ctx context.Context, server *client.Client, o Options, in io.Reader, out, remarks io.Writer) error {
	server.RemoveTimeout()
	s := &session{server: server, format: o.Format, toTerminal: isTerminal(out), out: out, remarks: remarks}
	if s.format == "" {
		s.format = map[bool]string{true: "table", false: "ndjson"}[s.toTerminal]
	}
	if o.Query == nil && isTerminal(in) {
		return s.runShell(ctx, in.(*os.File))
	}
	if o.Query == nil {
		text, err := io.ReadAll(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
		if err != nil {
			return err
		}
		o.Query = new(string(text))
	}
	_, err := s.run(ctx, readStatement(*o.Query))
	return err
}

// page is a response of either language.
type page struct {
	Columns []column            `json:"columns"`
	Values  [][]json.RawMessage `json:"values"`
	Rows    [][]json.RawMessage `json:"rows"`
	Cursor  string              `json:"cursor"`
	Partial bool                `json:"is_partial"`
}

type column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

type request struct {
	Query  string `json:"query,omitempty"`
	Cursor string `json:"cursor,omitempty"`
}

// run prints a statement's table, and returns the number of its rows. An interrupt hangs up, which cancels the query.
func (s *session) run(ctx context.Context, q statement) (rows int, err error) {
	if q.blank {
		return 0, errors.New("the query is empty")
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGPIPE) // so that the cursor is closed
	defer stop()
	path, next := "/_query", request{Query: q.text}
	if q.sql {
		path = "/_sql"
	}
	defer func() { s.closeCursor(ctx, next.Cursor) }()
	out, partial, warned := bufio.NewWriter(s.out), false, map[string]bool{}
	var table printer
	for next != (request{}) {
		var p page
		headers, err := s.server.Ask(ctx, path, next, &p)
		if ctx.Err() != nil {
			return rows, errCancelled
		}
		if err != nil {
			return rows, errors.New(explain(err, q.text))
		}
		if table == nil {
			table = s.newPrinter(out, p.Columns)
		}
		next, partial, rows = request{Cursor: p.Cursor}, partial || p.Partial, rows+len(p.Values)+len(p.Rows)
		table.print(append(p.Values, p.Rows...))
		err = out.Flush()
		if errors.Is(err, syscall.EPIPE) { // The reader has all that it wants.
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		s.warn(headers, warned)
	}
	if partial {
		return rows, errPartial
	}
	return rows, nil
}

// closeCursor gives back what the server holds for pages that will not be asked for.
func (s *session) closeCursor(ctx context.Context, cursor string) {
	const patience = 2 * time.Second
	if cursor == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer cancel()
	_, _ = s.server.Ask(ctx, "/_sql/close", request{Cursor: cursor}, nil) // Otherwise it expires.
}

// warn prints the text of each Warning header that is new.
func (s *session) warn(headers http.Header, warned map[string]bool) {
	for _, header := range headers.Values("Warning") {
		_, text, _ := strings.Cut(header, `"`)
		text = strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(strings.TrimSuffix(text, `"`))
		if decoded, err := url.PathUnescape(text); err == nil {
			text = decoded
		}
		if !warned[text] {
			warned[text] = true
			fmt.Fprintln(s.remarks, "warning:", visible(text))
		}
	}
}

// explain returns an error's message. Under each of its lines that names a place, it shows that place in the query.
func explain(err error, query string) string {
	place, source := regexp.MustCompile(`line \d+:\d+`), strings.Split(query, "\n")
	var lines []string
	for message := range strings.SplitSeq(err.Error(), "\n") {
		lines = append(lines, visible(message))
		var line, column int
		if _, err := fmt.Sscanf(place.FindString(message), "line %d:%d", &line, &column); err != nil || line < 1 || line > len(source) {
			continue
		}
		text := []rune(strings.ReplaceAll(strings.TrimSuffix(source[line-1], "\r"), "\t", " "))
		before := text[:min(max(column-1, 0), len(text))]
		lines = append(lines, "  "+visible(string(text)), "  "+strings.Repeat(" ", width(visible(string(before))))+"^")
	}
	return strings.Join(lines, "\n")
}
