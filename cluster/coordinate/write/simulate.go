package write

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/ingest"
	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/parse"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/dsl/template"
	"github.com/taut-search/taut/engine/document"
	"github.com/taut-search/taut/engine/memory"
)

// TrialKind is what a Trial does with its body.
type TrialKind int

// The kinds of trials.
const (
	CheckPipeline    TrialKind = iota // see that the files and policies that a pipeline names can be used
	SimulatePipeline                  // _ingest/pipeline/_simulate
	SimulateBulk                      // _ingest/_simulate
)

// Trial is a request about pipelines that changes nothing. It runs where they would.
type Trial struct {
	Kind     TrialKind
	Pipeline string // a stored one; may be empty
	Index    string // of the documents of a bulk that name none
	Verbose  bool
	Body     []byte `json:"-"`

	StateVersion uint64
	User         []byte `json:",omitempty"`
}

func (t *Trial) Blobs() transport.Blobs { return transport.Blobs{"body": {&t.Body}} }

type trialResponse struct{ body []byte }

func (r *trialResponse) Blobs() transport.Blobs { return transport.Blobs{"body": {&r.body}} }

var trialAction = transport.NewAction[Trial, trialResponse]("write/trial")

// Try returns the response to a Trial.
func (s *Service) Try(ctx context.Context, current *state.State, t *Trial) ([]byte, error) {
	if t.Kind == SimulateBulk {
		if err := authorizeSimulation(coordinate.PermitOf(ctx).Rights, current, t); err != nil {
			return nil, err
		}
	}
	t.StateVersion, t.User = current.Version, userOf(ctx)()
	var response *trialResponse
	err := s.onIngestNode(current, func() (err error) {
		response, err = s.serveTrial(ctx, t)
		return err
	}, func(node string) (err error) {
		response, err = trialAction.Call(ctx, s.node.Transport, node, t)
		return err
	})
	if err != nil {
		return nil, err
	}
	return response.body, nil
}

// authorizeSimulation asks for what the writes would need. Substitutions can show what any stored
// pipeline, policy or template holds, so they need the privileges to read those.
func authorizeSimulation(rights *access.Rights, current *state.State, t *Trial) error {
	request, err := ingest.ParseBulkSimulation(t.Body, t.Index, t.Pipeline)
	if err != nil {
		return err
	}
	var need access.Privilege
	if request.Pipelines != nil {
		need |= access.ReadPipelines
	}
	if request.IndexTemplates != nil || request.ComponentTemplates != nil {
		need |= access.ReadTemplates
	}
	refusal := rights.Require(need)
	for i := 0; i < len(request.Docs) && refusal == nil; i++ {
		name, _ := coordinate.ResolveDates(request.Docs[i].Index, time.Now) // A name that does not resolve is granted to nobody.
		refusal = coordinate.Authorize(rights, current, name, access.Add)
	}
	return coordinate.GoError(refusal)
}

// serveRemoteTrial reserves the parsed body, as the server does for a request of its own.
func (s *Service) serveRemoteTrial(ctx context.Context, t *Trial) (*trialResponse, error) {
	parsed := memory.Account{Pool: &s.node.Memory.Requests, Label: "parsed request"}
	defer parsed.ReleaseAll()
	if err := parsed.Ensure(parse.Footprint(t.Body)); err != nil {
		return nil, err
	}
	return s.serveTrial(ctx, t)
}

func (s *Service) serveTrial(ctx context.Context, t *Trial) (*trialResponse, error) {
	current, err := s.stateFrom(ctx, t.StateVersion)
	if err != nil {
		return nil, err
	}
	catalog, response := s.catalog(ctx, current, func() []byte { return t.User }), new(trialResponse)
	var p *ingest.Pipeline
	switch {
	case t.Kind == SimulateBulk:
		response.body, err = s.simulateBulk(current, catalog, t)
		return response, err
	case t.Kind == CheckPipeline:
		if p, err = ingest.Parse(t.Pipeline, t.Body, current.Script); err != nil {
			return nil, err
		}
		return response, p.Check(catalog)
	case t.Pipeline != "":
		p, err = catalog.Pipeline(t.Pipeline)
		if p == nil {
			return nil, cmp.Or(err, error(compat.IllegalArgument("pipeline [%s] does not exist", t.Pipeline)))
		}
	}
	response.body, err = ingest.Simulate(t.Body, p, t.Verbose, catalog)
	return response, err
}

// simulatedDoc is what would be stored of a document, or why it would not be.
type simulatedDoc struct {
	ID       string          `json:"_id"`
	Index    string          `json:"_index"`
	Version  int64           `json:"_version"`
	Source   json.RawMessage `json:"_source,omitempty"` // unless a pipeline has failed, or has dropped it
	Executed []string        `json:"executed_pipelines"`
	Ignored  []ignoredField  `json:"ignored_fields,omitempty"`
	Error    json.RawMessage `json:"error,omitempty"`
}

type ignoredField struct {
	Field string `json:"field"`
}

