package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-faster/jx"
)

const requestTimeout = 40 * time.Second

type client struct {
	url  string
	http http.Client
}

func newClient(url string) *client {
	return &client{url, http.Client{Timeout: requestTimeout, Transport: &http.Transport{DisableCompression: true}}}
}

type request struct {
	method, target string
	headers        object
	body           *string
}

// send returns the response as JSON if it is that, or else as text.
func (c *client) send(r request) (status int, reply value, err error) {
	var body io.Reader
	if r.body != nil {
		body = strings.NewReader(*r.body)
	}
	outgoing, err := http.NewRequest(r.method, c.url+r.target, body)
	if err != nil {
		return 0, nil, err
	}
	if r.body != nil {
		outgoing.Header.Set("Content-Type", "application/json")
	}
	for _, header := range r.headers {
		outgoing.Header.Set(header.key, toText(header.value))
	}
	response, err := c.http.Do(outgoing)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	reply = string(text)
	if err == nil && len(text) > 0 && strings.Contains(response.Header.Get("Content-Type"), "json") {
		if reply, err = fromJSON(jx.DecodeBytes(text)); err != nil {
			err = fmt.Errorf("%s %s gave broken JSON: %w", r.method, r.target, err)
		}
	}
	return response.StatusCode, reply, err
}

// listing is empty if the server has no such list.
func (c *client) listing(target string) object {
	if status, reply, _ := c.send(request{method: http.MethodGet, target: target}); status == http.StatusOK {
		return members(reply)
	}
	return nil
}

// wipe removes what earlier cases have left.
func (c *client) wipe() error {
	targets := []string{"/_search/scroll/_all"}
	for _, repository := range c.listing("/_snapshot/_all") {
		base := "/_snapshot/" + repository.key
		for _, snapshot := range elements(c.listing(base + "/_all").get("snapshots")) {
			targets = append(targets, base+"/"+toText(members(snapshot).get("snapshot")))
		}
		targets = append(targets, base)
	}
	for _, stream := range elements(c.listing("/_data_stream").get("data_streams")) {
		targets = append(targets, "/_data_stream/"+toText(members(stream).get("name")))
	}
	for _, target := range append(targets, "/*?expand_wildcards=all", "/_template/*", "/_index_template/*",
		"/_component_template/*", "/_ingest/pipeline/*") {
		if _, _, err := c.send(request{method: http.MethodDelete, target: target}); err != nil {
			return err
		}
	}
	return c.resetSettings()
}

func (c *client) resetSettings() (err error) {
	var resets object
	for _, scope := range c.listing("/_cluster/settings?flat_settings=true") {
		changed := members(scope.value)
		for i := range changed {
			changed[i].value = nil
		}
		if len(changed) > 0 {
			resets.set(scope.key, changed)
		}
	}
	if resets != nil {
		_, _, err = c.send(request{method: http.MethodPut, target: "/_cluster/settings", body: new(toJSON(resets))})
	}
	return err
}
