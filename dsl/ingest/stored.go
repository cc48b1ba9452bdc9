package ingest

import (
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script"
)

// Checked compiles a pipeline's definition, and returns it in the form in which it is stored.
func Checked(id string, body []byte, scripts script.Store) ([]byte, error) {
	if _, err := Parse(id, body, scripts); err != nil {
		return nil, err
	}
	return script.Compact(parse.TrimBOM(body)), nil
}

// IfVersion checks the old definition's version, and returns the new definition with another one.
func IfVersion(id string, old, body []byte, expected int64) ([]byte, error) {
	before, _ := painless.ParseJSON(old)
	after, _ := painless.ParseJSON(body)
	current, _ := before.Map().Get("version")
	switch next, _ := after.Map().Get("version"); {
	case current.IsNull() || current.Long() != expected:
		return nil, compat.IllegalArgument("version conflict, required version [%d] for pipeline [%s] but current version is [%s]",
			expected, id, new(painless.Machine).ToString(current))
	case next.IsNull():
		after.Map().Put("version", painless.Long(expected+1))
	case next.Long() == expected:
		return nil, compat.IllegalArgument("cannot update pipeline [%s] with the same version [%d]", id, expected)
	}
	return painless.AppendJSON(nil, after)
}
