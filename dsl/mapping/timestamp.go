package mapping

import (
	"slices"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// TimestampField is what each document of a data stream has exactly one of.
const TimestampField = "@timestamp"

// RequireTimestamp is the update that makes a mapping fit for a data stream.
const RequireTimestamp = `{"_data_stream_timestamp":{"enabled":true}}`

var streamTimestamp = metadataSwitch("_data_stream_timestamp", "enabled", false).
	changing(func(from, _ string) bool { return from == `{"enabled":false}` })

func (m *Mapping) requireTimestamp(root *definition) error {
	if root.value(streamTimestamp) == streamTimestamp.fallback {
		return nil
	}
	problem := func(text string) error {
		return compat.IllegalArgument("data stream timestamp field [%s] %s", TimestampField, text)
	}
	f := m.fields[TimestampField]
	switch {
	case f == nil || f.Name != TimestampField:
		return problem("does not exist")
	case f.Type != dateType.name && f.Type != dateNanosType.name:
		return problem("is of type [" + f.Type + "], but [date,date_nanos] is expected")
	case !f.DocValues:
		return problem("doesn't have doc values")
	case f.nullValue.Given() || f.definition.flagOr(ignoreMalformed, false):
		return problem("may have neither [null_value] nor [ignore_malformed]")
	}
	m.timestamp, f.ignoreMalformed, f.add = f, false, addTimestamp
	return nil
}

func addTimestamp(w *writer, f *Field, value parse.Scalar) error {
	if w.requireSingleValue(f) != nil {
		return compat.IllegalArgument("data stream timestamp field [%s] encountered multiple values", TimestampField)
	}
	return f.Values.add(w, f, value)
}

func (w *writer) checkTimestamp() error {
	if f := w.mapping.timestamp; f != nil && !slices.Contains(w.once, f) {
		return compat.IllegalArgument("data stream timestamp field [%s] is missing", TimestampField)
	}
	return nil
}
