// Package migrate copies indices, and what they depend on, from a live
// Elasticsearch or OpenSearch. It changes nothing on the source, which it only refreshes and reads.
//
// A run copies the definitions, then each index with its documents, and then publishes the
// indices: it gives them their aliases, data streams, lifecycles and blocks. A later run
// applies what has changed on the source since, which it tells by the state file.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/taut-search/taut/cmd/internal/client"
	"github.com/taut-search/taut/cmd/internal/progress"
)

// Options are the command's arguments and flags.
type Options struct {
	Indices      []string `arg:"" optional:"" name:"index" help:"Indices and data streams, by name or pattern. By default, all that do not start with a dot."`
	DryRun       bool     `help:"List what taut would refuse, and copy nothing. It needs no running taut."`
	State        string   `default:"taut-migrate.json" placeholder:"FILE" help:"Where progress is kept, to resume from (${default})."`
	SkipSettings []string `name:"skip-setting" placeholder:"PATTERN" help:"Leave out index settings, such as index.knn*. Repeatable."`
	Managed      bool     `help:"Also copy templates, pipelines and policies that are marked as managed, as Elastic's own are."`
	Overwrite    bool     `help:"Make each copy's documents equal to the source's, also where others have written to it on taut."`
	Refreshed    bool     `help:"Do not refresh the source: you have done so since its last write."`
	PageSize     int      `default:"1000" help:"Documents to read at once. Lower it for very large ones."`
	Window       int64    `default:"50000" hidden:"" help:"Sequence numbers of a shard between two saves of the progress."`
}

type migration struct {
	Options
	source, target *client.Client
	meter          *progress.Meter
	state          *state
	problems       int

	sourceIndices map[string]bool   // all indices of the source, selected or not
	indices       map[string]*index // the chosen ones
	// earlierDeletePolicies names the target's own policies that would delete an index sooner than
	// the source's policy of the same name.
	earlierDeletePolicies map[string]bool
}

// Run migrates, and reports to out. It carries on past what the target refuses, and
// then fails. For a dry run the target is a scratch node, which gets no documents.
func Run(ctx context.Context, source, target *client.Client, options Options, out io.Writer) (err error) {
	m := &migration{Options: options, source: source, target: target, meter: progress.New(out), earlierDeletePolicies: map[string]bool{}}
	if m.DryRun {
		m.State = ""
	}
	if m.PageSize < 1 || m.Window < 1 {
		return errors.New("a page or window must hold at least one document")
	}
	if m.state, err = openState(m.State); err != nil {
		return err
	}
	indices, streams, err := m.listSource(ctx)
	if err != nil {
		return err
	}
	if err := m.copyDefinitions(ctx, indices, streams); err != nil {
		return err
	}
	if streams, err = m.findStreams(ctx, streams); err != nil {
		return err
	}
	if err := m.eachIndex(ctx, indices, m.copyIndex); err != nil {
		return err
	}
	if err := m.publish(ctx, indices, streams); err != nil {
		return err
	}
	return m.summarize(indices)
}

func (m *migration) eachIndex(ctx context.Context, indices []*index, step func(context.Context, *index) error) error {
	for _, i := range indices {
		if err := m.reportProblem("index "+i.name, step(ctx, i)); err != nil {
			return fmt.Errorf("index %s: %w. Run the same command again to resume", i.name, err)
		}
	}
	return nil
}

// copyIndex creates the copy of an index, and brings its documents up to date.
func (m *migration) copyIndex(ctx context.Context, i *index) (err error) {
	if err := m.create(ctx, i); err != nil {
		return err
	}
	if !m.DryRun {
		return m.synchronize(ctx, i)
	}
	if i.documents, err = count(ctx, m.source, i.name); err != nil {
		return err
	}
	m.meter.Printf("%s: %d documents to copy", i.name, i.documents)
	i.publishable = true
	return nil
}

func (m *migration) summarize(indices []*index) error {
	var documents int64
	var leftAlone int
	for _, i := range indices {
		if i.leftAlone {
			leftAlone++
		} else {
			documents += i.documents
		}
	}
	switch {
	case m.problems > 0:
		return fmt.Errorf("problems, each listed above: %d", m.problems)
	case m.DryRun:
		m.meter.Printf("taut would take all of it: %d documents in %d indices.", documents, len(indices))
	case leftAlone > 0:
		m.meter.Printf("Done: %d documents in %d indices are verified. Indices that are in use on taut, and were left alone: %d.",
			documents, len(indices)-leftAlone, leftAlone)
	default:
		m.meter.Printf("Done: %d documents in %d indices, all verified.", documents, len(indices))
	}
	return nil
}

// A problem concerns one object, and does not stop the others.
type problem string

func (p problem) Error() string { return string(p) }

// isProblem reports whether err concerns only one object. That includes a server's refusal of a
// request.
func isProblem(err error) bool {
	_, own := errors.AsType[problem](err)
	refusals := []int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusConflict}
	return own || slices.Contains(refusals, client.Status(err))
}

// reportProblem prints and counts err if it concerns only one object, and returns nil. It returns
// any other error.
func (m *migration) reportProblem(what string, err error) error {
	if !isProblem(err) {
		return err
	}
	m.problems++
	m.meter.Printf("PROBLEM %s: %v", what, err)
	return nil
}
