package server_test

import (
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestUsageCountsWhatAllNodesHaveDone(t *testing.T) {
	nodes := nodetest.StartCluster(t, 2)
	nodes[0].Must("PUT", "/_ilm/policy/own", `{"policy":{"phases":{"warm":{"min_age":"17d","actions":{"readonly":{}}}}}}`)
	nodes[0].Must("PUT", "/a", `{"settings":{"lifecycle.name":"own"},"mappings":{"properties":{"n":{"type":"long"}}}}`)
	for _, n := range nodes {
		n.Must("POST", "/a/_search", `{"aggs":{"a":{"global":{},"aggs":{"b":{"boxplot":{"field":"n"}}}}}}`)
	}
	usage := nodes[0].Do("GET", "/_xpack/usage", "").Expect(200, "analytics.stats.boxplot_usage", "2", "analytics.stats.rate_usage", "0",
		"ml.node_count", "0", "ml.available", "false", "security.api_key_service.enabled", "false", "security.ssl.http.enabled", "false")
	if !strings.Contains(usage.Body, `{"indices_managed":1,"phases":{"warm":{"min_age":1468800000,"actions":["readonly"]}}}`) {
		t.Error(usage)
	}

	n := secured(t)
	n.Must("PUT", "/_security/role/own", `{"cluster":["monitor"]}`)
	n.Do("GET", "/_xpack/usage", "").Expect(200, "security.roles.native.size", "1", "security.ssl.http.enabled", "true",
		"security.realms.native.enabled", "true", "security.audit.enabled", "false")
}
