package write

import (
	"time"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/coordinate"
	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/dsl/bulk"
)

// authorize fails the ops that the caller may not make. It resolves the dates in
// their names, so that what it checks is what is written to.
func authorize(rights *access.Rights, current *state.State, ops []Op, verbatim bool) {
	if rights == nil {
		return
	}
	var name string
	var allowed access.Privilege // on that name, as far as it has been asked
	for i := range ops {
		op := &ops[i]
		if op.finished {
			continue
		}
		resolved, err := coordinate.ResolveDates(op.Index, time.Now)
		if err != nil {
			op.fail(err)
			continue
		}
		op.Index = resolved
		if resolved != name {
			name, allowed = resolved, 0
		}
		need := privilegeOf(op.Item)
		if verbatim {
			need |= access.ManageIndex // who has that could also remove the final pipeline
		}
		if allowed&need != need {
			if err := coordinate.Authorize(rights, current, name, need); err != nil {
				op.fail(err)
			} else {
				allowed |= need
			}
		}
	}
}

func privilegeOf(it *bulk.Item) access.Privilege {
	switch {
	case it.Action == bulk.Delete:
		return access.Delete
	case it.Action == bulk.Update && it.Change.Fetch != nil:
		return access.Update | access.Read
	case it.Action == bulk.Update:
		return access.Update
	case it.Action == bulk.Create || it.ID == nil:
		return access.Add
	}
	return access.Replace
}

// authorizeReroute refuses a document that pipelines have sent from a name that one of their authors cannot read to one that they can.
func authorizeReroute(current *state.State, pipelines []string, from, to string) error {
	if from == to {
		return nil
	}
	for _, id := range pipelines {
		rights := current.AuthorRights(state.Pipelines, id)
		if rights != nil && !readsWritesTo(rights, current, from) && readsWritesTo(rights, current, to) {
			return access.Forbidden("pipeline [%s] may not send a document from [%s] to [%s]: its author can read only the latter",
				id, from, to)
		}
	}
	return nil
}

func readsWritesTo(rights *access.Rights, current *state.State, name string) bool {
	name, _ = coordinate.ResolveDates(name, time.Now) // A name that does not resolve fails later.
	if index, _ := current.WriteIndex(name); index != nil {
		return coordinate.CanRead(rights, current, index)
	}
	return rights.On(name)&access.Read != 0
}
