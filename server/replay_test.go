package server_test

import (
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

// Without the template that it names, the field would be a runtime field, and not be listed in _ignored.
func TestAReplicaParsesADocumentWithItsNamedTemplates(t *testing.T) {
	nodes := nodetest.StartCluster(t, 2)
	nodes[0].Must("PUT", "/a?wait_for_active_shards=2", `{
		"settings":{"mapping.total_fields.limit":1,"mapping.total_fields.ignore_dynamic_beyond_limit":true},
		"mappings":{"properties":{"n":{"type":"long"}},
			"dynamic_templates":[{"computed":{"match_mapping_type":"long","runtime":{}}},{"code":{"mapping":{"type":"long"}}}]}}`)
	nodes[0].Must("POST", "/a/_bulk?refresh", `{"index":{"dynamic_templates":{"status":"code"}}}`+"\n"+`{"status":404}`+"\n").
		Expect(200, "items.0.index._shards.successful", "2")
	for _, n := range nodes {
		n.Do("GET", "/a/_count?q=_ignored:status&preference=_only_local", "").Expect(200, "count", "1")
	}
}
