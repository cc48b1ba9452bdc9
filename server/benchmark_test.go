package server_test

import (
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/taut-search/taut/server/nodetest"
)

// repeat sends one request over loopback from a client that does not allocate,
// so the allocations that are reported are the server's.
func repeat(b *testing.B, n *nodetest.Node, method, path, body string, headers ...string) {
	client := fasthttp.HostClient{Addr: n.Address, IsTLS: n.Trust != nil, TLSConfig: &tls.Config{InsecureSkipVerify: true}}
	var request fasthttp.Request
	var response fasthttp.Response
	request.SetRequestURI(n.URL + path)
	request.Header.SetMethod(method)
	request.Header.SetContentType("application/json")
	request.SetBodyString(body)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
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

// BenchmarkAuthentication sets the cheapest requests on an open node beside the same from a user with one role.
func BenchmarkAuthentication(b *testing.B) {
	const role = `{"indices":[{"names":["logs-*","one"],"privileges":["read"]}]}`
	run := func(name string, n *nodetest.Node, headers ...string) {
		b.Run("get/"+name, func(b *testing.B) { repeat(b, n, "GET", "/one/_doc/7", "", headers...) })
		b.Run("search/"+name, func(b *testing.B) { repeat(b, n, "POST", "/one/_search", `{"query":{"term":{"n":7}}}`, headers...) })
	}
	open := nodetest.Start(b)
	loadNumbers(open, "one", 1, 0, 1000)
	run("open", open)
	for _, encrypted := range []string{"false", "true"} {
		n := secured(b, "xpack.security.http.ssl.enabled="+encrypted)
		loadNumbers(n, "one", 1, 0, 1000)
		addUser(n, "reader", role).Must("GET", "/one/_doc/7", "")
		key := n.Must("POST", "/_security/api_key", `{"name":"k","role_descriptors":{"r":`+role+`}}`).Get("encoded")
		run("password,tls="+encrypted, n, "Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("reader:"+nodetest.Password)))
		run("key,tls="+encrypted, n, "Authorization", "ApiKey "+key)
	}
}
