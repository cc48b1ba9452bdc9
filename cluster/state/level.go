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

// raiseLevel lifts the cluster's level to that of its oldest node. It never falls,
// as the state may by then hold what a lower level cannot read.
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

// OldestNodes returns the members of the lowest feature level, or nil if all have the same.
// Those that the first release left in the state have none, and cannot be running.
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

// IsRoutine reports whether a command only keeps the cluster running. Every level
// understands these, and they must not wait for a node that may be the one that failed.
func IsRoutine(command Command) bool {
	switch command.(type) {
	case *Elect, *Baseline, *Join, *AnnounceLeaving, *Leave, *Allocate, *StartCopy, *FailCopy, *DropStale, *HandOver:
		return true
	}
	return false
}

// DryRun tries an encoded command. If this release would accept it, Rehearse lists what
// the command would store that this release cannot use, such as a setting that it lacks.
func (s *State) DryRun(encoded []byte) (objections []string, refusal error) {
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
	objections = append(objections, unusableSettings(settings.Cluster, next.Persistent)...)
	objections = append(objections, unusableSettings(settings.Cluster, next.Transient)...)
	for ix := range next.Indices.NotIn(s.Indices) {
		objections = append(objections, unusableSettings(settings.Index, ix.Settings)...)
	}
	for d := range next.Catalog.NotIn(s.Catalog) {
		if d.Kind != Pipelines {
			continue
		}
		if _, err := ingest.Parse(d.Name, d.Body, next.Script); err != nil {
			objections = append(objections, fmt.Sprintf("it cannot run the pipeline [%s]", d.Name))
		}
	}
	return objections, nil
}

func unusableSettings(table *settings.Table, values settings.Values) (objections []string) {
	for _, name := range values.Names() {
		if table.Validate(settings.Values{name: values[name]}) != nil {
			objections = append(objections, fmt.Sprintf("it does not support [%s] for the setting [%s]", values[name], name))
		}
	}
	return objections
}