func (s *Service) simulateBulk(current *state.State, catalog *ingest.Catalog, t *Trial) ([]byte, error) {
	request, err := ingest.ParseBulkSimulation(t.Body, t.Index, t.Pipeline)
	if err != nil {
		return nil, err
	}
	if current, err = substituted(current, request); err != nil {
		return nil, err
	}
	uncounted := &pipelines{known: map[string]*knownPipeline{}}
	catalog.Pipeline = func(id string) (*ingest.Pipeline, error) { return uncounted.find(current, id) }
	account := memory.Account{Pool: catalog.Memory, Label: "simulation"}
	defer account.ReleaseAll()
	response, mappings := []byte(`{"docs":[`), map[string]*mapping.Mapping{}
	for i := range request.Docs {
		op, doc := Op{Item: &request.Docs[i]}, simulatedDoc{Version: anyVersion}
		err := op.runPipelines(current, catalog, pipelinesOf(current, op.Index))
		op.Index, _ = coordinate.ResolveDates(op.Index, time.Now) // A name that does not resolve fails below.
		doc.ID, doc.Index, doc.Executed = string(op.ID), op.Index, append([]string{}, op.executed...)
		if err == nil && !op.finished {
			doc.Source = op.Source
			if mappings[op.Index] == nil {
				mappings[op.Index], err = s.mappingOf(current, op.Index, request.MappingAddition)
			}
		}
		if err == nil && !op.finished {
			err = tryPoint(current, mappings[op.Index], &op)
		}
		if err == nil && !op.finished {
			doc.Ignored, err = s.tryMapping(mappings[op.Index], &op)
		}
		if compat.IsMemoryRefusal(err) {
			return nil, err
		} else if err != nil {
			doc.Error = compat.AsError(err).AppendJSON(nil)
		}
		if err := ingest.ReserveResponse(&account, len(response)+len(doc.Source)+len(doc.Error)); err != nil {
			return nil, err
		}
		entry, err := json.MarshalWithOption(map[string]simulatedDoc{"doc": doc}, json.DisableHTMLEscape())
		if err != nil {
			return nil, err
		}
		response, op.Source = append(append(response, entry...), ','), nil
	}
	return append(response[:len(response)-1], "]}"...), nil
}

// substituted returns a state with the request's definitions. If any is a template, the documents'
// indices are taken not to exist yet, since only then does a template matter.
func substituted(current *state.State, request *ingest.BulkSimulation) (_ *state.State, err error) {
	for kind, substitutions := range map[state.Kind][]ingest.Substitution{
		state.Pipelines: request.Pipelines, state.Kind(template.Index): request.IndexTemplates,
		state.Kind(template.Component): request.ComponentTemplates,
	} {
		for _, d := range substitutions {
			define := &state.Define{Definition: state.Definition{Kind: kind, Name: d.Name, Body: d.Body}}
			if current, err = current.Apply(current.Version, define); err != nil {
				return nil, err
			}
		}
	}
	for _, d := range request.Pipelines {
		if _, err := ingest.Parse(d.Name, d.Body, current.Script); err != nil {
			return nil, err
		}
	}
	for i := 0; i < len(request.Docs) && err == nil && len(request.IndexTemplates)+len(request.ComponentTemplates) > 0; i++ {
		if stream := current.Streams.Get(request.Docs[i].Index); stream != nil {
			current, err = current.Apply(current.Version, &state.DeleteStreams{Streams: []state.IndexID{stream.ID()}})
		} else if index := current.Indices.Get(request.Docs[i].Index); index != nil && index.DataStream == "" {
			current, err = current.Apply(current.Version, &state.DeleteIndices{Indices: []state.IndexID{index.ID()}})
		}
	}
	return current, err
}

// mappingOf returns the mapping that a write to a name would meet, with an addition that may be nil.
func (s *Service) mappingOf(current *state.State, name string, addition []byte) (_ *mapping.Mapping, err error) {
	var to destination
	to.lookUp(current, name)
	if to.awaited != "" {
		to.index, err = s.TrialIndex(current, to.awaited)
	} else {
		err = coordinate.GoError(to.err)
	}
	switch {
	case err != nil:
		return nil, err
	case addition == nil:
		return to.index.Mapping.Compiled(), nil
	}
	return to.index.Mapping.Compiled().Merge(addition)
}

func (s *Service) documentOf(op *Op, account *memory.Account) *mapping.Document {
	return &mapping.Document{
		ID: op.ID, Routing: op.Routing, Source: op.Source, Templates: op.Templates,
		CheckQuery: s.checkQuery, Compute: perdoc.Compute, Account: account,
	}
}

// tryMapping parses a document as its primary would, and returns the fields that would be ignored.
func (s *Service) tryMapping(m *mapping.Mapping, op *Op) (ignored []ignoredField, err error) {
	account := memory.Account{Pool: &s.node.Memory.WriteBatches, Label: "simulated document"}
	defer account.ReleaseAll()
	in := s.documentOf(op, &account)
	var doc document.Doc
	addition, err := m.Index(in, &doc)
	if err == nil && addition != nil {
		if m, err = m.MergeDynamic(addition); err == nil {
			doc.Reset()
			_, err = m.Index(in, &doc)
		}
	}
	if err != nil {
		return nil, err
	}
	document.EachStored(doc.Stored(), func(field, value []byte) {
		if string(field) == mapping.IgnoredField {
			ignored = append(ignored, ignoredField{string(value)})
		}
	})
	slices.SortFunc(ignored, func(a, b ignoredField) int { return cmp.Compare(a.Field, b.Field) })
	return slices.Compact(ignored), nil
}
