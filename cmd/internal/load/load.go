// Package load streams files of documents into an index.
package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/cmd/internal/progress"
)

const batchRecords = 5000

// Options are the command's arguments and flags.
type Options struct {
	Index    string   `arg:"" help:"The index, alias or data stream. It is created if need be."`
	Files    []string `arg:"" optional:"" name:"file" help:"NDJSON, bulk format, a JSON array or CSV, plain or gzipped. None, or -, is standard input."`
	ID       string   `name:"id" placeholder:"FIELD" help:"Take ids from this field, so that loading again replaces the documents."`
	Pipeline string   `placeholder:"NAME" help:"Send the documents through this ingest pipeline."`
	Format   string   `enum:",json,bulk,csv" default:"" placeholder:"json|bulk|csv" help:"The format, where the name and first line mislead."`
	Encoding string   `placeholder:"NAME" help:"The encoding, such as windows-1252, if it is not UTF-8 and has no byte order mark."`

	CSV CSVOptions `embed:"" group:"CSV"`
}

// record is a document ready to send, or the reason why a line gives none.
type record struct {
	client.Item
	line     int
	rejected error
	typed    bool // the types come from a table's columns, and not from dynamic mapping
}

// records iterates over a file's records. It ends with an error if the rest of the file cannot be
// read.
type records = iter.Seq2[record, error]

type loader struct {
	Options
	server           *client.Client
	meter            *progress.Meter
	loaded, rejected int
}

// Run loads the files in order, and reports to out. It fails if any row was rejected.
func Run(ctx context.Context, server *client.Client, options Options, stdin io.Reader, out io.Writer) error {
	l := &loader{Options: options, server: server, meter: progress.New(out)}
	if len(l.Files) == 0 {
		l.Files = []string{"-"}
	}
	for _, name := range l.Files {
		if _, err := os.Stat(name); err != nil && name != "-" {
			return err
		}
	}
	if err := server.Get(ctx, "/", nil); err != nil && client.Status(err) != http.StatusForbidden {
		return err
	}
	started := time.Now()
	l.meter.Start(l.Index, 0, 0)
	err := l.loadFiles(ctx, stdin)
	if l.loaded > 0 {
		// The user may lack the privilege to refresh. The documents then appear with the next
		// periodic refresh.
		_ = server.Do(ctx, http.MethodPost, client.Path(l.Index, "_refresh"), nil, nil)
	}
	l.meter.Printf("Loaded %d documents into %s in %.1f s.", l.loaded, l.Index, time.Since(started).Seconds())
	if l.rejected > 0 {
		err = errors.Join(err, fmt.Errorf("rejected rows: %d", l.rejected))
	}
	return err
}

func (l *loader) loadFiles(ctx context.Context, stdin io.Reader) error {
	for _, name := range l.Files {
		var err error
		if name == "-" {
			name = "stdin"
			err = l.load(ctx, name, stdin)
		} else {
			err = l.loadFile(ctx, name)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (l *loader) loadFile(ctx context.Context, name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	return l.load(ctx, name, file)
}

func (l *loader) load(ctx context.Context, name string, raw io.Reader) error {
	contents, err := l.open(ctx, name, raw)
	if err != nil {
		return err
	}
	// The mapping is only used for warnings, so errors are ignored.
	before, _ := l.mappedTypes(ctx)
	seen := fieldSample{fields: map[string][]cell{}}
	err = l.send(ctx, name, contents, &seen)
	after, _ := l.mappedTypes(ctx)
	for _, warning := range seen.warnings(before, after) {
		l.meter.Printf("%s:%s", name, warning)
	}
	return err
}

// send stores all records, and reads the next batch while the previous one is being stored. Only
// one batch is in flight, so that writes to one id keep their order.
func (l *loader) send(ctx context.Context, name string, contents records, seen *fieldSample) error {
	stored := make(chan error, 1)
	stored <- nil
	var batch []record
	var size int
	var unreadable error
	for r, err := range contents {
		unreadable = err
		if err != nil {
			break
		}
		if r.Action == nil && r.rejected == nil {
			seen.add(r)
			r.Action, r.rejected = actionFor(r.Document, l.ID)
		}
		batch = append(batch, r)
		size += len(r.Document)
		if len(batch) < batchRecords && size < client.BulkBytes {
			continue
		}
		if err := <-stored; err != nil {
			return err
		}
		go func(batch []record) { stored <- l.store(ctx, name, batch) }(batch)
		batch, size = nil, 0
	}
	if err := <-stored; err != nil {
		return err
	}
	return errors.Join(l.store(ctx, name, batch), unreadable)
}

func (l *loader) store(ctx context.Context, name string, batch []record) error {
	var items []client.Item
	for _, r := range batch {
		if r.rejected == nil {
			items = append(items, r.Item)
		}
	}
	query := ""
	if l.Pipeline != "" {
		query = "&pipeline=" + url.QueryEscape(l.Pipeline)
	}
	refusals, err := l.server.Bulk(ctx, l.Index, query, items)
	if err != nil {
		return fmt.Errorf("stopped in lines %d to %d: %w", batch[0].line, batch[len(batch)-1].line, err)
	}
	before := l.loaded
	for _, r := range batch {
		if r.rejected == nil {
			if refusals[0] != nil {
				r.rejected = refusals[0]
			}
			refusals = refusals[1:]
		}
		if r.rejected == nil {
			l.loaded++
		} else {
			l.rejected++
			l.meter.Printf("%s:%d: %v", name, r.line, r.rejected)
		}
	}
	l.meter.Add(l.loaded - before)
	return nil
}
