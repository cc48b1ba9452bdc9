package aggs

import (
	"slices"

	"github.com/twmb/murmur3"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/engine/aggs"
	"github.com/taut-search/taut/engine/automaton"
)

const maxPatternLength = 1000

// termFilters chooses the values that may have a bucket.
type termFilters struct{ include, exclude termFilter }

func (f *termFilters) options(p *parser) parse.Options {
	return parse.Options{
		parse.Func("include", func() error { return f.include.parse(p.Reader, true) }),
		parse.Func("exclude", func() error { return f.exclude.parse(p.Reader, false) }),
	}
}

// termFilter is "include" or "exclude": a pattern, a list or a partition.
type termFilter struct {
	pattern               *automaton.DFA
	list                  []parse.Scalar // not nil if given
	partition, partitions int
}

func (f *termFilter) given() bool { return f.pattern != nil || f.list != nil || f.partitions > 0 }

func (f *termFilter) parse(r *parse.Reader, mayPartition bool) (err error) {
	switch kind := r.Kind(); {
	case kind == parse.Array:
		f.list = []parse.Scalar{}
		return r.Array(func() error {
			f.list = append(f.list, parse.Text(""))
			return r.String(&f.list[len(f.list)-1].Text)
		})
	case kind == parse.Object && mayPartition:
		return f.parsePartition(r)
	}
	var pattern string
	if err := r.String(&pattern); err != nil {
		return err
	} else if len(pattern) > maxPatternLength {
		return compat.IllegalArgument("The length of regex [%d] used in the request has exceeded the allowed maximum of [%d].",
			len(pattern), maxPatternLength)
	}
	if f.pattern, err = automaton.Regexp(pattern, automaton.Options{Syntax: automaton.AllSyntax}); err != nil {
		return compat.IllegalArgument("%v", err)
	}
	return nil
}

func (f *termFilter) parsePartition(r *parse.Reader) error {
	f.partition = -1
	err := r.Options("include", parse.Options{
		parse.Var("partition", r.Int, &f.partition),
		parse.Var("num_partitions", r.Int, &f.partitions),
		parse.Others(func(key string) error { return r.Errorf("Unknown parameter in Include/Exclude clause: %s", key) }),
	})
	if err == nil && (f.partition < 0 || f.partition >= f.partitions) {
		err = compat.IllegalArgument("Partition must be >=0 and < numPartition which is %d", f.partitions)
	}
	return err
}

// acceptor returns nil if every key is accepted.
func (f *termFilters) acceptor(n *node, c *format) (func(aggs.Key) bool, error) {
	include, exclude := &f.include, &f.exclude
	switch {
	case include.partitions > 0 && exclude.given():
		return nil, compat.IllegalArgument("Cannot specify any excludes when using a partition-based include")
	case !include.given() && !exclude.given() || c.Kind == mapping.Unmapped:
		return nil, nil
	}
	included, err := include.matcher(n, c)
	if err != nil {
		return nil, err
	}
	excluded, err := exclude.matcher(n, c)
	return func(key aggs.Key) bool { return (!include.given() || included(key)) && !excluded(key) }, err
}

func (f *termFilter) matcher(n *node, c *format) (func(aggs.Key) bool, error) {
	switch {
	case f.pattern != nil && c.Kind != mapping.Keyword:
		return nil, compat.IllegalArgument("Aggregation [%s] cannot support regular expression style include/exclude settings as they "+
			"can only be applied to string fields. Use an array of values for include/exclude clauses", n.name)
	case f.pattern != nil:
		return func(key aggs.Key) bool { return f.pattern.Matches(key.Term) }, nil
	case f.partitions > 0:
		return func(key aggs.Key) bool {
			count := int64(f.partitions)
			return (partitionHash(key, c.Kind)%count+count)%count == int64(f.partition)
		}, nil
	}
	keys := make([]aggs.Key, len(f.list))
	for i, value := range f.list {
		var err error
		if keys[i], err = c.parseKey(value); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(keys, aggs.Key.Compare)
	return func(key aggs.Key) bool {
		_, found := slices.BinarySearchFunc(keys, key, aggs.Key.Compare)
		return found
	}, nil
}

// partitionHash is Elasticsearch's, so that a key falls into the same partition here.
func partitionHash(key aggs.Key, kind mapping.Kind) int64 {
	if kind.HasTerms() {
		return int64(int32(murmur3.SeedSum32(31, key.Term)))
	}
	z := uint64(key.Number)
	z = (z ^ z>>32) * 0x4cd6944c5cc20b6d
	z = (z ^ z>>29) * 0xfc12c5b19d3259e9
	return int64(z ^ z>>32)
}
