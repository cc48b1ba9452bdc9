package integration

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/taut-search/taut/server/nodetest"
)

// startJaeger returns clients of the collector's Zipkin endpoint, which takes spans as JSON, and of the query service.
func startJaeger(t *testing.T, url string) (collector, query nodetest.Client) {
	addresses := loopbackAddresses(7)
	for program, listeners := range map[string][]string{
		"jaeger-collector": {
			"--collector.zipkin.host-port=" + addresses[0], "--collector.http-server.host-port=" + addresses[1],
			"--collector.grpc-server.host-port=" + addresses[2], "--admin.http.host-port=" + addresses[3],
		},
		"jaeger-query": {
			"--query.http-server.host-port=" + addresses[4], "--query.grpc-server.host-port=" + addresses[5],
			"--admin.http.host-port=" + addresses[6],
		},
	} {
		// This release knows of no version 8, and would send it the mapping types of version 6.
		args := append([]string{"--es.server-urls=" + url, "--es.version=7", "--log-level=warn"}, listeners...)
		cmd := command(t, filepath.Join(*programs, "jaeger/bin", program), args...)
		cmd.Env = append(cmd.Env, "SPAN_STORAGE_TYPE=elasticsearch", "JAEGER_DISABLED=true") // or it sends traces of itself to an agent
		serve(t, cmd)
	}
	for _, admin := range []string{addresses[3], addresses[6]} {
		eventually(t, "Jaeger", func() bool { return nodetest.NewClient(t, admin).Do("GET", "/", "").Status == 200 })
	}
	return nodetest.NewClient(t, addresses[0]), nodetest.NewClient(t, addresses[4])
}

// checkJaeger stores traces 1 to 12. Trace n is n minutes old and takes n*10 ms, and every fourth is declined.
func checkJaeger(t *testing.T, c nodetest.Client) {
	collector, query := startJaeger(t, c.URL)
	const spans = `[
		{"traceId":"%016[1]d","id":"00000000000000a1","name":"checkout","timestamp":%[2]d,"duration":%[3]d,"kind":"SERVER",
			"localEndpoint":{"serviceName":"shop"}},
		{"traceId":"%016[1]d","id":"00000000000000b1","parentId":"00000000000000a1","name":"charge","timestamp":%[2]d,"duration":500,
			"kind":"SERVER","localEndpoint":{"serviceName":"bank"},"tags":{"card.result":%[4]q}}]`
	for n := 1; n <= 12; n++ {
		start, result := time.Now().Add(-time.Duration(n)*time.Minute), "paid"
		if n%4 == 0 {
			result = "declined"
		}
		collector.Do("POST", "/api/v2/spans", fmt.Sprintf(spans, n, start.UnixMicro(), n*10_000, result)).Expect(202)
	}
	eventually(t, "every span and service", func() bool {
		return c.Do("GET", "/jaeger-span-*/_count", "").Get("count") == "24" &&
			query.Do("GET", "/api/services", "").Get("total") == "2"
	})
	c.Must("POST", "/jaeger-*/_refresh", "")

	sorted := func(list string) string { return strings.Join(slices.Sorted(strings.SplitSeq(list, ",")), ",") }
	for _, want := range []struct{ url, path, values string }{
		{"/api/services", "data.*", "bank,shop"},
		{"/api/services/bank/operations", "data.*", "charge"},
		{"/api/traces/0000000000000007", "data.0.spans.*.duration", "500,70000"},
		{"/api/traces?service=bank&tag=card.result:declined", "data.*.traceID", "0000000000000004,0000000000000008,0000000000000012"},
		{"/api/traces?service=shop&minDuration=45ms&maxDuration=65ms", "data.*.traceID", "0000000000000005,0000000000000006"},
		{"/api/traces?service=shop&operation=checkout&limit=12&minDuration=115ms", "data.*.traceID", "0000000000000012"},
		{"/api/traces?service=shop&operation=charge", "data.*.traceID", ""},
	} {
		if reply := query.Must("GET", want.url, ""); sorted(reply.Get(want.path)) != want.values {
			t.Errorf("%s should be %q: %v", want.path, want.values, reply)
		}
	}
}
