package memory_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/taut-search/taut/engine/memory"
)

func refusal(t *testing.T, err error, pool string) (permanent bool) {
	t.Helper()
	e, ok := errors.AsType[*memory.LimitError](err)
	if !ok || e.Pool != pool {
		t.Fatalf("want a refusal by %s, got %v", pool, err)
	}
	return e.Permanent
}

func grant(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLimitsOfPoolsAndOfTheTotal(t *testing.T) {
	b := memory.New(1000)
	b.Requests.SetLimit(1200, 2)
	b.InFlight.SetLimit(100, 1)
	search, first, second := b.Requests.Open("hits"), b.InFlight.Open("body"), b.InFlight.Open("body")
	grant(t, search.Reserve(600))
	refusal(t, search.Reserve(1), "request")
	grant(t, first.Reserve(300)) // alone in its pool
	refusal(t, second.Reserve(1), "inflight_requests")
	if refusal(t, first.Resize(401), memory.TotalName) || !refusal(t, first.Resize(1001), memory.TotalName) {
		t.Error("only what can never fit is refused for good")
	}
	if got := b.Usage(); got.Used != 900 || got.Refusals != 2 || b.Requests.Usage().Refusals != 1 {
		t.Errorf("%+v", got)
	}
	search.ReleaseAll()
	grant(t, first.Resize(0))
	if used := b.Usage().Used; used != 0 {
		t.Errorf("%d bytes are left", used)
	}
}

func TestConcurrentAccountsStayWithinTheTotal(t *testing.T) {
	b := memory.New(1000)
	accounts := make([]*memory.Account, 16)
	var workers sync.WaitGroup
	for i := range accounts {
		accounts[i] = b.Pools()[i%4].Open("test")
		workers.Go(func() {
			rng := rand.New(rand.NewPCG(1, uint64(i)))
			for range 5000 {
				_ = accounts[i].Resize(rng.IntN(300)) // many are refused
			}
		})
	}
	workers.Wait()
	held := 0
	for _, a := range accounts {
		held += a.Held()
	}
	if used := b.Usage().Used; used != int64(held) || used > 1000 {
		t.Errorf("the accounts hold %d, and the budget counts %d", held, used)
	}
}

type reader struct{ release func() }

func (r *reader) AfterRelease(call func()) { r.release = call }

func TestCache(t *testing.T) {
	b, r, group := memory.New(1000), new(reader), new(memory.Group)
	b.RequestCache.SetLimit(300, 1)
	b.Cache.Add(r, memory.Entry{Key: "table", Value: "table", Bytes: 400, Pool: &b.Fielddata})
	expect := func(want ...string) {
		t.Helper()
		var keys []string
		b.Cache.Visit(r, func(e memory.Entry) bool {
			keys = append(keys, e.Key.(string))
			return true
		})
		slices.Sort(keys)
		if !slices.Equal(keys, want) {
			t.Fatalf("the cache has %v, want %v", keys, want)
		}
	}
	for _, key := range []string{"a", "b", "c", "a", "d"} {
		b.Cache.Add(r, memory.Entry{Key: key, Value: key, Bytes: 100, Pool: &b.RequestCache, Group: group})
	}
	expect("a", "c", "d", "table")

	b.Cache.Get(r, "table")
	request := b.Requests.Open("hits")
	grant(t, request.Reserve(450))
	expect("d", "table")
	if size, evictions := b.Cache.Stats(group); size != 100 || evictions != 3 {
		t.Errorf("the group has %d bytes after %d evictions", size, evictions)
	}
	b.Cache.Clear(group)
	expect("table")
	r.release()
	request.ReleaseAll()
	if used := b.Usage().Used; used != 0 || b.Cache.Get(r, "table") != nil {
		t.Errorf("%d bytes are left", used)
	}
}

func TestOutputStreamsOrIsRefused(t *testing.T) {
	b, item := memory.New(1<<20), bytes.Repeat([]byte("0123456789"), 1000)
	build := func(o *memory.Output) (buffer []byte, err error) {
		defer o.ReleaseAll()
		for i := 0; i < 300 && err == nil; i++ {
			buffer, err = o.Drain(append(buffer, item...))
		}
		return buffer, err
	}
	var sent bytes.Buffer
	rest, err := build(&memory.Output{Account: memory.Account{Pool: &b.Requests}, Sink: &sent})
	grant(t, err)
	if !bytes.Equal(append(sent.Bytes(), rest...), bytes.Repeat(item, 300)) {
		t.Error("the response has changed on its way")
	}
	_, err = build(&memory.Output{Account: memory.Account{Pool: &b.Requests}})
	refusal(t, err, memory.TotalName)
}
