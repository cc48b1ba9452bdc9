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
func authorize(rights *access.Rights, current *state.State, r *Request) {
	if rights == nil {
		return
	}
	var name string
	var allowed access.Privilege // on that name, as far as it has been asked
	for i := range r.Ops {
		op := &r.Ops[i]
		if op.settled {
			continue
		}
		if resolved, err := coordinate.ResolveDates(op.Index, time.Now); err != nil {
			op.fail(err)
			continue
		} else if op.Index = resolved; resolved != name {
			name, allowed = resolved, 0
		}
		need := privilegeOf(op.Item)
		if r.Verbatim {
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
