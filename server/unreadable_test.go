package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/server/nodetest"
)

// The pages of a file that has been cut fault as those of a bad sector do.
func TestACopyWithUnreadablePagesIsRebuilt(t *testing.T) {
	nodes := nodetest.StartCluster(t, 2)
	front, holder := nodes[0], nodes[1]
	for i, r := range []struct{ method, path, body, field, want string }{
		{"GET", "/_doc/1?preference=%s", "", "_source.title", "dune"},
		{"GET", "/_search?q=title:dune&preference=%s", "", "hits.total.value", "1"},
		{"GET", "/_termvectors/1?fields=title&preference=%s", "", "found", "true"},
	} {
		index := fmt.Sprint("/books", i)
		front.Must("PUT", index+"?wait_for_active_shards=2", "")
		front.Must("PUT", index+"/_doc/1?refresh", `{"title":"dune"}`)
		front.Must("POST", index+"/_flush", "")
		uuid := front.Must("GET", "/_cat/indices"+index+"?format=json", "").Get("0.uuid")
		paths, _ := filepath.Glob(filepath.Join(settings.PathData.Get(holder.Config.Settings), "indices", uuid+".0", "segment-*"))
		if len(paths) != 1 || os.Truncate(paths[0], 0) != nil {
			t.Fatalf("cannot cut %v", paths)
		}

		prefer := "_prefer_nodes:" + holder.Cluster.Self.ID
		front.Do(r.method, index+fmt.Sprintf(r.path, prefer), r.body).Expect(200, r.field, r.want)
		holder.Await(index+"/_count?q=title:dune&preference=_only_local", "count", "1")
		front.Await("/_cluster/health"+index, "status", "green")
	}
}
