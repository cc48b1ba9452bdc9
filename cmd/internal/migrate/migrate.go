// Package migrate copies indices, and what they depend on, from a live
// Elasticsearch or OpenSearch. It only reads the source.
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
	PageSize     int      `default:"1000" help:"Documents to read at once. Lower it for very large ones."`
	Window       int64    `default:"50000" hidden:"" help:"Sequence numbers of a shard between two saves of the progress."`
}

type migration struct {
	Options
	source, target *client.Client
	meter          *progress.Meter
	state          *state
	problems       int
}

// Run migrates, and reports to out. It carries on past what the target refuses, and
// then fails. For a dry run the target is a scratch node, which gets no documents.
func Run(ctx context.Context, source, target *client.Client, options Options, out io.Writer) (err error) {
	m := &migration{Options: options, source: source, target: target, meter: progress.New(out)}
	if m.DryRun {
		m.State = ""
	}
	if m.PageSize < 1 || m.Window < 1 {
		return errors.New("a page or window must hold at least one document")
	}
	if m.state, err = openState(m.State); err != nil {
		return err
	}
	indices, streams, err := m.survey(ctx)
	if err != nil {
		return err
	}
	if indices, err = m.define(ctx, indices); err != nil {
		return err
	}
	var documents int64
	for _, index := range indices {
		if err := m.judge("index "+index.name, m.move(ctx, index)); err != nil {
			return fmt.Errorf("index %s: %w. Run the same command again to resume", index.name, err)
		}
		documents += index.documents
	}
	for _, stream := range streams {
		if err := m.judge("data stream "+stream.Name, m.assemble(ctx, stream)); err != nil {
			return err
		}
	}
	switch {
	case m.problems > 0:
		return fmt.Errorf("problems, each listed above: %d", m.problems)
	case m.DryRun:
		m.meter.Printf("taut would take all of it: %d documents in %d indices.", documents, len(indices))
	default:
		m.meter.Printf("Done: %d documents in %d indices, all verified.", documents, len(indices))
	}
	return nil
}

// define returns the indices that now exist on the target. They are created before
// the templates, which would add to them.
func (m *migration) define(ctx context.Context, indices []*index) (created []*index, err error) {
	if err := m.copyDefinitions(ctx, synonymSets, scripts, pipelines, policies); err != nil {
		return nil, err
	}
	for _, index := range indices {
		before := m.problems
		if err := m.judge("index "+index.name, m.create(ctx, index)); err != nil {
			return nil, err
		} else if m.problems == before {
			created = append(created, index)
		}
	}
	return created, m.copyDefinitions(ctx, componentTemplates, indexTemplates, legacyTemplates)
}

// move takes a created index through the remaining steps.
func (m *migration) move(ctx context.Context, index *index) (err error) {
	if index.documents, err = count(ctx, m.source, index.name); err != nil {
		return err
	}
	switch saved := m.state.Indices[index.name]; {
	case saved.Done:
		index.documents = saved.Documents
		m.meter.Printf("%s: an earlier run finished it; later changes of the source are not copied", index.name)
		return nil
	case m.DryRun:
		m.meter.Printf("%s: %d documents to copy", index.name, index.documents)
	case !saved.Verified:
		if err := m.copyDocuments(ctx, index); err != nil {
			return err
		}
		if err := m.verify(ctx, index); err != nil {
			return err
		}
	}
	return m.finish(ctx, index)
}

// A problem concerns one object, and does not stop the others.
type problem string

func (p problem) Error() string { return string(p) }

// judge reports an error that concerns one object, and returns any other.
func (m *migration) judge(what string, err error) error {
	_, isProblem := errors.AsType[problem](err)
	refused := []int{http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusConflict}
	if !isProblem && !slices.Contains(refused, client.Status(err)) {
		return err
	}
	m.problems++
	m.meter.Printf("PROBLEM %s: %v", what, err)
	return nil
}
