package suggest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/hits"
)

// Reduce merges the results of shards, and returns the value of "suggest".
func (q *Request) Reduce(results []Result, typedKeys bool) ([]byte, error) {
	dst := []byte{'{'}
	for i, sg := range q.suggestions {
		entries, err := sg.merge(results, i)
		if err != nil {
			return nil, err
		}
		name := sg.name
		if typedKeys {
			name = sg.kind + "#" + name
		}
		dst = append(compat.AppendString(dst, name), ":["...)
		for _, e := range entries {
			dst = append(e.appendJSON(dst), ',')
		}
		dst = append(hits.Close(dst, ']'), ',')
	}
	return hits.Close(dst, '}'), nil
}

func (sg *suggestion) merge(results []Result, at int) ([]Entry, error) {
	var merged []Entry
	for n, result := range results {
		if n == 0 {
			merged = slices.Clone(result[at])
			continue
		}
		if !slices.EqualFunc(merged, result[at], func(a, b Entry) bool { return a.Text == b.Text }) {
			return nil, compat.IllegalArgument("Can't merge suggest result, this might be caused by suggest calls across " +
				"multiple indices " +
				"with different analysis chains")
		}
		for i, e := range result[at] {
			merged[i].Options, merged[i].Cutoff = append(slices.Clip(merged[i].Options), e.Options...), max(merged[i].Cutoff, e.Cutoff)
		}
	}
	for i := range merged {
		e := &merged[i]
		e.Options = slices.DeleteFunc(sg.reduce(e.Options), func(o Option) bool { return e.Cutoff > 0 && float64(o.Score) <= e.Cutoff })
		e.Options = e.Options[:min(len(e.Options), sg.size)]
	}
	return merged, nil
}

// combine merges the options that have the same text.
func combine(options []Option) (combined []Option) {
	places := map[string]int{}
	for _, o := range options {
		at, seen := places[o.Text]
		if !seen {
			places[o.Text], combined = len(combined), append(combined, o)
			continue
		}
		first := &combined[at]
		first.Freq, first.Score = first.Freq+o.Freq, max(first.Score, o.Score)
		if o.Collated != nil && *o.Collated {
			first.Collated = o.Collated
		}
	}
	return combined
}

func byScore(a, b Option) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), b.Freq-a.Freq, strings.Compare(a.Text, b.Text))
}

func (e *Entry) appendJSON(dst []byte) []byte {
	dst = compat.AppendString(append(dst, `{"text":`...), e.Text)
	dst = strconv.AppendInt(append(dst, `,"offset":`...), int64(e.Offset), 10)
	dst = append(strconv.AppendInt(append(dst, `,"length":`...), int64(e.Length), 10), `,"options":[`...)
	for _, o := range e.Options {
		dst = append(o.appendJSON(dst), ',')
	}
	return append(hits.Close(dst, ']'), '}')
}

func (o *Option) appendJSON(dst []byte) []byte {
	dst = compat.AppendString(append(dst, `{"text":`...), o.Text)
	if len(o.Hit) > 0 {
		return append(append(append(dst, ','), o.Hit...), '}')
	}
	if o.Highlighted != "" {
		dst = compat.AppendString(append(dst, `,"highlighted":`...), o.Highlighted)
	}
	dst = hits.AppendScore(append(dst, `,"score":`...), o.Score)
	if o.Freq > 0 {
		dst = strconv.AppendInt(append(dst, `,"freq":`...), int64(o.Freq), 10)
	}
	if o.Collated != nil {
		dst = strconv.AppendBool(append(dst, `,"collate_match":`...), *o.Collated)
	}
	return append(dst, '}')
}
