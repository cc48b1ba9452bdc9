package integration

import (
	"context"
	"testing"

	elasticsearch "github.com/elastic/go-elasticsearch/v8"
	"github.com/elastic/go-elasticsearch/v8/typedapi/types/enums/level"
	"github.com/elastic/go-elasticsearch/v8/typedapi/types/enums/shardstorestatus"

	"github.com/taut-search/taut/server/nodetest"
)

func decoded[T any](t *testing.T, do func(context.Context) (T, error)) T {
	t.Helper()
	response, err := do(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return response
}

func TestTypedClientReadsMonitoring(t *testing.T) {
	n := nodetest.Start(t, "node.attr.zone=a")
	id := n.Cluster.Self.ID
	n.Must("PUT", "/a", `{"settings":{"number_of_replicas":0},"mappings":{"properties":{"t":{"type":"text","fielddata":true}}}}`)
	n.Must("PUT", "/a/_doc/1?refresh", `{"t":"x"}`)
	n.Must("PUT", "/b", "")
	es, err := elasticsearch.NewTypedClient(elasticsearch.Config{Addresses: []string{"http://" + n.Address}})
	if err != nil {
		t.Fatal(err)
	}
	search := decoded(t, es.AsyncSearch.Submit().Index("a").KeepOnCompletion(true).WaitForCompletionTimeout("1m").Do)
	stats := decoded(t, es.Indices.Stats().Level(level.Shards).IncludeSegmentFileSizes(true).Human(true).Do)
	for name, holds := range map[string]bool{
		"_stats":    stats.Indices["a"].Shards["0"][0].Docs.Count == 1 && stats.All_.Total.Search.QueryTotal == 1,
		"_segments": decoded(t, es.Indices.Segments().Do).Indices["a"].Shards["0"][0].Segments["_0"].NumDocs == 1,
		"_shard_stores": len(decoded(t, es.Indices.ShardStores().Status(shardstorestatus.All).Do).Indices["a"].Shards["0"].Stores) ==
			1,
		"_nodes":               decoded(t, es.Nodes.Info().Human(true).Do).Nodes[id].Jvm.VmName == "Go",
		"_nodes/stats":         *decoded(t, es.Nodes.Stats().Human(true).Do).Nodes[id].Jvm.Mem.HeapUsedInBytes > 0,
		"_nodes/usage":         decoded(t, es.Nodes.Usage().Do).Nodes[id].RestActions["create_index_action"] == 2,
		"_cluster/stats":       decoded(t, es.Cluster.Stats().Human(true).Do).Indices.Docs.Count == 1,
		"_cluster/pending":     len(decoded(t, es.Cluster.PendingTasks().Do).Tasks) == 0,
		"_remote/info":         len(decoded(t, es.Cluster.RemoteInfo().Do)) == 0,
		"_health_report":       decoded(t, es.HealthReport().Do).Indicators.ShardsAvailability.Details.UnassignedReplicas == 1,
		"_license":             decoded(t, es.License.Get().Do).License.Status.Name == "active",
		"_xpack":               decoded(t, es.Xpack.Info().Do).Features.Ilm.Enabled,
		"_async_search":        len(decoded(t, es.AsyncSearch.Get(*search.Id).Do).Response.Hits.Hits) == 1,
		"_async_search/status": *decoded(t, es.AsyncSearch.Status(*search.Id).Do).CompletionStatus == 200,
		"_cat/count":           *decoded(t, es.Cat.Count().Do)[0].Count == "1",
		"_cat/segments":        *decoded(t, es.Cat.Segments().Do)[0].Index == "a",
		"_cat/nodes":           *decoded(t, es.Cat.Nodes().Do)[0].Master == "*",
		"_cat/nodeattrs":       *decoded(t, es.Cat.Nodeattrs().Do)[0].Value == "a",
		"_cat/thread_pool":     len(decoded(t, es.Cat.ThreadPool().Do)) == 4,
		"_cat/fielddata":       *decoded(t, es.Cat.Fielddata().Do)[0].Field == "t",
		"_cat/tasks":           len(decoded(t, es.Cat.Tasks().Do)) > 0,
	} {
		if !holds {
			t.Errorf("%s has other values", name)
		}
	}
}
