package mapping

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// parameter is one key of a field's definition. Its values are canonical JSON,
// so that they compare and print as text.
type parameter struct {
	name      string
	fallback  string // the default, which is not printed; if empty, any value given is
	read      func(*parse.Reader) (string, error)
	mayChange func(from, to string) bool // nil means never
	missing   bool                       // taut honours only the default
	shown     bool                       // the default is printed too
}

// The parameters that several types share.
var (
	index           = flag("index", true)
	docValues       = flag("doc_values", true)
	store           = flag("store", false)
	nullValue       = &parameter{name: "null_value", fallback: "null", read: readAny}
	ignoreMalformed = &parameter{name: "ignore_malformed", read: readBool, mayChange: freely}
	copyTo          = &parameter{name: "copy_to", fallback: "[]", read: readStrings, mayChange: freely}
	meta            = &parameter{name: "meta", fallback: "{}", read: readObject, mayChange: freely}
	// Ordinals are never global here, so there is nothing to load early.
	eagerOrdinals = &parameter{name: "eager_global_ordinals", fallback: "false", read: readBool, mayChange: freely}
	similarity    = &parameter{name: "similarity", fallback: "null", read: readString}
	// These two mean something only in a time series index.
	dimension = flag("time_series_dimension", false)
	metric    = choice("time_series_metric", "null", "gauge", "counter", "position")
	// Every type takes this, which says how much of a synthetic source is kept. taut keeps all of the real one.
	sourceKeep = choice("synthetic_source_keep", "", "none", "arrays", "all").changing(freely)
)

func flag(name string, fallback bool) *parameter {
	return &parameter{name: name, fallback: strconv.FormatBool(fallback), read: readBool}
}

func choice(name, fallback string, allowed ...string) *parameter {
	return &parameter{name: name, fallback: fallback, read: func(r *parse.Reader) (string, error) {
		v, err := readString(r)
		if err == nil && !slices.Contains(allowed, unquote(v)) {
			err = compat.IllegalArgument("Unknown value [%s] for field [%s] - accepted values are %v", unquote(v), name, allowed)
		}
		return v, err
	}}
}

func missing(name, fallback string) *parameter {
	return &parameter{name: name, fallback: fallback, read: readAny, missing: true}
}

func (p *parameter) changing(mayChange func(from, to string) bool) *parameter {
	p.mayChange = mayChange
	return p
}

func (p *parameter) alwaysShown() *parameter {
	p.shown = true
	return p
}

func freely(_, _ string) bool      { return true }
func onceOnly(from, _ string) bool { return from == "null" }
func offOnly(_, to string) bool    { return to == "false" }

func readBool(r *parse.Reader) (string, error) {
	var b bool
	err := r.Bool(&b)
	return strconv.FormatBool(b), err
}

func readCount(r *parse.Reader) (string, error) {
	var n int
	err := r.Int(&n)
	if n < 0 {
		err = compat.IllegalArgument("the value must be positive, got [%d]", n)
	}
	return strconv.Itoa(n), err
}

func readNumber(r *parse.Reader) (string, error) {
	var f float64
	err := r.Float64(&f)
	return string(compat.AppendDouble(nil, f)), err
}

func readString(r *parse.Reader) (string, error) {
	var s string
	err := r.String(&s)
	return quote(s), err
}

func readStrings(r *parse.Reader) (string, error) {
	list := []string{}
	if err := r.Strings(&list); err != nil {
		return "", err
	}
	text, err := json.Marshal(list)
	return string(text), err
}

func readObject(r *parse.Reader) (string, error) {
	if r.Kind() != parse.Object {
		return "", r.Expected(parse.Object.String())
	}
	return readAny(r)
}

func readAny(r *parse.Reader) (string, error) {
	var raw []byte
	if err := r.Raw(&raw); err != nil {
		return "", err
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, raw)
	return compact.String(), err
}

func quote(s string) string { return string(compat.AppendString(nil, s)) }

// unquote returns the text of a JSON string, and any other value as it is.
func unquote(value string) string {
	if !strings.HasPrefix(value, `"`) {
		return value
	}
	if inner, closed := strings.CutSuffix(value[1:], `"`); closed && !strings.ContainsAny(inner, `"\`) && utf8.ValidString(inner) {
		return inner
	}
	text := value
	_ = json.Unmarshal([]byte(value), &text) // leaves text alone on a mismatch
	return text
}

// text returns a parameter's string, which is empty for null.
func (d *definition) text(p *parameter) string {
	return unquote(strings.TrimPrefix(d.value(p), "null"))
}

// require fails unless a parameter was given.
func (d *definition) require(p *parameter) error {
	if _, given := d.values[p]; !given {
		return parsingError("Field [%s] is required on mapper [%s] of type [%s]", p.name, d.path, d.kind.name)
	}
	return nil
}

func (d *definition) flag(p *parameter) bool { return d.value(p) == "true" }

// flagOr returns a flag that has no fallback of its own.
func (d *definition) flagOr(p *parameter, fallback bool) bool {
	return d.flag(p) || d.value(p) == "" && fallback
}

func (d *definition) count(p *parameter) int {
	n, _ := strconv.Atoi(d.value(p)) // readCount wrote it
	return n
}

func (d *definition) list(p *parameter) (list []string) {
	if value := d.value(p); value != "[]" {
		_ = json.Unmarshal([]byte(value), &list) // readStrings wrote it
	}
	return list
}
