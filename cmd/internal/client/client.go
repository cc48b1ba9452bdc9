// Package client is how taut's commands talk to a server, be it taut,
// Elasticsearch or OpenSearch.
package client

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/goccy/go-json"
)

// A busy server is asked again after pauses that double, for about three minutes.
const (
	firstPause, longestPause = 50 * time.Millisecond, 10 * time.Second
	maxAttempts              = 25
	responseTimeout          = 5 * time.Minute
)

// Client is safe for concurrent use.
type Client struct {
	URL    string // without credentials, so fit to print
	access Access
	http   *http.Client
}

// New returns a client of the server at a URL, which may hold a name and password.
func New(address string, access Access) (*Client, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("a server's URL is written like http://localhost:9200")
	}
	if u.User != nil {
		password, _ := u.User.Password()
		access.User = u.User.Username()
		access.Password = cmp.Or(password, access.Password)
		u.User = nil
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DisableCompression = true
	transport.MaxIdleConnsPerHost = 16
	transport.ResponseHeaderTimeout = responseTimeout
	if transport.TLSClientConfig, err = access.trust(); err != nil {
		return nil, err
	}
	if transport.TLSClientConfig != nil && u.Scheme != "https" {
		return nil, fmt.Errorf("a certificate was given for %s, which is not an https:// URL", u)
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{strings.TrimSuffix(u.String(), "/"), access, &http.Client{Transport: transport, CheckRedirect: stay}}, nil
}

// Do sends a request, and retries while the answer is 429. The body is nil, bytes, or a value to
// send as JSON. The answer is decoded into reply, unless that is nil.
func (c *Client) Do(ctx context.Context, method, path string, body, reply any) (err error) {
	payload, ready := body.([]byte)
	if !ready && body != nil {
		if payload, err = json.Marshal(body); err != nil {
			return err
		}
	}
	for attempt := 1; ; attempt++ {
		_, err := c.exchange(ctx, method, path, payload, reply)
		if Status(err) != http.StatusTooManyRequests || attempt == maxAttempts {
			return err
		}
		if err := pause(ctx, attempt); err != nil {
			return err
		}
	}
}

// Get is Do for a GET.
func (c *Client) Get(ctx context.Context, path string, reply any) error {
	return c.Do(ctx, http.MethodGet, path, nil, reply)
}

// Ask posts a value as JSON, only once, and returns the answer's headers.
func (c *Client) Ask(ctx context.Context, path string, body, reply any) (http.Header, error) {
	payload, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return c.exchange(ctx, http.MethodPost, path, payload, reply)
}

// RemoveTimeout lets the server take any time to answer. It must be called before the first request.
func (c *Client) RemoveTimeout() { c.http.Transport.(*http.Transport).ResponseHeaderTimeout = 0 }

func (c *Client) exchange(ctx context.Context, method, path string, payload []byte, reply any) (http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(payload))
	if err != nil {
		return nil, err
	}
	if payload != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	c.access.sign(request)
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.explain(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return nil, c.explain(err)
	case response.StatusCode >= http.StatusMultipleChoices:
		return nil, c.refusal(response.StatusCode, text)
	case reply == nil:
		return response.Header, nil
	}
	if err := json.Unmarshal(text, reply); err != nil {
		return nil, fmt.Errorf("%s does not answer as a search server does: %w", c.URL, err)
	}
	return response.Header, nil
}

// Path joins names into a path, and escapes each.
func Path(names ...string) (path string) {
	for _, name := range names {
		path += "/" + url.PathEscape(name)
	}
	return path
}

func pause(ctx context.Context, attempt int) error {
	select {
	case <-time.After(min(firstPause<<(attempt-1), longestPause)):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
