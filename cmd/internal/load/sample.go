package load

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
)

const (
	maxSampledValues = 50_000
	// maxSampledLength is more than any number or date takes.
	maxSampledLength = 40
)

// fieldSample holds the first values of a JSON file, by field. JSON is sent as it is, and the
// server maps a new field by its first value alone. The sample shows where that was a poor guess.
type fieldSample struct {
	fields map[string][]cell
	values int
}

func (s *fieldSample) add(r record) {
	if !r.typed && s.values < maxSampledValues {
		_ = s.walk(jx.DecodeBytes(r.Document), "", r.line) // the document is valid
	}
}

func (s *fieldSample) walk(d *jx.Decoder, field string, line int) error {
	switch d.Next() {
	case jx.Object:
		return d.Obj(func(d *jx.Decoder, key string) error { return s.walk(d, strings.TrimPrefix(field+"."+key, "."), line) })
	case jx.Array:
		return d.Arr(func(d *jx.Decoder) error { return s.walk(d, field, line) })
	}
	raw, err := d.Raw()
	value := strings.Trim(string(raw[:min(len(raw), maxSampledLength)]), `" `)
	s.values++
	if s.values <= maxSampledValues && value != "" && !isPlaceholder(value) {
		s.fields[field] = append(s.fields[field], cell{line, value})
	}
	return err
}

// warnings returns a message for each new field whose mapped type does not suit its values.
func (s *fieldSample) warnings(before, after map[string]kind) (remarks []string) {
	for _, field := range slices.Sorted(maps.Keys(s.fields)) {
		if _, old := before[field]; old {
			continue
		}
		if at, warning := mappingWarning(s.fields[field], after[field]); warning != "" {
			remarks = append(remarks, fmt.Sprintf(
				"%d: the new field %q holds %s, but %s. To change that, map it in a new index and load again",
				at.line, field, at.value, warning))
		}
	}
	return remarks
}

func mappingWarning(values []cell, mapped kind) (cell, string) {
	those := func(fits func(string) bool) []cell {
		return slices.DeleteFunc(slices.Clone(values), func(cell cell) bool { return !fits(cell.value) })
	}
	switch mapped {
	case integer:
		if fractions := those(isFractional); len(fractions) > 0 {
			return fractions[0], "is searched as whole numbers, since its first value was one"
		}
	case text:
		if dates := those(isDate); 2*len(dates) > len(values) {
			return dates[0], "is searched as text, since its first value was no date in ISO 8601"
		}
		codes := slices.ContainsFunc(values, func(cell cell) bool { return isCode(cell) && !isNumber(cell.value) || isAddress(cell.value) })
		if numbers := those(isNumber); 2*len(numbers) > len(values) && !codes {
			return numbers[0], "is searched as text, since its first value was in quotes"
		}
	}
	return cell{}, ""
}

func isFractional(value string) bool {
	number, err := strconv.ParseFloat(value, 64)
	return err == nil && number != math.Trunc(number)
}
