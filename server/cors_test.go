package server_test

import (
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestCORS(t *testing.T) {
	const allowOrigin, page = "Access-Control-Allow-Origin", "https://admin.example"
	for setting, want := range map[string]string{
		"*": "*", "http://a.example, " + page: page, `/https?://admin\.example/`: page, "/admin/": "", "": "",
	} {
		n := nodetest.Start(t, "http.cors.enabled=true", "http.cors.allow-origin="+setting)
		status := map[bool]int{true: 200, false: 403}[want != ""]
		preflight := n.Do("OPTIONS", "/a/_search", "", "Origin", page, "Access-Control-Request-Method", "POST").Expect(status)
		write := n.Do("PUT", "/a", "", "Origin", page).Expect(status)
		if got := preflight.Header.Get(allowOrigin); got != want || write.Header.Get(allowOrigin) != want {
			t.Errorf("%q allows %q", setting, got)
		}
		if want != "" && preflight.Header.Get("Access-Control-Allow-Methods") != "OPTIONS,HEAD,GET,POST,PUT,DELETE" {
			t.Errorf("the preflight has %v", preflight.Header)
		}
		n.Do("OPTIONS", "/", "", "Origin", page, "Access-Control-Request-Method", "PATCH").Expect(403)
		n.Do("HEAD", "/a", "").Expect(map[int]int{200: 200, 403: 404}[status])
	}
}

func TestPagesOfOtherOriginsAreRefusedByDefault(t *testing.T) {
	n := nodetest.Start(t, "http.cors.allow-origin=*")
	n.Must("PUT", "/a", "", "Origin", n.URL)
	for _, headers := range [][]string{
		{"Origin", "https://other.example"},
		{"Origin", "null"},
		{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "image"},
		{"Host", "rebound.example", "Origin", "http://rebound.example"},
		{"Host", "rebound.example", "User-Agent", "Mozilla/5.0"},
		{"Host", "rebound.example", "Accept-Language", ""},
	} {
		n.Do("POST", "/a/_close", "", headers...).Expect(403)
		n.Do("GET", "/a/_search", "", headers...).Expect(403)
	}
	n.Must("GET", "/a/_search", "", "Host", "behind-a-proxy.example")
	n.Must("GET", "/a/_search", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document", "User-Agent", "Mozilla/5.0")
}
