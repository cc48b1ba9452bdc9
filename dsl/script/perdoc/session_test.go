package perdoc_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/taut-search/taut/dsl/mapping"
	"github.com/taut-search/taut/dsl/script"
	"github.com/taut-search/taut/dsl/script/perdoc"
	"github.com/taut-search/taut/engine/search"
)

func TestACancelledSessionStopsSoonerIfItsScriptIsSlow(t *testing.T) {
	t.Parallel()
	for source, mostRuns := range map[string]int{
		"return true": 31,
		"long sum = 0; for (int i = 0; i < 50000; i++) { sum += i } return sum > 0": 1,
	} {
		ctx, cancel := context.WithCancel(t.Context())
		session := &perdoc.Session{Context: ctx, Clock: mapping.NewClock(time.Now())}
		compiled, err := session.Compile(&script.Script{Source: source, Lang: script.Painless}, perdoc.Filter)
		if err != nil {
			t.Fatal(err)
		}
		runner, runs := compiled.Open(new(search.Leaf)), 0
		for runs < 100 && !runner.On(0).IsNull() {
			runs++
			cancel()
		}
		cancel()
		if runs > mostRuns || !errors.Is(session.Err(), context.Canceled) {
			t.Errorf("%s: %d runs, and then %v", source, runs, session.Err())
		}
	}
}
