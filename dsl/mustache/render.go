package mustache

import (
	"net/url"
	"slices"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/painless"
)

// MaxOutput is the most bytes that a template may make.
const MaxOutput = 1 << 20

// PlainText is the media type whose variables are not escaped.
const PlainText = "text/plain"

var escapers = map[string]func(dst []byte, text string) []byte{
	"": appendJSONText, "application/json": appendJSONText, "application/x-www-form-urlencoded": appendURLText,
	PlainText: func(dst []byte, text string) []byte { return append(dst, text...) },
}

func appendJSONText(dst []byte, text string) []byte {
	start := len(dst)
	dst = compat.AppendString(dst, text)
	return slices.Delete(dst[:len(dst)-1], start, start+1)
}

// javaURLs corrects the characters that Java's URLEncoder and Go's encode differently.
var javaURLs = strings.NewReplacer("%2A", "*", "~", "%7E")

func appendURLText(dst []byte, text string) []byte {
	return append(dst, javaURLs.Replace(url.QueryEscape(text))...)
}

type renderer struct {
	*Template
	m      *painless.Machine
	scopes []painless.Value // the innermost last
	out    []byte
}

// Render looks each name up in the scopes, from the last. A name that no scope has renders as empty.
func (t *Template) Render(scopes ...painless.Value) (string, error) {
	if text, ok := t.Constant(); ok {
		return text, nil
	}
	r := renderer{Template: t, scopes: scopes}
	err := painless.Guard(func(m *painless.Machine) {
		r.m = m
		r.render(t.parts)
	})
	return string(r.out), err
}

func (r *renderer) render(parts []part) {
	r.m.Spend(1 + len(parts)*len(r.scopes))
	for i := range parts {
		switch p := &parts[i]; p.tag {
		case 0:
			r.out = append(r.out, p.text...)
		case '$':
			r.out = r.escape(r.out, r.text(r.find(p.text)))
		case '&':
			r.out = append(r.out, r.text(r.find(p.text))...)
		case '^':
			if len(r.items(r.find(p.text))) == 0 {
				r.render(p.parts)
			}
		default:
			r.section(p)
		}
		if len(r.out) > MaxOutput {
			painless.Throw("IllegalArgumentException", "Mustache script result size limit exceeded: the limit is [%d] bytes", MaxOutput)
		}
	}
}

func (r *renderer) text(v painless.Value) string {
	if v.IsNull() {
		return ""
	}
	return r.m.ToString(v)
}

// find takes the innermost scope that has the first part of a dotted name.
func (r *renderer) find(name string) painless.Value {
	for _, scope := range slices.Backward(r.scopes) {
		if name == "." {
			return scope
		}
		if v, ok := painless.ByPath(scope, name); ok {
			return v
		}
		if list, isSize := strings.CutSuffix(name, ".size"); isSize {
			if v, _ := painless.ByPath(scope, list); v.List() != nil {
				return painless.Int(v.List().Len())
			}
		}
	}
	return painless.Null
}

// items returns the scopes that a section is repeated in.
func (r *renderer) items(v painless.Value) []painless.Value {
	if items, ok := v.Object().(painless.Collection); ok {
		return items.Items(r.m)
	}
	if v.IsNull() || v.IsBool() && !v.Bool() || v.IsString() && v.Text() == "" {
		return nil
	}
	return []painless.Value{v}
}

func (r *renderer) section(p *part) {
	switch function, options, _ := strings.Cut(p.text, " "); strings.ToLower(function) {
	case "tojson":
		r.appendJSON(r.argument(p))
	case "join":
		r.appendJoined(r.argument(p), options)
	case "url":
		start := len(r.out)
		r.render(p.parts)
		r.out = appendURLText(r.out[:start], string(r.out[start:]))
	default:
		for _, item := range r.items(r.find(p.text)) {
			r.scopes = append(r.scopes, item)
			r.render(p.parts)
			r.scopes = r.scopes[:len(r.scopes)-1]
		}
	}
}

func (r *renderer) argument(p *part) painless.Value {
	if len(p.parts) != 1 || p.parts[0].tag != 0 {
		painless.Throw("IllegalArgumentException", "Mustache function [%s] must contain one and only one identifier", p.text)
	}
	return r.find(strings.TrimSpace(p.parts[0].text))
}

// appendJSON leaves a string without quotes, as Elasticsearch does, but escapes it.
func (r *renderer) appendJSON(v painless.Value) {
	if v.Object() == nil {
		r.out = r.escape(r.out, r.text(v))
		return
	}
	var err error
	r.out, err = painless.AppendJSON(r.out, v)
	painless.Check(err)
}

func (r *renderer) appendJoined(v painless.Value, options string) {
	delimiter := ","
	if quoted, ok := strings.CutPrefix(strings.TrimSpace(options), "delimiter='"); ok {
		delimiter = strings.TrimSuffix(quoted, "'")
	}
	for i, item := range r.items(v) {
		r.m.Spend(1)
		if i > 0 {
			r.out = append(r.out, delimiter...)
		}
		r.out = r.escape(r.out, r.text(item))
		if len(r.out) > MaxOutput {
			return
		}
	}
}
