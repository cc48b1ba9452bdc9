package searcher

import (
	"context"
	"encoding/base64"
	"errors"
	"testing"

	"github.com/taut-search/taut/compat"
)

func TestGateRefusesBeyondItsQueue(t *testing.T) {
	g := newAdmission(3)
	cancelled, cancel := context.WithCancel(context.Background())
	cancel()
	for range cap(g.running) {
		if err := g.enter(cancelled); err != nil {
			t.Fatal(err)
		}
	}
	if err := g.enter(cancelled); !errors.Is(err, context.Canceled) {
		t.Errorf("a search that had to wait gave %v", err)
	}
	g.queued.Add(3)
	if err := g.enter(context.Background()); !compat.IsType(err, "es_rejected_execution_exception") {
		t.Errorf("a search beyond the queue gave %v", err)
	}
}

func FuzzScrollID(f *testing.F) {
	f.Add("v1 25 NaN true\n\"node\" 7 \"index\" 0\n")
	f.Fuzz(func(t *testing.T, text string) {
		id, err := parseScrollID(base64.RawURLEncoding.EncodeToString([]byte(text)))
		if err == nil && len(id.contexts) > 0 && id.contexts[0].Context == allScrolls {
			t.Fatalf("%q gave %+v", text, id)
		}
	})
}
