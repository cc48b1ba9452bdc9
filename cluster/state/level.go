package state

import (
	"fmt"
	"math"

	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/dsl/ingest"
)

// FeatureLevel numbers what this release can do. A release raises it if it adds anything
// that an earlier one would not understand: a command or a field of one, a field type,
// an analyzer, a processor, a setting, or a version of a file.
const FeatureLevel = 1

// raiseLevel raises the cluster's level to that of its oldest node. The level never falls, because
// the state may already hold things that a lower level cannot read.
func (s *State) raiseLevel() {
	oldest := math.MaxInt
	for node := range s.Nodes.All() {
		oldest = min(oldest, node.Level)
	}
	if s.Nodes.Len() > 0 {
		s.Level = max(s.Level, oldest)
	}
}

// CheckLevel refuses a node that is older than the cluster.
func (s *State) CheckLevel(node *Node) error {
	if node.Level >= s.Level {
		return nil
	}
	return compat.IllegalArgument("node [%s] has feature level %d, but the cluster has moved on to level %d; upgrade the node",
		node.Name, node.Level, s.Level)
}

// OldestNodes returns the members with the lowest feature level, or nil if all have the same. It
// ignores nodes of level 0: the first release left those in the state, and they cannot be running.
func (s *State) OldestNodes() (oldest []*Node) {
	mixed := false
	for node := range s.Nodes.All() {
		switch {
		case node.Level == 0:
		case oldest == nil || node.Level == oldest[0].Level:
			oldest = append(oldest, node)
		case node.Level < oldest[0].Level:
			oldest = []*Node{node}
			mixed = true
		default:
			mixed = true
		}
	}
	if !mixed {
		return nil
	}
	return oldest
}

// IsRoutine reports whether a command only keeps the cluster running. Every feature level
// understands these commands, and they must not wait for a dry run on an old node, which may be the
// one that failed.
func IsRoutine(command Command) bool {
	switch command.(type) {
	case *Elect, *Baseline, *Join, *AnnounceLeaving, *Leave, *Allocate, *StartCopy, *FailCopy, *DropStale, *HandOver:
		return true
	}
	return false
}

// DryRun tries an encoded command without keeping its effect. It returns an error if this release
// would refuse it. Otherwise it lists what the command would store that this release cannot use,
// such as an unknown setting.
func (s *State) DryRun(encoded []byte) (problems []string, refusal error) {
	entry, err := DecodeEntry(encoded)
	if err != nil {
		return nil, err
	}
	if err := entry.checkFieldsKnown(); err != nil {
		return nil, err
	}
	next, err := s.Apply(s.Version, entry.Command)
	if err != nil {
		return nil, err
	}
	problems = append(problems, unusableSettings(settings.Cluster, next.Persistent)...)
	problems = append(problems, unusableSettings(settings.Cluster, next.Transient)...)
	for ix := range next.Indices.NotIn(s.Indices) {
		problems = append(problems, unusableSettings(settings.Index, ix.Settings)...)
	}
	for d := range next.Catalog.NotIn(s.Catalog) {
		if d.Kind != Pipelines {
			continue
		}
		if _, err := ingest.Parse(d.Name, d.Body, next.Script); err != nil {
			problems = append(problems, fmt.Sprintf("it cannot run the pipeline [%s]", d.Name))
		}
	}
	return problems, nil
}

func unusableSettings(table *settings.Table, values settings.Values) (problems []string) {
	for _, name := range values.Names() {
		if table.Validate(settings.Values{name: values[name]}) != nil {
			problems = append(problems, fmt.Sprintf("it does not support [%s] for the setting [%s]", values[name], name))
		}
	}
	return problems
}
