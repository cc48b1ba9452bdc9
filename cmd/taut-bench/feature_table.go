package main

import (
	"embed"
	"fmt"
	"regexp"
	"strings"
	"text/template"
)

// featureFiles are described in features/FORMS.txt, which sorts first.
//
//go:embed features
var featureFiles embed.FS

// featureIndex is an index of the table, with the classes that use it.
type featureIndex struct {
	name     string
	parts    map[string]*template.Template // create, documents, document and action
	features []*feature
}

// feature is a class of the table.
type feature struct {
	name, text string
	unchecked  bool
	steps      []step
}

// step is one request of a class. Its text is a method, a path and perhaps a body.
type step struct {
	once, untimed bool
	text          *template.Template
}

var (
	statementStart = regexp.MustCompile(`\n(\S)`)
	requestStart   = regexp.MustCompile(`^(once |untimed )?(GET|HEAD|POST|PUT|DELETE) `)
	commentLine    = regexp.MustCompile(`(?m)^#.*`)
)

// tableReader parses the files of the table. Forms carry over from one file to the next.
type tableReader struct {
	functions template.FuncMap
	forms     map[string]string
}

func readFeatures(d *dice) (indices []*featureIndex, err error) {
	files, err := featureFiles.ReadDir("features")
	if err != nil {
		return nil, err
	}
	r := &tableReader{functions: d.functions(), forms: map[string]string{}}
	for _, file := range files {
		text, err := featureFiles.ReadFile("features/" + file.Name())
		if err != nil {
			return nil, err
		}
		index := &featureIndex{name: strings.TrimSuffix(file.Name(), ".txt"), parts: map[string]*template.Template{}}
		statements := statementStart.ReplaceAllString(commentLine.ReplaceAllString(string(text), ""), "\x00$1")
		for statement := range strings.SplitSeq(statements, "\x00") {
			if err := r.add(index, strings.TrimSpace(statement)); err != nil {
				return nil, fmt.Errorf("%s: %w", file.Name(), err)
			}
		}
		indices = append(indices, index)
	}
	return indices, nil
}

func (r *tableReader) add(index *featureIndex, statement string) (err error) {
	name, text, _ := strings.Cut(statement, " ")
	group, member, isClass := strings.Cut(name, "/")
	switch {
	case !isClass:
		index.parts[name], err = r.parse(name, strings.ReplaceAll(text, "\n", ""))
	case member == "":
		r.forms[group] = text
	default:
		f := &feature{name: name, text: text}
		index.features = append(index.features, f)
		err = r.parseSteps(f, r.forms[group])
	}
	return err
}

func (r *tableReader) parseSteps(f *feature, form string) error {
	text, classUnchecked := strings.CutPrefix(f.text, "unchecked ")
	form, formUnchecked := strings.CutPrefix(form, "unchecked ")
	f.unchecked = classUnchecked || formUnchecked
	if !requestStart.MatchString(text) {
		text = strings.ReplaceAll(form, "BODY", text)
	}
	var requests []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if requestStart.MatchString(line) || requests == nil {
			requests = append(requests, "")
		}
		requests[len(requests)-1] += line
	}
	// The requests of a class are one set of templates, so each may use what another defines.
	set := template.New(f.name).Delims("<<", ">>").Funcs(r.functions)
	for i, request := range requests {
		var s step
		var err error
		request, s.once = strings.CutPrefix(request, "once ")
		request, s.untimed = strings.CutPrefix(request, "untimed ")
		if s.text, err = set.New(fmt.Sprint(f.name, " ", i)).Parse(request); err != nil {
			return err
		}
		f.steps = append(f.steps, s)
	}
	return nil
}

func (r *tableReader) parse(name, text string) (*template.Template, error) {
	return template.New(name).Delims("<<", ">>").Funcs(r.functions).Parse(text)
}

func render(t *template.Template) (string, error) {
	var text strings.Builder
	err := t.Execute(&text, nil)
	return text.String(), err
}

func (s step) request() (request, error) {
	text, err := render(s.text)
	method, rest, _ := strings.Cut(text, " ")
	path, body, _ := strings.Cut(rest, " ")
	return request{method, path, body}, err
}
