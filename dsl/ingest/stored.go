package ingest

import (
	"strconv"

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
// Both must be valid.
func IfVersion(id string, old, body []byte, expected int64) ([]byte, error) {
	current, next := versionOf(old), versionOf(body)
	switch {
	case current == nil || *current != expected:
		shown := "null"
		if current != nil {
			shown = strconv.FormatInt(*current, 10)
		}
		return nil, compat.IllegalArgument("version conflict, required version [%d] for pipeline [%s] but current version is [%s]",
			expected, id, shown)
	case next != nil && *next == expected:
		return nil, compat.IllegalArgument("cannot update pipeline [%s] with the same version [%d]", id, expected)
	}
	after, _ := painless.ParseJSON(body)
	if next == nil {
		after.Map().Put("version", painless.Long(expected+1))
	}
	return painless.AppendJSON(nil, after)
}

// versionOf returns nil if a valid definition has no version.
func versionOf(definition []byte) (version *int64) {
	_ = parse.Read(definition, func(r *parse.Reader) error {
		return r.Options("pipeline", parse.Options{
			parse.Optional("version", r.Int64, &version),
			parse.Others(func(string) error { return r.Skip() }),
		})
	})
	return version
}
