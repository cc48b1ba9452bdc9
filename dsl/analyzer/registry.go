// Package analyzer builds analyzers from their names and an index's settings.
package analyzer

import (
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/engine/analysis"
)

// Config is all that an index's analyzers depend on.
type Config struct{ Settings settings.Values }

// ConfigFrom reads a Config from an index's settings.
func ConfigFrom(index settings.Values) Config {
	return Config{index.Filter(func(name string) bool { return strings.HasPrefix(name, "index.analysis.") })}
}

// Analyzer is an analyzer and what a mapping must know of it.
type Analyzer struct {
	*analysis.Analyzer
	PositionGap int
}

// Registry holds an index's analyzers.
type Registry struct{ config Config }

// NewRegistry returns the analyzers of a Config.
func NewRegistry(c Config) *Registry { return &Registry{c} }

// Check refuses definitions that cannot be built.
func (r *Registry) Check() error {
	for _, name := range r.config.Settings.Names() {
		return compat.Unsupported("The setting [%s]", name)
	}
	return nil
}

// Defines reports whether the settings define an analyzer.
func (r *Registry) Defines(string) bool { return false }

// Analyzer returns the analyzer with a name.
func (r *Registry) Analyzer(name string) (*Analyzer, error) {
	if a := analysis.Named(name); a != nil {
		return &Analyzer{a, 100}, nil
	}
	return nil, compat.IllegalArgument("analyzer [%s] has not been configured in mappings", name)
}

// ForIndexing is Analyzer for one that documents are indexed with.
func (r *Registry) ForIndexing(name string) (*Analyzer, error) { return r.Analyzer(name) }

// Normalizer returns the normalizer with a name.
func (r *Registry) Normalizer(name string) (*Analyzer, error) {
	if name != "lowercase" {
		return nil, compat.IllegalArgument("failed to find normalizer under [%s]", name)
	}
	a := *analysis.Standard.Normalizer
	a.Normalizer = analysis.Standard.Normalizer
	return &Analyzer{Analyzer: &a}, nil
}
