package differential

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/taut-search/taut/server/nodetest"
)

// crashes are exceptions that show a fault of the peer, and are no verdict on a document.
var crashes = []string{"array_index_out_of_bounds_exception", "index_out_of_bounds_exception", "null_pointer_exception"}

// loadBoth gives both servers an index, and returns it as they have it. taut must take every document. One
// on which the peer crashes is then emptied for both, and the peer must take all the others.
func (r *run) loadBoth(ix index, name string) index {
	ix.load(r.servers[0], name)
	var crashed []int
	failed := false
	ix.loadWith(r.servers[1], name, func(bulk nodetest.Reply) {
		failed = failed || bulk.Get("errors") != "false"
		crashed = append(crashed, r.crashedOn(bulk)...)
	})
	if !failed {
		return ix
	}
	ix.Documents, ix.Replaced = slices.Clone(ix.Documents), slices.Clone(ix.Replaced)
	for _, id := range crashed {
		r.explained["a document was left out, as the peer crashed on indexing it"]++
		ix.Documents[id-1] = "{}"
		ix.Replaced = slices.DeleteFunc(ix.Replaced, func(other replacement) bool { return other.ID == id })
	}
	for _, server := range r.servers {
		server.Must("DELETE", name, "")
		ix.load(server, name)
	}
	return ix
}

// crashedOn returns the ids in a bulk's response that failed by a crash, and logs the evidence.
func (r *run) crashedOn(bulk nodetest.Reply) (ids []int) {
	var response struct {
		Items []map[string]struct {
			ID    string `json:"_id"`
			Error struct {
				Cause struct{ Type, Reason string } `json:"caused_by"`
			}
		}
	}
	if err := json.Unmarshal([]byte(bulk.Body), &response); err != nil {
		r.Fatal(err, bulk)
	}
	for _, item := range response.Items {
		for _, result := range item {
			if id, err := strconv.Atoi(result.ID); err == nil && slices.Contains(crashes, result.Error.Cause.Type) {
				r.Logf("the peer crashed on document %d: %+v", id, result.Error.Cause)
				ids = append(ids, id)
			}
		}
	}
	return ids
}
