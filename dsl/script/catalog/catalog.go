// Package catalog lists every place where a script can run. Each context is defined
// by the package that runs its scripts, so the list must lie above all of those.
package catalog

import (
	"github.com/taut-search/taut/dsl/analyzer"
	"github.com/taut-search/taut/dsl/ingest"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/query"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/dsl/script/perdoc"
)

// Contexts has every context. It must not be changed.
var Contexts = byName(
	script.Test, script.Update, script.BucketScript, script.BucketSelector, script.MovingFunction,
	script.MetricInit, script.MetricCombine, script.MetricReduce,
	perdoc.Filter, perdoc.Score, perdoc.NumberSort, perdoc.StringSort, perdoc.Field, perdoc.TermsSet,
	perdoc.Aggregated, perdoc.MetricMap,
	query.IntervalContext, ingest.ScriptContext, ingest.ConditionContext, analyzer.TokenContext,
)

// byName adds the contexts of runtime fields to the others.
func byName(others ...*painless.Context) script.Contexts {
	all := script.Contexts{}
	for _, c := range others {
		all[c.Name] = c
	}
	for _, c := range script.RuntimeField {
		all[c.Name] = c
	}
	return all
}
