package hits

import (
	"strings"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/painless"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/reading"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine/search"
	"github.com/taut-search/taut/engine/values"
)

// scriptSort is a sort by _script.
type scriptSort struct {
	source *script.Script
	kind   mapping.Kind
}

const scriptField = "_script"

var scriptSortKinds = map[string]mapping.Kind{"number": mapping.Double, "string": mapping.Keyword, "version": mapping.Version}

func (f *sortField) parseScript(r *parse.Reader) error {
	f.script = new(scriptSort)
	var kind string
	err := r.Options(scriptField, parse.Options{
		parse.Func("script", func() error { return script.Read(r, &f.script.source) }),
		parse.Var("type", r.String, &kind),
		r.StringFunc("order", f.setOrder),
		r.StringFunc("mode", f.setMode),
		parse.Func("nested", func() error { return f.parseNested(r) }),
	})
	f.script.kind = scriptSortKinds[strings.ToLower(kind)]
	switch {
	case err != nil:
		return err
	case f.script.source == nil || kind == "":
		return compat.IllegalArgument("Required [script, type]")
	case f.script.kind == mapping.Unmapped:
		return compat.IllegalArgument("Unknown ScriptSortType [%s]", kind)
	}
	return nil
}

// bind returns the script's results. It takes the query whose scores the script may ask
// for, which is nil if the reader of the results has them.
func (f *scriptSort) bind(s *reading.Session, scored search.Query) (values.Source, error) {
	context, results := perdoc.NumberSort, (*perdoc.Script).Doubles
	if f.kind.HasTerms() {
		context, results = perdoc.StringSort, (*perdoc.Script).Strings
	}
	compiled, err := s.Scripts().Compile(f.source, context)
	if err != nil {
		return values.Source{}, err
	}
	if compiled.Uses("_score") && scored != nil {
		compiled.Setup = func(r *perdoc.Runner) { r.Scores = s.Prepare(scored, true).ScoreOf }
	}
	if f.kind == mapping.Version {
		return results(compiled).MapTerms(mapping.AppendVersion), nil
	}
	return results(compiled), nil
}

// fetchedScript is one of script_fields.
type fetchedScript struct {
	name           string
	source         *script.Script
	ignoresFailure bool
}

func (o *Options) parseScriptFields(r *parse.Reader) error {
	return r.Object(func(name string) error {
		f := fetchedScript{name: name}
		err := r.Options("script_fields", parse.Options{
			parse.Func("script", func() error { return script.Read(r, &f.source) }),
			parse.Var("ignore_failure", r.Bool, &f.ignoresFailure),
		})
		o.scripts = append(o.scripts, f)
		if err == nil && f.source == nil {
			return compat.IllegalArgument("Required [script] in [script_fields]")
		}
		return err
	})
}

// scriptFetcher is a fetchedScript on one shard.
type scriptFetcher struct {
	fetchedScript
	compiled *perdoc.Script
	leaf     *search.Leaf
	runner   *perdoc.Runner
}

func bindScriptFields(s *reading.Session, scripts []fetchedScript) (fetchers []*scriptFetcher, err error) {
	if len(scripts) == 0 {
		return nil, nil
	}
	if limit := settings.MaxScriptFields.Get(s.Settings); len(scripts) > limit {
		return nil, Exceeds(settings.MaxScriptFields,
			"Trying to retrieve too many script_fields. Must be less than or equal to: [%d] but was [%d].", limit, len(scripts))
	}
	for _, f := range scripts {
		compiled, err := s.Scripts().Compile(f.source, perdoc.Field)
		if err != nil {
			return nil, err
		}
		fetchers = append(fetchers, &scriptFetcher{fetchedScript: f, compiled: compiled})
	}
	return fetchers, nil
}

func (f *scriptFetcher) fetch(into *fieldSet, s *reading.Session, doc uint32) error {
	if leaf := s.Reader.LeafWith(doc); leaf != f.leaf {
		f.leaf, f.runner = leaf, f.compiled.Open(leaf)
	}
	v, err := f.runner.Try(doc - f.leaf.Base)
	var text []byte
	if err == nil {
		text, err = painless.AppendJSON(nil, v)
	}
	switch {
	case err != nil && f.ignoresFailure:
		return nil
	case err != nil:
		return err
	case text[0] == '[': // a list gives the values
		text = text[1 : len(text)-1]
	}
	into.override()
	into.add(f.name, text)
	return nil
}
