package differential

import (
	"fmt"
	"slices"

	"github.com/taut-search/taut/server/nodetest"
)

// withHistory has some documents replaced, updated and deleted, so that the index holds dead ones.
// They are few, or the servers would merge them away at times of their own choosing.
func (g *generator) withHistory(ix index) index {
	count := len(ix.Documents)
	if g.IntN(2) == 0 {
		return ix
	}
	ids := g.Perm(count)
	for i := range count / 25 {
		ix.Replaced = append(ix.Replaced, replacement{ID: 1 + ids[3*i], Draft: pick(g, ix.Documents...)})
		ix.Updated = append(ix.Updated, 1+ids[3*i+1])
		ix.Deleted = append(ix.Deleted, 1+ids[3*i+2])
	}
	return ix
}

// replacement is a document that is first written as a draft.
type replacement struct {
	ID    int    `json:"id"`
	Draft string `json:"draft"`
}

// firstVersion returns a document as it is first written.
func (ix index) firstVersion(id int) string {
	if i := slices.IndexFunc(ix.Replaced, func(r replacement) bool { return r.ID == id }); i >= 0 {
		return ix.Replaced[i].Draft
	}
	return ix.Documents[id-1]
}

// rewrite sends the replacements and updates to the URL of a bulk.
func (ix index) rewrite(server nodetest.Client, target string, check func(bulk nodetest.Reply)) {
	bulk := ""
	for _, r := range ix.Replaced {
		bulk += fmt.Sprintf("{\"index\":{\"_id\":\"%d\"}}\n%s\n", r.ID, ix.Documents[r.ID-1])
	}
	for _, id := range ix.Updated {
		bulk += fmt.Sprintf("{\"update\":{\"_id\":\"%d\"}}\n{\"doc\":%s,\"detect_noop\":false}\n", id, ix.Documents[id-1])
	}
	if bulk != "" {
		check(server.Must("POST", target, bulk))
	}
}
