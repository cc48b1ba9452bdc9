// Package mustache fills in the templates of JSON requests.
package mustache

import (
	"io"
	"net/http"
	"strings"

	library "github.com/cbroglie/mustache"

	"github.com/taut-search/taut/compat"
)

// The most that a template may hold, and may make.
const (
	maxSourceSize = 65535
	maxOutputSize = 1 << 20
)

// Template is safe for concurrent use.
type Template struct{ parsed *library.Template }

// Parse reads a template. A partial, which would name a file, is always empty.
func Parse(source string) (*Template, error) {
	if len(source) > maxSourceSize {
		return nil, compat.IllegalArgument("exceeded max allowed inline script size in bytes [%d] with size [%d]", maxSourceSize, len(source))
	}
	parsed, err := library.ParseStringPartials(source, new(library.StaticProvider))
	if err != nil {
		return nil, compat.Errorf(http.StatusBadRequest, "script_exception", "the template cannot be read: %v", err)
	}
	parsed.Escape(func(text string) string {
		quoted := compat.AppendString(nil, text)
		return string(quoted[1 : len(quoted)-1])
	})
	return &Template{parsed}, nil
}

// Render escapes each value for a JSON string. Earlier parameters hide later ones.
func (t *Template) Render(params ...any) (string, error) {
	var out boundedText
	err := t.parsed.FRender(&out, params...)
	if out.overflowed {
		return "", compat.IllegalArgument("Mustache script result size limit exceeded: the limit is [%d] bytes", maxOutputSize)
	} else if err != nil {
		return "", compat.Errorf(http.StatusBadRequest, "script_exception", "the template cannot be filled in: %v", err)
	}
	return out.text.String(), nil
}

type boundedText struct {
	text       strings.Builder
	overflowed bool
}

func (b *boundedText) Write(data []byte) (int, error) {
	if b.overflowed = b.overflowed || b.text.Len()+len(data) > maxOutputSize; b.overflowed {
		return 0, io.ErrShortWrite
	}
	return b.text.Write(data)
}
