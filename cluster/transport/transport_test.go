package transport

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/taut-search/taut/cluster/transport/simnet"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/engine/memory"
)

type message struct {
	Text  string
	Items []item
}

type item struct {
	Data []byte `json:"-"`
}

func (m *message) Blobs() Blobs {
	var blobs []*[]byte
	for i := range m.Items {
		blobs = append(blobs, &m.Items[i].Data)
	}
	return Blobs{"parts": blobs}
}

var testAction = NewAction[message, message]("test")

const hostA, hostB = "127.0.0.1", "127.0.0.2"

// pair is a node "a" that calls a node "b".
type pair struct {
	network  *simnet.Network
	a, b     *Transport
	processB *simnet.Process
}

func withPair(t *testing.T, handle func(context.Context, *message) (*message, error), test func(*testing.T, pair)) {
	synctest.Test(t, func(t *testing.T) {
		p := pair{network: simnet.New(1)}
		start := func(id, host string) (*Transport, *simnet.Process) {
			process := p.network.Process(host)
			listener, err := process.Listen(host + ":9300")
			if err != nil {
				t.Fatal(err)
			}
			node := New(process, listener, Identity{ClusterName: "c", NodeID: id, Address: host + ":9300"}, slog.New(slog.DiscardHandler))
			testAction.Handle(node, handle)
			node.Serve()
			t.Cleanup(node.Close)
			return node, process
		}
		p.a, _ = start("a", hostA)
		p.b, p.processB = start("b", hostB)
		p.a.SetAddress("b", hostB+":9300")
		test(t, p)
	})
}

func echo(_ context.Context, m *message) (*message, error) { return m, nil }

