package server_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

const illegal = "illegal_argument_exception"

func compressed[W io.WriteCloser](text string, newWriter func(io.Writer) W) string {
	var out bytes.Buffer
	w := newWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

// rawConn sends what net/http would not.
type rawConn struct {
	t *testing.T
	net.Conn
	responses *bufio.Reader
}

func dial(t *testing.T, n *nodetest.Node) rawConn {
	c, err := net.Dial("tcp", n.Address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return rawConn{t, c, bufio.NewReader(c)}
}

func (c rawConn) send(text string) rawConn {
	c.t.Helper()
	if _, err := io.WriteString(c, text); err != nil {
		c.t.Fatal(err)
	}
	return c
}

func (c rawConn) expect(status int, mention string) rawConn {
	c.t.Helper()
	response, err := http.ReadResponse(c.responses, nil)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); response.StatusCode != status || !bytes.Contains(body, []byte(mention)) {
		c.t.Fatalf("got %d %s, want %d about %q", response.StatusCode, body, status, mention)
	}
	return c
}

func post(path string, headers ...string) string {
	return "POST " + path + " HTTP/1.1\r\nHost: taut\r\nContent-Type: application/json\r\n" + strings.Join(headers, "\r\n") + "\r\n\r\n"
}

func padded(size int) string { return `{"a":"` + strings.Repeat("x ", size)[:size-8] + `"}` }

func TestHeaders(t *testing.T) {
	n := nodetest.Start(t, "http.reported_version=8.15.1")
	for _, r := range []nodetest.Reply{n.Do("HEAD", "/", "", "X-Opaque-Id", "job-1"), n.Do("GET", "/missing", "", "X-Opaque-Id", "job-1")} {
		if r.Header.Get("X-Elastic-Product") != "Elasticsearch" || r.Header.Get("X-Opaque-Id") != "job-1" {
			t.Errorf("%v has headers %v", r, r.Header)
		}
	}
	for _, version := range []string{"7", "8", "9"} {
		media := "application/vnd.elasticsearch+json; compatible-with=" + version
		r := n.Must("GET", "/_count", "{}", "Accept", media, "Content-Type", strings.Replace(media, "json", "x-ndjson", 1))
		if got := r.Header.Get("Content-Type"); got != strings.Replace(media, " ", "", 1) {
			t.Errorf("Content-Type is %s", got)
		}
	}
	n.Do("GET", "/", "", "Accept", "text/html,*/*;q=0.8").Expect(200, "version.number", "8.15.1", "cluster_name", "elasticsearch")
	n.Do("GET", "/", "", "Accept", "application/vnd.elasticsearch+json;compatible-with=6").
		ExpectError(400, "media_type_header_exception", "[6]")
	n.Do("GET", "/", "", "Accept", "application/cbor").ExpectError(406, "media_type_header_exception", "cbor")
	n.Do("POST", "/a/_doc", "{}", "Content-Type", "text/plain").ExpectError(406, "media_type_header_exception", "text/plain")
	n.Do("POST", "/a/_doc", "{}", "Content-Type", "Application/JSON; charset=utf-8").Expect(201)
}

func TestRoutingAndParameters(t *testing.T) {
	n := nodetest.Start(t)
	n.Do("POST", "/_watcher", "{}").ExpectError(400, illegal, "[POST /_watcher], for Watcher, is not supported by taut")
	n.Do("POST", "/_nonsense", "{}").ExpectError(400, illegal, "no handler found for uri [/_nonsense]")
	n.Do("GET", "/a/b/c/d", "").ExpectError(400, illegal, "no handler found")
	n.Do("POST", "/_cluster/health", "").ExpectError(405, illegal, "allowed: [GET]")
	n.Do("GET", "/?prety", "").ExpectError(400, illegal, "unrecognized parameter: [prety]")
	n.Do("GET", "/?pretty=yes", "").ExpectError(400, illegal, "[pretty]")
	n.Do("GET", "/?format=yaml", "").ExpectError(400, illegal, "[yaml] is not supported")
	n.Do("POST", "/_refresh", `{"a":1}`).ExpectError(400, illegal, "does not support having a body")
	n.Do("POST", "/_bulk", "").ExpectError(400, "parse_exception", "request body is required")
	n.Do("GET", "/missing?filter_path=x", "").ExpectError(404, "index_not_found_exception", "[missing]")
	n.Do("GET", "/_count/?source_content_type=application/json&source="+url.QueryEscape(`{"nope":1}`), "").Expect(400)
	if got := n.Must("GET", "/_count?pretty&filter_path=count,_shards.t*",
		"").Body; got != "{\n  \"count\" : 0,\n  \"_shards\" : {\n    \"total\" : 0\n  }\n}\n" {
		t.Errorf("got %s", got)
	}
}

func TestIDsStayText(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/b", "")
	for _, id := range []string{"../../b", "a/b", "50%", "a+b c", `"é"?#`, "_search"} {
		path := "/a/_doc/" + url.PathEscape(id)
		if r := n.Do("PUT", path, "{}").Expect(201, "_id", id); r.Header.Get("Location") != path {
			t.Errorf("Location is %s", r.Header.Get("Location"))
		}
		n.Do("DELETE", path, "").Expect(200, "_id", id, "result", "deleted")
	}
	n.Must("HEAD", "/b", "")
	n.Do("GET", "/a/_doc/%FF", "").ExpectError(400, illegal, "UTF-8")
}

func TestCompression(t *testing.T) {
	n := nodetest.Start(t)
	document := padded(50_000)
	n.Must("PUT", "/a/_doc/1", compressed(document, gzip.NewWriter), "Content-Encoding", "gzip")
	n.Must("PUT", "/a/_doc/2", compressed(document, zlib.NewWriter), "Content-Encoding", "deflate")
	n.Do("PUT", "/a/_doc/3", compressed(document, gzip.NewWriter)[:60], "Content-Encoding", "gzip").
		ExpectError(400, illegal, "could not be read")
	n.Do("PUT", "/a/_doc/3", "{}", "Content-Encoding", "br").ExpectError(415, illegal, "[br]")
	if got := n.Must("GET", "/a/_source/2", "", "Accept-Encoding", "gzip;q=0").Body; got != document {
		t.Errorf("got %.50s", got)
	}
	inflater, err := gzip.NewReader(strings.NewReader(n.Must("GET", "/a/_source/1", "", "Accept-Encoding", "br, gzip").Body))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(inflater); string(got) != document {
		t.Errorf("got %.50s, %v", got, err)
	}
}

func TestSizeLimits(t *testing.T) {
	const limit, tooLong = 64 << 10, "content_too_long_exception"
	n := nodetest.Start(t, "http.max_content_length=64kb")
	n.Must("POST", "/a/_doc", padded(limit))
	n.Must("POST", "/a/_doc", compressed(padded(limit), gzip.NewWriter), "Content-Encoding", "gzip")
	n.Do("POST", "/a/_doc", padded(limit+1)).ExpectError(413, tooLong, "64kb")
	n.Do("POST", "/a/_doc", compressed(padded(limit+1), gzip.NewWriter), "Content-Encoding", "gzip").ExpectError(413, tooLong, "64kb")
	// A client that sends everything before it reads still gets its answer.
	dial(t, n).send(post("/a/_doc", "Content-Length: 20000000")+padded(20_000_000)).expect(413, tooLong)
	dial(t, n).send(post("/a/_doc", "Content-Length: 65537", "Expect: 100-continue")).expect(413, tooLong)
	// So does one that has sent none of the body, or only its start.
	dial(t, n).send(post("/a/_doc", "Content-Length: 65537")).expect(413, tooLong)
	dial(t, n).send(post("/a/_doc", "Content-Length: 9000000000")+"{").expect(413, tooLong)
	dial(t, n).send(strings.Replace(post("/a/_doc", "Content-Length: 65537"), "HTTP/1.1", "HTTP/1.0", 1)).expect(413, tooLong)

	n.Must("GET", "/", "", "X-Padding", strings.Repeat("x", 16_000))
	n.Do("GET", "/", "", "X-Padding", strings.Repeat("x", 16<<10)).ExpectError(400, "too_long_http_header_exception", "16384")
	n.Do("POST", "/a/_doc", strings.Repeat(`{"a":`, 10_000)).Expect(400)
	n.Do("POST", "/a/_search", `{"query":`+strings.Repeat(`{"bool":{"must":`, 4000)).Expect(400)
}

func TestStreamedBodies(t *testing.T) {
	n := nodetest.Start(t)
	c := dial(t, n)
	c.send(post("/a/_doc/1", "Content-Length: 2", "Expect: 100-continue")).expect(100, "").send("{}").expect(201, "created")
	c.send(post("/a/_doc/1", "Transfer-Encoding: chunked")+"3\r\n{\"a\r\n4\r\n\":1}\r\n0\r\n\r\n").expect(200, "updated")
	c.send("nonsense\r\n\r\n").expect(400, illegal)

	cut := dial(t, n).send(post("/a/_bulk", "Content-Length: 100000") + strings.Repeat("{\"index\":{}}\n{}\n", 1000))
	_ = cut.Conn.(*net.TCPConn).CloseWrite()
	cut.expect(400, "could not be read")
	n.Must("POST", "/a/_refresh", "")
	n.Do("GET", "/a/_count", "").Expect(200, "count", "1")
}

func TestBytesInFlightAreBounded(t *testing.T) {
	n := nodetest.Start(t, "indexing_pressure.memory.limit=100kb")
	document := padded(80 << 10)
	slow := dial(t, n).send(post("/a/_doc", fmt.Sprint("Content-Length: ", len(document))) + document[:20<<10])
	for r := n.Do("POST", "/_mget", document); r.Status != http.StatusTooManyRequests; r = n.Do("POST", "/_mget", document) {
		r.Expect(400) // until the slow request is let in
	}
	n.Must("POST", "/_count", "{}")
	slow.send(document[20<<10:]).expect(201, "created")
	n.Must("POST", "/a/_doc", document)
}
