package load

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"
)

// maxLineBytes is the default limit of a request, which a longer line could not fit.
const maxLineBytes = 100 << 20

// lineRecords reads NDJSON. A bad line does not disturb the next.
func lineRecords(text io.Reader) records {
	return func(yield func(record, error) bool) {
		scanner := bufio.NewScanner(text)
		scanner.Buffer(nil, maxLineBytes)
		line := 1
		for ; scanner.Scan(); line++ {
			if document := bytes.TrimSpace(scanner.Bytes()); len(document) > 0 && !yield(jsonRecord(line, bytes.Clone(document)), nil) {
				return
			}
		}
		if err := scanner.Err(); err != nil {
			yield(record{}, fmt.Errorf("stopped at line %d: %w", line, err))
		}
	}
}

func jsonRecord(line int, document []byte) record {
	r := record{line: line}
	// Files that were joined keep the byte order mark of each.
	r.Document = bytes.TrimPrefix(document, []byte("\ufeff"))
	switch {
	case !utf8.Valid(r.Document):
		r.rejected = errNotUTF8
	case !jx.Valid(r.Document):
		r.rejected = fmt.Errorf("this is not one JSON object: %w", json.Unmarshal(r.Document, new(json.RawMessage)))
	case r.Document[0] != '{':
		r.rejected = fmt.Errorf("a document is a JSON object, not %.40s", r.Document)
	}
	return r
}

// bulkRecords pairs each action with the line after it.
func bulkRecords(text io.Reader) records {
	return func(yield func(record, error) bool) {
		var action record
		for r, err := range lineRecords(text) {
			switch {
			case err != nil:
			case action.Document != nil:
				r.Action = action.Document
				action = record{}
			case r.rejected != nil || verbOf(r.Document) == "":
				err = fmt.Errorf("stopped at line %d: it is not an index, create, update or delete action", r.line)
			case verbOf(r.Document) == "delete":
				r.Action, r.Document = r.Document, nil
			default:
				action = r
				continue
			}
			if !yield(r, err) || err != nil {
				return
			}
		}
		if action.Document != nil {
			yield(record{line: action.line, rejected: errors.New("no document follows this action")}, nil)
		}
	}
}

func parseAction(line []byte) (verb string, metadata map[string]json.RawMessage) {
	var action map[string]map[string]json.RawMessage
	if json.Unmarshal(line, &action) == nil && len(action) == 1 {
		for _, verb := range []string{"index", "create", "update", "delete"} {
			if action[verb] != nil {
				return verb, action[verb]
			}
		}
	}
	return "", nil
}

func verbOf(line []byte) string {
	verb, _ := parseAction(line)
	return verb
}

// isAction reports whether a line is a bulk action, as opposed to a document whose only field is
// named like one.
func isAction(line []byte) bool {
	verb, metadata := parseAction(line)
	for _, key := range []string{"_id", "_index", "_type", "routing", "pipeline", "dynamic_templates", "require_alias"} {
		if metadata[key] != nil {
			return true
		}
	}
	return verb != "" && len(metadata) == 0
}

// streamRecords reads an array, or objects that are spread over several lines each.
func streamRecords(text io.Reader, inArray bool) records {
	return func(yield func(record, error) bool) {
		var uncounted bytes.Buffer // what the decoder has read beyond the offset counted
		decoder := json.NewDecoder(io.TeeReader(text, &uncounted))
		line := 1
		counted := int64(0)
		if inArray {
			// This skips the opening bracket, which the caller has checked.
			_, _ = decoder.Token()
		}
		for decoder.More() {
			var value json.RawMessage
			if err := decoder.Decode(&value); err != nil {
				yield(record{}, fmt.Errorf("stopped at the value after line %d: %w", line, err))
				return
			}
			line += bytes.Count(uncounted.Next(int(decoder.InputOffset()-counted)), []byte("\n"))
			counted = decoder.InputOffset()
			var compact bytes.Buffer
			_ = json.Compact(&compact, value) // the decoder has checked it
			if !yield(jsonRecord(line-bytes.Count(value, []byte("\n")), compact.Bytes()), nil) {
				return
			}
		}
		if inArray {
			if _, err := decoder.Token(); err != nil {
				yield(record{}, fmt.Errorf("the array is not closed after line %d: %w", line, err))
				return
			}
		}
		if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
			yield(record{}, fmt.Errorf("something other than documents follows line %d", line))
		}
	}
}

// createAction is the bulk action for a document without an id. It works for both indices and data
// streams.
var createAction = []byte(`{"create":{}}`)

func actionFor(document []byte, idField string) ([]byte, error) {
	if idField == "" {
		return createAction, nil
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(document, &fields); err != nil {
		return nil, err
	}
	switch id := string(fields[idField]); {
	case len(id) > len(`""`) && id[0] == '"':
		return []byte(`{"index":{"_id":` + id + `}}`), nil
	case id != "" && strings.Trim(id, "-0123456789") == "":
		return []byte(`{"index":{"_id":"` + id + `"}}`), nil
	}
	return nil, fmt.Errorf("[%s] holds no text or whole number to use as the id", idField)
}