func hang(ctx context.Context, _ *message) (*message, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestMessagesCrossWhole(t *testing.T) {
	withPair(t, echo, func(t *testing.T, p pair) {
		sent := &message{"héllo", []item{{[]byte{0, 0xff}}, {}, {bytes.Repeat([]byte("x"), maxInitialAllocation+1)}}}
		if got, err := testAction.Call(t.Context(), p.a, "b", sent); err != nil || got == sent || !reflect.DeepEqual(got, sent) {
			t.Errorf("a remote call changed the message, or failed with %v", err)
		}
		if got, err := testAction.Call(t.Context(), p.a, "a", sent); err != nil || got != sent {
			t.Errorf("a local call copied the message, or failed with %v", err)
		}
	})
}

func TestErrorsAndPanicsFailOneCall(t *testing.T) {
	failure := compat.IndexNotFound("logs").CausedBy(errors.New("gone"))
	handle := func(_ context.Context, m *message) (*message, error) {
		if m.Text == "panic" {
			panic("oops")
		}
		return nil, failure
	}
	withPair(t, handle, func(t *testing.T, p pair) {
		for _, node := range []string{"a", "b"} {
			if _, err := testAction.Call(t.Context(), p.a, node, &message{Text: "panic"}); err == nil ||
				!strings.Contains(err.Error(), "oops") {
				t.Errorf("a panic on %s gave %v", node, err)
			}
			if _, err := testAction.Call(t.Context(), p.a, node, &message{}); !reflect.DeepEqual(err, error(failure)) {
				t.Errorf("an error on %s arrived as %#v", node, err)
			}
		}
	})
}

func TestContextCrosses(t *testing.T) {
	var seen context.Context
	handle := func(ctx context.Context, m *message) (*message, error) {
		seen = ctx
		return hang(ctx, m)
	}
	withPair(t, handle, func(t *testing.T, p pair) {
		caller := Caller{User: "ann", OpaqueID: "42"}
		ctx, cancel := context.WithTimeout(WithCaller(t.Context(), caller), time.Hour)
		time.AfterFunc(time.Minute, cancel) // much longer than a silent connection would last
		if _, err := testAction.Call(ctx, p.a, "b", &message{}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		synctest.Wait()
		want, _ := ctx.Deadline()
		if deadline, _ := seen.Deadline(); !deadline.Equal(want) || CallerOf(seen) != caller || seen.Err() == nil {
			t.Errorf("the handler saw deadline %v, caller %v and error %v", deadline, CallerOf(seen), seen.Err())
		}
	})
}

func TestCallsInFlightFail(t *testing.T) {
	for name, fault := range map[string]func(pair){
		"killed":       func(p pair) { p.processB.Kill() },
		"closed":       func(p pair) { p.b.Close() },
		"cut":          func(p pair) { p.network.Cut(hostB, hostA) },
		"disconnected": func(p pair) { p.a.Disconnect("b") },
	} {
		t.Run(name, func(t *testing.T) {
			withPair(t, hang, func(t *testing.T, p pair) {
				hints := make(chan string, 1)
				p.a.OnConnectionLost(func(nodeID string) { hints <- nodeID })
				time.AfterFunc(time.Second, func() { fault(p) })
				if _, err := testAction.Call(t.Context(), p.a, "b", &message{}); !IsUnreachable(err) {
					t.Errorf("got %v", err)
				}
				if hint := <-hints; hint != "b" {
					t.Errorf("the hint named %q", hint)
				}
			})
		})
	}
}

func TestStrangersAreRefused(t *testing.T) {
	for mention, change := range map[string]func(pair){
		"cluster.name [other]":   func(p pair) { p.b.self.ClusterName = "other" },
		"cluster with UUID [u2]": func(p pair) { p.a.SetClusterUUID("u1"); p.b.SetClusterUUID("u2") },
		"is [c], not [b]":        func(p pair) { p.b.self.NodeID = "c" },
		"must not be copied":     func(p pair) { p.b.self.NodeID = "a" },
		"connection refused":     func(p pair) { p.processB.Kill() },
	} {
		withPair(t, echo, func(t *testing.T, p pair) {
			change(p)
			if _, err := testAction.Call(t.Context(), p.a, "b", &message{}); !IsAbsent(err) || !strings.Contains(err.Error(), mention) {
				t.Errorf("got %v, want a refusal that mentions %q", err, mention)
			}
		})
	}
}

func FuzzFrame(f *testing.F) {
	valid, _ := frame{kind: requestFrame, call: 7, parts: [][]byte{[]byte("{}"), nil, []byte("blob")}}.encode()
	f.Add(valid)
	f.Add(valid[frameHeadSize+bodyHeadSize:])
	f.Add([]byte("taut\x00\x02{}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = readHandshake(bytes.NewReader(data))
		if parsed, err := readFrame(bytes.NewReader(data), func(uint64, int) error { return nil }); err == nil {
			if again, _ := parsed.encode(); !bytes.HasPrefix(data, again) {
				t.Errorf("%x came back as %x", data, again)
			}
		}
		if parsed, err := parseParts(frame{}, data); err == nil { // the checksum would hide it from the fuzzer
			if again, _ := parsed.encode(); !bytes.Equal(data, again[frameHeadSize+bodyHeadSize:]) {
				t.Errorf("the body %x came back as %x", data, again)
			}
			_, _ = decodeMessage[message](parsed.parts)
		}
	})
}

func TestFramesCountInTheBudget(t *testing.T) {
	const size = 1 << 20
	caller, callee := memory.New(size/2), memory.New(size/2)
	var whileAnswering int64
	handle := func(_ context.Context, m *message) (*message, error) {
		whileAnswering = callee.Transport.Used()
		return m, nil
	}
	withPair(t, handle, func(t *testing.T, p pair) {
		p.a.UsePool(&caller.Transport)
		p.b.UsePool(&callee.Transport)
		large := &message{Items: []item{{Data: bytes.Repeat([]byte("x"), size)}}}
		if _, err := testAction.Refusable().Call(t.Context(), p.a, "b", large); !compat.IsMemoryRefusal(err) {
			t.Errorf("a response that does not fit: got %v", err)
		}
		// Any other call gets through, although neither node has room.
		if got, err := testAction.Call(t.Context(), p.a, "b", large); err != nil || !reflect.DeepEqual(got, large) {
			t.Errorf("got %v", err)
		}
		caller.SetLimit(4 * size)
		if _, err := testAction.Refusable().Call(t.Context(), p.a, "b", large); err != nil {
			t.Errorf("a response that fits: got %v", err)
		}
		synctest.Wait()
		if left := caller.Transport.Used() + callee.Transport.Used(); whileAnswering < size || left != 0 {
			t.Errorf("%d bytes were counted during a call, and %d after all", whileAnswering, left)
		}
		if dialled := p.a.traffic.dialled.Load(); dialled != 1 {
			t.Errorf("%d connections were made", dialled)
		}
	})
}
