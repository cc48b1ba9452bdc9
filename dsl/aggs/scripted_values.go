package aggs

import (
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// valueScript makes values for each document, or, if there is a field, from each of its values.
type valueScript struct {
	*perdoc.Script
	scripts  *perdoc.Session
	from, to mapping.Kind // from is Unmapped without a field
	encoding document.Encoding
}

// scripted returns the Source and the kind of what the script makes of a field's values, or of none.
func (v *valueSpec) scripted(p *planner, field values.Source, kind mapping.Kind) (values.Source, mapping.Kind, error) {
	compiled, err := p.Scripts().Compile(v.script, perdoc.Aggregated)
	s := valueScript{Script: compiled, scripts: p.Scripts(), to: kind, encoding: field.Encoding}
	if kind.IsGeo() {
		err = compat.IllegalArgument("value source of type [geopoint] is not supported by scripts")
	}
	if v.field != "" {
		s.from = kind
		if !kind.HasTerms() && kind != mapping.Date {
			s.to = mapping.Double // a script may turn integers into fractions
		}
	}
	return field.Derive(s.to.Type(), s.open), s.to, err
}

// valueRunner is one worker's valueScript on a leaf.
type valueRunner struct {
	valueScript
	runner *perdoc.Runner
	batch  *values.Batch
	buffer []byte
}

func (s valueScript) open(leaf *search.Leaf) values.Fill {
	r := &valueRunner{valueScript: s, runner: s.Open(leaf)}
	return r.fill
}

func (r *valueRunner) fill(b *values.Batch) (err error) {
	r.batch = b
	switch {
	case r.from != mapping.Unmapped:
		for at := 0; at < len(b.Input.Values) && err == nil; at++ {
			err = r.transform(b.Input.Owner(at), b.Input.Values[at])
		}
	case r.to == mapping.Double && r.runner.AddAllDoubles(b), r.to == mapping.Keyword && r.runner.AddAllStrings(b):
	default:
		for i := 0; i < len(b.Rows) && err == nil; i++ {
			err = r.run(i)
		}
	}
	return err
}

func (r *valueRunner) transform(i int, stored int64) error {
	switch {
	case r.from.HasTerms():
		r.runner.Set(script.OwnVariable, perdoc.TermValue(r.from, string(r.batch.InputTerm(stored))))
	case r.from == mapping.Date:
		r.runner.Set(script.OwnVariable, painless.Long(stored))
	default:
		r.runner.Set(script.OwnVariable, painless.Double(r.encoding.Float(stored)))
	}
	return r.run(i)
}

func (r *valueRunner) run(i int) (err error) {
	result := r.runner.OnBatch(r.batch, i)
	if many, ok := result.Object().(painless.Collection); ok {
		items := many.Items(r.runner.Machine)
		for j := 0; j < len(items) && err == nil; j++ {
			err = r.add(i, items[j])
		}
	} else {
		err = r.add(i, result)
	}
	if err == nil {
		err = r.scripts.Err()
	}
	return err
}

func (r *valueRunner) add(i int, v painless.Value) (err error) {
	switch {
	case v.IsNull():
		return nil
	case r.to.HasTerms():
		if err = r.setTerm(v); err == nil {
			r.batch.Add(i, r.batch.Intern(r.buffer))
		}
		return err
	case v.IsTime():
		v = painless.Long(v.Time().UnixMilli())
	case v.IsBool():
		v = painless.Long(v.Long())
	case !v.IsNumber():
		return compat.IllegalArgument("Unsupported script value [%s], expected a number, date, or boolean", r.runner.Text(v))
	}
	if r.to == mapping.Double {
		r.batch.Add(i, document.EncodeFloat64(v.Double()))
	} else {
		r.batch.Add(i, v.Long())
	}
	return nil
}

func (r *valueRunner) setTerm(v painless.Value) (err error) {
	if v.Object() != nil {
		if _, err := painless.AppendJSON(nil, v); err != nil && strings.Contains(err.Error(), "self-referencing") {
			return compat.IllegalArgument("Iterable object is self-referencing itself (ScriptBytesValues value)")
		}
	}
	if r.to == mapping.IP || r.to == mapping.Version {
		r.buffer, err = r.to.ParseTerm(parse.Text(r.runner.Text(v)))
	} else {
		r.buffer = append(r.buffer[:0], r.runner.Text(v)...)
	}
	return err
}
