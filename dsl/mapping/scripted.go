package mapping

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/javatime"
	"github.com/taut-search/taut/dsl/extract"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/engine/document"
)

// An indexed field can have the script of a runtime field. It runs once, when a document is written.
var (
	indexScript   = &parameter{name: "script", fallback: "null", read: readIndexScript}
	onScriptError = choice("on_script_error", `"fail"`, "fail", "continue").changing(freely)
)

// Compute returns the values of a runtime field for a document that has been parsed but not yet indexed.
type Compute func(m *Mapping, f *Field, source []byte, doc *document.Doc) (numbers []int64, terms []string, err error)

func readIndexScript(r *parse.Reader) (string, error) {
	var f runtimeField
	if err := f.readScript(r, "script"); err != nil {
		return "", err
	}
	text, err := json.Marshal(f.Script)
	return string(text), err
}

// bindScript gives a field its Scripted form, if its definition has a script.
func (m *Mapping) bindScript(d *definition, f *Field) error {
	if d.value(indexScript) == indexScript.fallback {
		return nil
	}
	var printed *printedScript
	_ = json.Unmarshal([]byte(d.value(indexScript)), &printed) // readIndexScript wrote it
	switch {
	case printed == nil:
		return nil
	case script.RuntimeField[f.Type] == nil:
		return d.unknownParameter(indexScript.name)
	case !f.Indexed && !f.DocValues:
		return parsingError("Cannot define script on field with index:false and doc_values:false")
	case len(d.children) > 0:
		return parsingError("Cannot define multifields on a field with a script")
	case f.nested != nil:
		return unsupported("A [script] on the nested field [%s]", f.Name)
	}
	for _, p := range []*parameter{nullValue, copyTo, ignoreMalformed, coerce} {
		if d.value(p) != p.fallback {
			return parsingError("Field [%s] cannot be set in conjunction with field [script]", p.name)
		}
	}
	how := &Runtime{Script: &script.Script{Source: printed.Source, Lang: printed.Lang, Params: printed.Params}}
	f.Scripted = &Field{Name: f.Name, Type: f.Type, Values: f.Values, DocValues: true, Runtime: how}
	f.ignoresScriptErrors = d.text(onScriptError) == "continue"
	m.scripted = append(m.scripted, f)
	_, err := how.Script.Compile(script.RuntimeField[f.Type], nil)
	return err
}

// IgnoresScriptError reports whether on_script_error covers a failure of an indexed field's script.
func (f *Field) IgnoresScriptError(err error) bool {
	return f.ignoresScriptErrors && !compat.IsMemoryRefusal(err)
}

// runScripts adds the values of the scripted fields to a document whose others are complete.
func (p *documentParser) runScripts(in *Document) error {
	for _, f := range p.mapping.scripted {
		numbers, terms, err := in.Compute(p.mapping, f.Scripted, in.Source, p.doc)
		if err == nil {
			err = p.addComputed(f, numbers, terms)
		}
		switch {
		case err == nil:
		case f.IgnoresScriptError(err):
			p.ignore(f)
		case p.accepted:
			_ = p.valueFailure(f, parse.Scalar{}, err) // which only records it
		default:
			return p.failure(documentError, "Error executing script on field [%s]", f.Name).CausedBy(err)
		}
	}
	return nil
}

func (w *writer) addComputed(f *Field, numbers []int64, terms []string) error {
	column := f.Values.column()
	for _, term := range terms {
		if _, err := w.write(f, parse.Text(column.Kind.TermText([]byte(term)))); err != nil {
			return err
		}
	}
	for _, n := range numbers {
		if column.Kind == Boolean { // which is indexed as a term too
			if _, err := w.write(f, parse.Text(strconv.FormatBool(n != 0))); err != nil {
				return err
			}
			continue
		}
		w.addNumber(f, n)
		if f.stored {
			var format *javatime.Format
			if d, isDate := f.Values.(dates); isDate {
				format = d.format
			}
			w.doc.Store(f.Name, column.AppendValue(nil, n, format))
		}
	}
	return nil
}

// checkPatterns refuses a new script that spells out a faulty grok or dissect pattern. Those that
// the previous mapping had are let be, since the first release stored them unchecked.
func (m *Mapping) checkPatterns(previous *Mapping) error {
	known := previous.scriptSources()
	for _, source := range m.scriptSources() {
		if slices.Contains(known, source) {
			continue
		}
		if err := extract.CheckPatterns(source); err != nil {
			return parsingError("Failed to parse mapping: %s", compat.AsError(err).Reason).CausedBy(err)
		}
	}
	return nil
}

func (m *Mapping) scriptSources() (sources []string) {
	for _, name := range slices.Sorted(maps.Keys(m.runtime)) {
		if s := m.runtime[name].Runtime.Script; s != nil {
			sources = append(sources, s.Source)
		}
	}
	for _, f := range m.scripted {
		sources = append(sources, f.Scripted.Runtime.Script.Source)
	}
	return sources
}
