// Package tauttest runs a real taut inside a Go test, in place of an Elasticsearch
// container.
//
//	func TestSearch(t *testing.T) {
//		es, err := elasticsearch.NewClient(elasticsearch.Config{Addresses: []string{tauttest.Start(t)}})
//		...
//	}
package tauttest

import (
	"context"
	"log/slog"
	"testing"

	"github.com/taut-search/taut/server/node"
)

// Start runs an empty node on a free loopback port, and returns its URL once it is
// ready. Settings are written "name=value". The node and its data go when the test ends.
func Start(t testing.TB, settings ...string) (url string) {
	t.Helper()
	logger := slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	n, err := node.StartScratch(t.Context(), t.TempDir(), logger, settings...)
	if err != nil {
		t.Fatal("starting taut: ", err)
	}
	t.Cleanup(func() {
		ended, cancel := context.WithCancel(context.Background())
		cancel() // requests that the test left open are not waited for
		_ = n.Close(ended)
	})
	return "http://" + n.Address
}
