package bulk

import (
	"bytes"
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// MaxSearches bounds one _msearch, whose searches are all parsed before the first runs.
const MaxSearches = 10_000

// Search is one entry of an _msearch body.
type Search struct {
	Header map[string]string // named and written as the URL parameters of _search, and "index"
	Body   []byte
}

var headerKeys = []string{
	"index", "search_type", "request_cache", "preference", "routing", "allow_partial_search_results",
	"expand_wildcards", "ignore_unavailable", "allow_no_indices", "ignore_throttled", "ccs_minimize_roundtrips",
}

// ParseMultiSearch reads pairs of header and body lines. A blank line is an
// empty header wherever the whole body can be read that way, as Elasticsearch
// would; otherwise blank lines are only spacing.
func ParseMultiSearch(body []byte) ([]Search, error) {
	if err := checkEnding("msearch", body); err != nil {
		return nil, err
	}
	body = bytes.TrimRight(body, " \t\r\n")
	searches, err := readSearches((&lines{rest: body}).next)
	if err != nil {
		searches, err = readSearches((&lines{rest: body}).nextFilled)
	}
	if err == nil && len(searches) == 0 {
		return nil, compat.ValidationFailed("no requests added")
	}
	return searches, err
}

func readSearches(next func() ([]byte, bool)) ([]Search, error) {
	var searches []Search
	for line, ok := next(); ok; line, ok = next() {
		if len(searches) == MaxSearches {
			return nil, compat.IllegalArgument("a multi-search may hold at most [%d] searches", MaxSearches)
		}
		header, err := readHeader(line)
		if err != nil {
			return nil, err
		}
		body, _ := next()
		if isBlank(body) {
			return nil, compat.IllegalArgument("search [%d] of the msearch request has no body", len(searches)+1)
		}
		searches = append(searches, Search{header, body})
	}
	return searches, nil
}

func readHeader(line []byte) (map[string]string, error) {
	header := map[string]string{}
	if isBlank(line) {
		return header, nil
	}
	return header, parse.Read(line, func(r *parse.Reader) error {
		read := func(key string) func() error {
			return func() error {
				var values []string
				err := r.Strings(&values)
				header[key] = strings.Join(values, ",")
				return err
			}
		}
		table := parse.Options{
			parse.Func("indices", read("index")),
			parse.Others(func(key string) error {
				return compat.IllegalArgument("key [%s] is not supported in the metadata section", key)
			}),
		}
		for _, key := range headerKeys {
			table = append(table, parse.Func(key, read(key)))
		}
		return r.Options("header", table)
	})
}
