// Package analyzer builds analyzers from their names and an index's settings.
//
// A tokenizer, filter or analyzer is one row in the table of its kind.
package analyzer

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/analysis"
)

// Analyzer is an analyzer and what a mapping must know of it.
type Analyzer struct {
	*analysis.Analyzer
	PositionGap int

	name  string
	chain *chain // nil unless it is a custom one
}

// searchOnly returns the name of an updateable filter, if there is one. Such a filter may not be used for indexing.
func (a *Analyzer) searchOnly() string {
	if a.chain != nil {
		if i := slices.IndexFunc(a.chain.filters, func(f filter) bool { return f.updateable }); i >= 0 {
			return a.chain.filters[i].name
		}
	}
	return ""
}

// Shingles returns the options of the analyzer's shingle filter, or nil.
func (a *Analyzer) Shingles() *analysis.Shingles {
	if a.chain != nil {
		if i := slices.IndexFunc(a.chain.filters, func(f filter) bool { return f.shingles != nil }); i >= 0 {
			return a.chain.filters[i].shingles
		}
	}
	return nil
}

// Registry holds an index's analyzers. It builds each on first use, and is safe for concurrent use.
type Registry struct {
	config                 Config
	defined                map[string][]string // names, by kind
	analyzers, normalizers sync.Map
}

// NewRegistry returns the analyzers of a Config.
func NewRegistry(c Config) *Registry {
	r := &Registry{config: c, defined: map[string][]string{}}
	for _, kind := range []string{"analyzer", "normalizer", "tokenizer", "filter", "char_filter"} {
		r.defined[kind] = c.names(kind)
	}
	return r
}

func (r *Registry) options(kind, name string) *options {
	_, defined := slices.BinarySearch(r.defined[kind], name)
	return &options{registry: r, name: name, prefix: prefix + kind + "." + name + ".", defined: defined}
}

// Check refuses definitions that cannot be built.
func (r *Registry) Check() error {
	return cmp.Or(
		checkAll(r.defined["char_filter"], r.charFilter), checkAll(r.defined["tokenizer"], r.tokenizer),
		checkAll(r.defined["filter"], func(name string) (filter, error) { return r.filter(name, nil) }),
		checkAll(r.defined["analyzer"], r.Analyzer), checkAll(r.defined["normalizer"], r.Normalizer),
	)
}

func checkAll[T any](names []string, build func(name string) (T, error)) error {
	for _, name := range names {
		if _, err := build(name); err != nil {
			return err
		}
	}
	return nil
}

// Defines reports whether the settings define an analyzer.
func (r *Registry) Defines(name string) bool { return r.options("analyzer", name).defined }

// Exists reports whether the settings define an analyzer, or Elasticsearch has one of that name built in.
func (r *Registry) Exists(name string) bool {
	return r.Defines(name) || analyzers[name] != nil || missing["analyzer"][name] != ""
}

// Reloadable returns the names of the analyzers that have an updateable filter.
func (r *Registry) Reloadable() []string {
	return slices.DeleteFunc(slices.Clone(r.defined["analyzer"]), func(name string) bool {
		a, err := r.Analyzer(name)
		return err != nil || a.searchOnly() == ""
	})
}

func cached(cache *sync.Map, name string, build func(name string) (*Analyzer, error)) (*Analyzer, error) {
	if a, found := cache.Load(name); found {
		return a.(*Analyzer), nil
	}
	a, err := build(name)
	if err != nil {
		return nil, err
	}
	a.name = name
	first, _ := cache.LoadOrStore(name, a)
	return first.(*Analyzer), nil
}

// Analyzer returns the analyzer with a name.
func (r *Registry) Analyzer(name string) (*Analyzer, error) {
	return cached(&r.analyzers, name, r.buildAnalyzer)
}

// ForIndexing is like Analyzer, but refuses an analyzer that may only be used for searching.
func (r *Registry) ForIndexing(name string) (*Analyzer, error) {
	a, err := r.Analyzer(name)
	if err == nil && a.searchOnly() != "" {
		return nil, compat.IllegalArgument("analyzer [%s] contains filters [%s] that are not allowed to run in index time mode.",
			name, a.searchOnly())
	}
	return a, err
}

// Normalizer returns the normalizer with a name.
func (r *Registry) Normalizer(name string) (*Analyzer, error) {
	return cached(&r.normalizers, name, r.buildNormalizer)
}

const defaultPositionGap = 100

func (r *Registry) buildAnalyzer(name string) (*Analyzer, error) {
	o, kind := r.options("analyzer", name), name
	switch {
	case o.defined && !o.has("type") && !o.has("tokenizer"):
		return nil, compat.IllegalArgument("analyzer [%s] must specify either an analyzer type, or a tokenizer", name)
	case o.defined:
		kind = o.text("type", "custom")
	}
	if kind == "custom" && o.defined {
		if !o.has("tokenizer") {
			return nil, compat.IllegalArgument("Custom Analyzer [%s] must be configured with a tokenizer", name)
		}
		c, err := r.chain(o.list("char_filter"), o.text("tokenizer", ""), o.list("filter"))
		if err != nil {
			return nil, err
		}
		gap := o.number("position_increment_gap", defaultPositionGap, 0)
		return &Analyzer{Analyzer: c.analyzer(), PositionGap: gap, chain: c}, o.err
	}
	build := analyzers[kind]
	switch {
	case build != nil:
	case missing["analyzer"][kind] != "":
		return nil, unsupported("analyzer", kind)
	case o.defined:
		return nil, compat.IllegalArgument("Unknown analyzer type [%s] for [%s]", kind, name)
	default:
		return nil, compat.IllegalArgument("analyzer [%s] has not been configured in mappings", name)
	}
	built := build(o).analyzer()
	return &Analyzer{Analyzer: built, PositionGap: defaultPositionGap}, o.err
}

func (r *Registry) buildNormalizer(name string) (*Analyzer, error) {
	o := r.options("normalizer", name)
	switch kind := o.text("type", "custom"); {
	case !o.defined && name == "lowercase", kind == "lowercase":
		return r.normalizer(name, nil, []string{"lowercase"})
	case !o.defined:
		return nil, compat.IllegalArgument("failed to find normalizer under [%s]", name)
	case kind != "custom":
		return nil, compat.IllegalArgument("Unknown normalizer type [%s] for [%s]", kind, name)
	case o.has("tokenizer"):
		return nil, compat.IllegalArgument("Custom normalizer [%s] cannot configure a tokenizer", name)
	}
	return r.normalizer(name, o.list("char_filter"), o.list("filter"))
}

func (r *Registry) normalizer(name string, charFilters, filters []string) (*Analyzer, error) {
	c, err := r.chain(charFilters, "", filters)
	if err != nil {
		return nil, err
	}
	owner := strings.TrimSuffix("Custom normalizer ["+name+"]", " []")
	for _, f := range c.charFilters {
		if !f.normalizes {
			return nil, compat.IllegalArgument("%s may not use char filter [%s]", owner, shown(f.name))
		}
	}
	for _, f := range c.filters {
		if f.normalize == nil {
			return nil, compat.IllegalArgument("%s may not use filter [%s]", owner, shown(f.name))
		}
	}
	a := *c.analyzer().Normalizer
	a.Normalizer = new(a)
	return &Analyzer{Analyzer: &a, chain: c}, nil
}
