package server

import (
	"cmp"
	"fmt"
	"mime"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/tabular"
)

// This file has what the routes of ES|QL and SQL share.

const (
	mediaCSV = "text/csv; charset=utf-8"
	mediaTSV = "text/tab-separated-values; charset=utf-8"
)

var (
	tableMediaTypes = map[tabular.Format]string{tabular.Aligned: compat.MediaText, tabular.CSV: mediaCSV, tabular.TSV: mediaTSV}
	acceptedTables  = map[string]tabular.Format{
		"text/plain": tabular.Aligned, "text/csv": tabular.CSV, "text/tab-separated-values": tabular.TSV,
	}
)

// layout returns how the client wants a table, and makes that the response's media type. The
// format parameter counts for more than the Accept header.
func (x *exchange) layout() (*tabular.Layout, error) {
	accepted, options, _ := mime.ParseMediaType(string(x.http.Request.Header.Peek("Accept"))) // Any other header means JSON.
	l := &tabular.Layout{
		Format:    cmp.Or(tabular.Format(strings.ToLower(x.params["format"])), acceptedTables[accepted], tabular.JSON),
		Delimiter: ',',
	}
	l.NoHeader = l.Format == tabular.CSV && strings.EqualFold(options["header"], "absent")
	if delimiter, given := x.params["delimiter"]; given {
		if l.Format != tabular.CSV {
			return nil, compat.IllegalArgument("parameter: [delimiter] can only be used with the [csv] format")
		}
		l.Delimiter, _ = utf8.DecodeRuneInString(delimiter)
		if utf8.RuneCountInString(delimiter) != 1 || strings.ContainsAny(delimiter, "\"\r\n\t") {
			return nil, compat.IllegalArgument("the delimiter must be one character, and not a quote, a tab or the end of a line")
		}
	}
	if l.Format == tabular.JSON {
		return l, nil
	}
	x.mediaType = tableMediaTypes[l.Format]
	if x.mediaType == "" {
		return nil, compat.Unsupported("the response format [%s]", l.Format)
	}
	return l, nil
}

// statement returns the request's body as a statement. It refers to the exchange's memory.
func (x *exchange) statement(language string) tabular.Statement {
	return tabular.Statement{Language: language, Body: x.body, Now: time.Now()}
}

// shardWarnings tells of the shards whose rows a table lacks. A table as text has no other way to say so.
func shardWarnings(shards *coordinate.Shards) []string {
	if len(shards.Failures) == 0 {
		return nil
	}
	first := shards.Failures[0]
	return []string{fmt.Sprintf("The result is partial: [%d] of [%d] shards failed. The first is %s: %s",
		len(shards.Failures), shards.Total, first.ID, first.Err)}
}

// The bounds on Warning headers, as proxies and clients limit the size of a response's headers.
const (
	maxWarningBytes  = 1000
	maxWarningsBytes = 7000
)

// warn adds a Warning header for each text, as far as they fit.
func (x *exchange) warn(texts []string) {
	size := 0
	for _, text := range texts {
		header := []byte(`299 Elasticsearch-8.19.0-taut "`)
		for _, c := range []byte(text) {
			switch {
			case len(header) >= maxWarningBytes:
			case c == '"' || c == '\\':
				header = append(header, '\\', c)
			case c == '%' || c < ' ' || c > '~':
				header = fmt.Appendf(header, "%%%02X", c)
			default:
				header = append(header, c)
			}
		}
		size += len(header)
		if size > maxWarningsBytes {
			x.http.Response.Header.Add("Warning", `299 Elasticsearch-8.19.0-taut "There were more warnings, which are left out."`)
			return
		}
		x.http.Response.Header.AddBytesV("Warning", append(header, '"'))
	}
}
