package placement

import (
	"context"
	"strings"
	"time"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/allocate"
	"github.com/taut-search/taut/cluster/coordinate/admin"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/dsl/parse"
)

// Reroute is a request to move copies by hand.
type Reroute struct {
	DryRun, Explain, RetryFailed bool
	Metrics                      []string
	Timeouts                     admin.Timeouts

	commands []rerouteCommand
}

// rerouteCommand is one of a reroute's commands.
type rerouteCommand struct {
	command    string
	parameters []byte
	kind       state.MoveKind
	index      string
	shard      int
	from, to   string
	confirmed  bool
}

// commandSyntax names the keys that give a move's From and To, and the one with
// which the operator accepts its risk.
var commandSyntax = map[string]struct {
	kind              state.MoveKind
	from, to, confirm string
}{
	"move":                   {state.Relocate, "from_node", "to_node", ""},
	"cancel":                 {state.Cancel, "node", "", "allow_primary"},
	"allocate_replica":       {state.AssignReplica, "", "node", ""},
	"allocate_stale_primary": {state.ForceStalePrimary, "", "node", "accept_data_loss"},
	"allocate_empty_primary": {state.ForceEmptyPrimary, "", "node", "accept_data_loss"},
}

// ParseBody reads the commands, if there is a body.
func (rr *Reroute) ParseBody(body []byte) error {
	if parse.IsBlank(body) {
		return nil
	}
	return parse.Read(body, func(r *parse.Reader) error {
		return r.Options("cluster_reroute", parse.Options{
			parse.Func("commands", func() error {
				return r.OneOrMany(func() error { return r.Object(func(command string) error { return rr.parseCommand(r, command) }) })
			}),
			parse.Var("dry_run", r.Bool, &rr.DryRun),
		})
	})
}

func (rr *Reroute) parseCommand(outer *parse.Reader, command string) error {
	syntax, known := commandSyntax[command]
	if !known {
		return outer.Unknown("commands", command)
	}
	o := rerouteCommand{command: command, kind: syntax.kind, shard: -1}
	if err := outer.Raw(&o.parameters); err != nil {
		return err
	}
	err := parse.Read(o.parameters, func(r *parse.Reader) error {
		return r.Options(command, parse.Options{

			parse.Var("index", r.String, &o.index),
			parse.Var("shard", r.Int, &o.shard),
			parse.Var(syntax.from, r.String, &o.from),
			parse.Var(syntax.to, r.String, &o.to),
			parse.Var(syntax.confirm, r.Bool, &o.confirmed),
		}.Without("")) // a command that lacks an option has "" for its key
	})
	if err == nil && (o.index == "" || o.shard < 0 || syntax.from != "" && o.from == "" || syntax.to != "" && o.to == "") {
		required := strings.Fields("index shard " + syntax.from + " " + syntax.to)
		err = compat.IllegalArgument("[%s] requires [%s]", command, strings.Join(required, ", "))
	}
	rr.commands = append(rr.commands, o)
	return err
}

// Rerouted is the response to a Reroute.
type Rerouted struct {
	Acknowledged bool                  `json:"acknowledged"`
	State        *StateView            `json:"state,omitempty"`
	Explanations *[]commandExplanation `json:"explanations,omitempty"`
}

type commandExplanation struct {
	Command    string          `json:"command"`
	Parameters json.RawMessage `json:"parameters"`
	Decisions  []deciderView   `json:"decisions"`
}

// Reroute checks each command on the state that the earlier ones produce, and carries out all or
// none. With Explain, it reports a refused command and continues with the others.
func (s *Service) Reroute(ctx context.Context, rr *Reroute) (*Rerouted, error) {
	in, err := s.allocatorInput(ctx, rr.Timeouts.Master)
	if err != nil {
		return nil, err
	}
	command := &state.Allocate{RetryFailed: rr.RetryFailed, At: in.Now}
	in.State, _ = in.State.Apply(in.State.Version, command) // an Allocate is never refused
	reviews := []commandExplanation{}
	for _, o := range rr.commands {
		move, decision, err := s.review(in, o)
		if err != nil && !rr.Explain {
			return nil, err
		}
		if err == nil {
			command.Moves = append(command.Moves, move)
			in.State, _ = in.State.Apply(in.State.Version, &state.Allocate{Moves: []state.Move{move}, At: in.Now})
		}
		reviews = append(reviews, commandExplanation{o.command, o.parameters, explainCommand(o, decision, err)})
	}

	response := &Rerouted{Acknowledged: true}
	if rr.Explain {
		response.Explanations = &reviews
	}
	if !rr.DryRun {
		if in.State, response.Acknowledged, err = s.commit(ctx, command, rr.Timeouts); err != nil {
			return nil, err
		}
	}
	response.State = s.rerouted(in.State, rr.Metrics)
	return response, nil
}

func (s *Service) commit(ctx context.Context, command state.Command, t admin.Timeouts) (st *state.State, acknowledged bool, err error) {
	within := func(timeout time.Duration, do func(context.Context)) {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		do(ctx)
	}
	within(t.Master, func(ctx context.Context) { st, err = s.node.Master.Submit(ctx, command) })
	if err == nil {
		within(t.Ack, func(ctx context.Context) { acknowledged = s.node.Master.Acknowledged(ctx, st) })
	}
	return st, acknowledged, err
}

func (s *Service) review(in allocate.Input, o rerouteCommand) (move state.Move, decision allocate.NodeDecision, err error) {
	if move, err = s.resolve(in.State, o); err != nil {
		return move, decision, err
	}
	if decision, err = allocate.Review(in, move); err != nil || decision.Decision != allocate.No {
		return move, decision, err
	}
	var reasons []string
	for _, op := range decision.Rules {
		if op.Decision == allocate.No {
			reasons = append(reasons, op.Reason)
		}
	}
	return move, decision, compat.IllegalArgument("[%s] %s may not go to node [%s]: %s", o.command, move.Shard, o.to,
		strings.Join(reasons, "; "))
}

func (s *Service) resolve(st *state.State, o rerouteCommand) (move state.Move, err error) {
	move.Kind = o.kind
	if move.Shard, err = findShard(st, o.index, o.shard); err == nil && o.from != "" {
		move.From, err = s.findNode(st, o.from)
	}
	if err == nil && o.to != "" {
		move.To, err = s.findNode(st, o.to)
	}
	if err != nil {
		return move, err
	}
	sh := st.Shard(move.Shard)
	switch held := sh.On(move.From); {
	case o.kind == state.Cancel && held != nil && sh.Target(*held) != nil:
		// Cancelling a relocating copy cancels its target.
		move.From = sh.Target(*held).Node
	case o.confirmed:
	case o.kind == state.Cancel && held != nil && held.Primary:
		err = compat.IllegalArgument("[cancel] %s on node [%s] is the primary; confirm with [allow_primary]", move.Shard, o.from)
	case o.kind == state.ForceStalePrimary || o.kind == state.ForceEmptyPrimary:
		err = compat.IllegalArgument(
			"[%s] can lose acknowledged writes of %s. Please confirm by setting the accept_data_loss parameter to true",
			o.command, move.Shard)
	}
	return move, err
}

func explainCommand(o rerouteCommand, decision allocate.NodeDecision, refusal error) []deciderView {
	if len(decision.Rules) > 0 {
		return viewDeciders(decision, true)
	}
	own := deciderView{o.command + "_allocation_command", allocate.Yes.String(), "the command applies"}
	if refusal != nil {
		own.Decision = allocate.No.String()
		own.Explanation = compat.AsError(refusal).Reason
	}
	return []deciderView{own}
}
