// Package mustache fills in the templates of searches and ingest pipelines, with
// Elasticsearch's functions toJson, join and url. It works on Painless values,
// under the same limits as a script.
package mustache

import (
	"net/http"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/script"
)

const maxDepth = 100

// Template is safe for concurrent use.
type Template struct {
	parts  []part
	escape func(dst []byte, text string) []byte
}

// part is some text, a variable or a section.
type part struct {
	tag   byte   // 0 for text, $ for an escaped variable, & for a raw one, # or ^ for a section
	text  string // or the name
	parts []part
}

// Parse reads a template whose variables are escaped for a media type, by default JSON.
func Parse(source, contentType string) (*Template, error) {
	if len(source) > script.MaxSize {
		return nil, compat.IllegalArgument("exceeded max allowed inline script size in bytes [%d] with size [%d]",
			script.MaxSize, len(source))
	}
	mediaType, _, _ := strings.Cut(contentType, ";")
	t := &Template{escape: escapers[mediaType]}
	if t.escape == nil {
		return nil, compat.IllegalArgument("No encoder found for media type [%s]", contentType)
	}
	var err error
	t.parts, err = (&parser{rest: source, open: "{{", close: "}}"}).section("", 0)
	return t, err
}

// Constant returns the text of a template that has no tags.
func (t *Template) Constant() (string, bool) {
	if len(t.parts) == 1 && t.parts[0].tag == 0 {
		return t.parts[0].text, true
	}
	return "", len(t.parts) == 0
}

func failure(format string, args ...any) error {
	return compat.Errorf(http.StatusBadRequest, "script_exception", format, args...).With("lang", script.Mustache)
}

type parser struct{ rest, open, close string }

// section reads up to the tag that closes name, or for "" to the end.
func (p *parser) section(name string, depth int) (parts []part, err error) {
	if depth > maxDepth {
		return nil, failure("sections are nested more than %d deep", maxDepth)
	}
	for {
		text, rest, found := strings.Cut(p.rest, p.open)
		p.rest = rest
		if text != "" {
			parts = append(parts, part{text: text})
		}
		if !found && name != "" {
			return nil, failure("Failed to close '%s' tag", name)
		} else if !found {
			return parts, nil
		}
		next, err := p.tag()
		switch next.tag {
		case '/':
			if function, _, _ := strings.Cut(name, " "); name == "" || next.text != name && next.text != function {
				return nil, failure("Mismatched start/end tags: %s != %s", name, next.text)
			}
			return parts, nil
		case '#', '^':
			next.parts, err = p.section(next.text, depth+1)
		case '>', '<':
			err = failure("Cannot expand '%s' because partial templates are not supported", next.text)
		case '=':
			err = p.setDelimiters(next.text)
		}
		if err != nil {
			return nil, err
		}
		if next.tag != '!' && next.tag != '=' {
			parts = append(parts, next)
		}
	}
}

func (p *parser) tag() (part, error) {
	closing := p.close
	if strings.HasPrefix(p.rest, "{") {
		closing = "}" + closing
	}
	inside, rest, closed := strings.Cut(p.rest, closing)
	p.rest = rest
	if !closed || strings.TrimSpace(inside) == "" {
		return part{}, failure("Improperly closed or empty variable: %.40s", inside)
	}
	switch tag, name := inside[0], strings.TrimSpace(inside[1:]); {
	case tag == '{':
		return part{tag: '&', text: name}, nil
	case strings.IndexByte("#^/&!=<>", tag) >= 0:
		return part{tag: tag, text: name}, nil
	}
	return part{tag: '$', text: strings.TrimSpace(inside)}, nil
}

func (p *parser) setDelimiters(text string) error {
	pair := strings.Fields(strings.TrimSuffix(text, "="))
	if len(pair) != 2 {
		return failure("Invalid delimiter string: %s", text)
	}
	p.open, p.close = pair[0], pair[1]
	return nil
}
