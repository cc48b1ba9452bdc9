package mapping

import (
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/analysis"
)

var (
	countingAnalyzer = &parameter{name: "analyzer", read: readString, mayChange: freely}
	countsGaps       = flag("enable_position_increments", true)

	tokenCountType = &fieldType{name: "token_count", build: buildTokenCount, parameters: []*parameter{
		index, docValues, store, countingAnalyzer, nullValue, countsGaps, copyTo, meta,
	}}
)

// tokenCounts is the Values of a field that takes texts, and is searched by their lengths.
type tokenCounts struct {
	integers
	analyzer   *analysis.Analyzer
	countsGaps bool
	field      *Field
}

func buildTokenCount(d *definition, f *Field, m *Mapping) (Values, error) {
	if err := d.require(countingAnalyzer); err != nil {
		return nil, err
	}
	analyzer, err := m.Analyzer(d.text(countingAnalyzer))
	return tokenCounts{integers: integers{"an integer", 32, true}, analyzer: analyzer, countsGaps: d.flag(countsGaps), field: f}, err
}

func (t tokenCounts) count(value parse.Scalar, tokens *analysis.Tokens) (int64, error) {
	if value.Kind == parse.Number && value == t.field.nullValue {
		return parse.ToInt64(value.Text)
	}
	if err := t.analyzer.Analyze(value.Text, tokens); err != nil {
		return 0, compat.IllegalArgument("%v", err)
	}
	if t.countsGaps {
		return int64(tokens.Positions), nil
	}
	var positions int64
	for i, token := range tokens.List {
		if i == 0 || token.Position != tokens.List[i-1].Position {
			positions++
		}
	}
	return positions, nil
}

func (t tokenCounts) add(w *writer, f *Field, value parse.Scalar) error {
	n, err := t.count(value, &w.tokens)
	if err == nil {
		w.addNumber(f, n)
	}
	return err
}

func (t tokenCounts) appendStored(dst []byte, value parse.Scalar) []byte {
	n, _ := t.count(value, new(analysis.Tokens))
	return strconv.AppendInt(dst, n, 10)
}
