package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/taut-search/taut/server/nodetest"
)

// repeat sends one request over loopback from a client that does not allocate,
// so the allocations that are reported are the server's.
func repeat(b *testing.B, n *nodetest.Node, method, path, body string) {
	client := fasthttp.HostClient{Addr: n.Address}
	var request fasthttp.Request
	var response fasthttp.Response
	request.SetRequestURI(n.URL + path)
	request.Header.SetMethod(method)
	request.Header.SetContentType("application/json")
	request.SetBodyString(body)
	b.ReportAllocs()
	for b.Loop() {
		if err := client.Do(&request, &response); err != nil || response.StatusCode() != http.StatusOK {
			b.Fatalf("%v: %s", err, response.Body())
		}
	}
	client.CloseIdleConnections()
}

func BenchmarkRequests(b *testing.B) {
	n := nodetest.Start(b)
	loadNumbers(n, "one", 1, 0, 1000)
	loadNumbers(n, "five", 5, 0, 1000)
	const lookup = `{"query":{"term":{"n":7}}}`
	b.Run("get", func(b *testing.B) { repeat(b, n, "GET", "/one/_doc/7", "") })
	b.Run("search of one shard", func(b *testing.B) { repeat(b, n, "POST", "/one/_search", lookup) })
	b.Run("search of five shards", func(b *testing.B) { repeat(b, n, "POST", "/five/_search", lookup) })

	var lines strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&lines, `{"create":{}}`+"\n"+`{"n":%d,"text":"request %d from client %d was served"}`+"\n", i, i, i%97)
	}
	b.Run("bulk of 5000", func(b *testing.B) { repeat(b, n, "POST", "/five/_bulk", lines.String()) })
}
