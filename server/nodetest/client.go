package nodetest

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Client sends requests to one node. It is safe for concurrent use.
type Client struct {
	URL  string
	t    testing.TB
	http *http.Client

	authorization string
}

// NewClient returns a client of the node at host:port.
func NewClient(t testing.TB, address string) Client {
	return Client{
		URL: "http://" + address, t: t, http: &http.Client{Transport: &http.Transport{DisableCompression: true}, Timeout: 2 * time.Minute},
	}
}

// Trusting returns a client that uses TLS, and trusts the certificates in a file.
func (c Client) Trusting(file string) Client {
	text, err := os.ReadFile(file)
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		c.t.Fatal("no certificate in ", file, err)
	}
	c.URL = strings.Replace(c.URL, "http:", "https:", 1)
	c.http = &http.Client{
		Transport: &http.Transport{DisableCompression: true, TLSClientConfig: &tls.Config{RootCAs: roots}}, Timeout: c.http.Timeout,
	}
	return c
}

// As returns a client that gives a password.
func (c Client) As(user, password string) Client {
	return c.With("Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
}

// With returns a client that sends this Authorization header, or none for "".
func (c Client) With(authorization string) Client {
	c.authorization = authorization
	return c
}

// Reply is a response. Status 0 means that none came, and Body then says why.
type Reply struct {
	Status int
	Header http.Header
	Body   string

	t       testing.TB
	request string
}

// Do sends a request. A body goes as JSON, unless headers, which are pairs of
// name and value, say otherwise.
func (c Client) Do(method, path, body string, headers ...string) Reply {
	reply := Reply{t: c.t, request: method + " " + path}
	if err := c.exchange(&reply, method, path, body, headers); err != nil {
		reply.Status, reply.Body = 0, err.Error()
	}
	return reply
}

func (c Client) exchange(reply *Reply, method, path, body string, headers []string) error {
	request, err := http.NewRequest(method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.authorization != "" {
		request.Header.Set("Authorization", c.authorization)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	reply.Status, reply.Header, reply.Body = response.StatusCode, response.Header, string(text)
	return err
}

// Must is Do, and ends the test unless the status is 200 or 201.
func (c Client) Must(method, path, body string, headers ...string) Reply {
	c.t.Helper()
	reply := c.Do(method, path, body, headers...)
	if reply.Status != http.StatusOK && reply.Status != http.StatusCreated {
		c.t.Fatal(reply)
	}
	return reply
}

// Await repeats a GET until the value at a path is as wanted, for work that a node does by itself.
func (c Client) Await(url, path, want string) Reply {
	c.t.Helper()
	for deadline := time.Now().Add(c.http.Timeout); ; time.Sleep(10 * time.Millisecond) {
		reply := c.Do("GET", url, "")
		if reply.Get(path) == want {
			return reply
		} else if time.Now().After(deadline) {
			c.t.Fatalf("%s never became %q: %v", path, want, reply)
		}
	}
}

func (r Reply) String() string {
	return fmt.Sprintf("%.200s gave %d %.2000s", r.request, r.Status, r.Body)
}

// Get returns the value at a path such as "hits.hits.0._id": a string as it is,
// anything else as JSON, and "" if there is none. "*" collects from every
// element of an array, separated by commas.
func (r Reply) Get(path string) string { return lookup([]byte(r.Body), strings.Split(path, ".")) }

func lookup(value json.RawMessage, path []string) string {
	var text string
	var object map[string]json.RawMessage
	var array []json.RawMessage
	switch {
	case len(path) == 0 && bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &text) == nil:
		return text
	case len(path) == 0:
		return string(value)
	case json.Unmarshal(value, &object) == nil:
		return lookup(object[path[0]], path[1:])
	case json.Unmarshal(value, &array) != nil:
		return ""
	}
	var found []string
	for i, element := range array {
		if path[0] == "*" || path[0] == strconv.Itoa(i) {
			found = append(found, lookup(element, path[1:]))
		}
	}
	return strings.Join(found, ",")
}

// Expect checks the status, and then pairs of a path and its value.
func (r Reply) Expect(status int, pairs ...string) Reply {
	r.t.Helper()
	if r.Status != status {
		r.t.Errorf("want status %d: %v", status, r)
		return r
	}
	for i := 0; i < len(pairs); i += 2 {
		if got := r.Get(pairs[i]); got != pairs[i+1] {
			r.t.Errorf("%s is %q, want %q: %v", pairs[i], got, pairs[i+1], r)
		}
	}
	return r
}

// ExpectError checks the status, the error's type, and that the body mentions something.
func (r Reply) ExpectError(status int, errorType, mention string) {
	r.t.Helper()
	if r.Status != status || r.Get("status") != strconv.Itoa(status) || r.Get("error.type") != errorType ||
		!strings.Contains(r.Body, mention) {
		r.t.Errorf("want %d %s about %q: %v", status, errorType, mention, r)
	}
}
