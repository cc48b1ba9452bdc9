package state

import (
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"
)

// Outcome records the digests before and after the master tried a command. It is stored with the
// command, so that every node can check that it reaches the same result.
type Outcome struct {
	Before uint64 `json:"Before"` // the Digest of the state that the command was tried on
	After  uint64 `json:"After"`
}

// ErrOutdated says that another entry was committed between the master's trial of a command and the
// command's own entry. Every node skips such an entry, so the command can be submitted again.
var ErrOutdated = errors.New("the command was decided on an outdated state")

// DivergedError says that this node's outcome of a command differs from the master's.
type DivergedError struct {
	Index   uint64 // in the log
	Command string
	Refusal error // nil if this node accepted the command, with another effect
}

func (e *DivergedError) Error() string {
	difference := "it has another effect here"
	if e.Refusal != nil {
		difference = "this node refuses it: " + e.Refusal.Error()
	}
	return fmt.Sprintf("the master accepted the command [%s] at entry %d of the cluster's log, but %s. "+
		"This node stops, so that the cluster keeps one state. Run the same release of taut on it as on the master",
		e.Command, e.Index, difference)
}

// Decide tries a command on the master before it enters the log. A refused command is never logged,
// so no later release can accept it on replay.
func (s *State) Decide(command Command) (*State, Outcome, error) {
	next, err := s.Apply(s.Version, command)
	if err != nil {
		return nil, Outcome{}, err
	}
	next.Digest = digest(s, next)
	return next, Outcome{Before: s.Digest, After: next.Digest}, nil
}

// Follow returns the state after the entry at an index of the log. With ErrOutdated
// only the version has changed. After any other error, no later entry may be applied.
func (s *State) Follow(index uint64, entry Entry) (*State, error) {
	if entry.Outcome == nil {
		// The first release tried a command on the coordinating node alone. So version 1 of the log also
		// holds commands that lost a race, and were refused. None of them needs a feature that came later.
		next, _ := s.Apply(index, entry.Command)
		return next, nil
	}
	if entry.Outcome.Before != s.Digest {
		unchanged := *s
		unchanged.Version = index
		return &unchanged, ErrOutdated
	}
	next, outcome, refusal := s.Decide(entry.Command)
	if refusal != nil || outcome != *entry.Outcome {
		return nil, &DivergedError{Index: index, Command: entry.name, Refusal: refusal}
	}
	next.Version = index
	return next, nil
}

// digest returns a hash of the previous Digest and of the changes from old to next.
//
// It is part of the stored format, and must be equal in every release that replays the entry. So it
// covers names, versions and routing, but no text whose layout may change.
func digest(old, next *State) uint64 {
	if old.Digest == 0 {
		// The first digest covers the whole state.
		old = new(State)
	}
	change := difference(old.Nodes, next.Nodes, (*Node).fingerprint)
	change += difference(old.Indices, next.Indices, (*Index).fingerprint)
	change += difference(old.Streams, next.Streams, (*DataStream).fingerprint)
	change += difference(old.Synonyms, next.Synonyms, func(set *SynonymSet) uint64 { return hash("synonyms", set.Name, len(set.Rules)) })
	change += difference(old.Catalog, next.Catalog, func(d *Definition) uint64 { return hash(string(d.Kind), d.Name) })
	return max(1, hash(old.Digest, change, next.UUID, next.Level, next.Persistent.Names(), next.Transient.Names(), next.PoliciesStopped))
}

// difference returns the sum of the new values' fingerprints minus that of the old ones. A value
// that was copied but not changed therefore cancels out.
func difference[V any](old, next Map[*V], fingerprint func(*V) uint64) (sum uint64) {
	for value := range next.NotIn(old) {
		sum += fingerprint(value)
	}
	for value := range old.NotIn(next) {
		sum -= fingerprint(value)
	}
	return sum
}

func (n *Node) fingerprint() uint64 { return hash("node", n.ID, n.Instance, n.Leaving) }

func (d *DataStream) fingerprint() uint64 {
	return hash("stream", d.Name, d.UUID, d.Indices, d.Generation, aliasNames(d.Aliases))
}

func (ix *Index) fingerprint() uint64 {
	h := xxhash.New()
	fmt.Fprintln(h, "index", ix.Name, ix.UUID, ix.MappingVersion, ix.SettingsVersion, ix.Closed, ix.DataStream, aliasNames(ix.Aliases))
	for _, sh := range ix.Shards {
		fmt.Fprintln(h, sh.Term)
		for _, member := range sh.InSync {
			// Writing to a hash cannot fail.
			_, _ = h.WriteString(member.ID)
		}
		for _, c := range sh.Copies {
			_, _ = h.WriteString(c.ID)
			_, _ = h.WriteString(c.Status.String())
		}
	}
	return h.Sum64()
}

func aliasNames(aliases []Alias) []string {
	names := make([]string, len(aliases))
	for i, alias := range aliases {
		names[i] = alias.Name
	}
	return names
}

func hash(values ...any) uint64 { return xxhash.Sum64(fmt.Appendln(nil, values...)) }

// Baseline replaces the state by the master's own. In a cluster that the first release founded, it
// is the first command with an Outcome, and removes any differences that arose between the nodes
// before.
type Baseline struct {
	State []byte `json:"State"` // as Encode returns it
}

func (c *Baseline) apply(s *State) error {
	decoded, err := Decode(c.State)
	if err != nil {
		return err
	}
	decoded.Version = s.Version
	*s = *decoded
	return nil
}
