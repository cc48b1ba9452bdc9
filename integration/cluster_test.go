package integration

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

const documents, users = 3000, 7

type event struct {
	N    int    `json:"n"`
	User string `json:"user"`
	Text string `json:"text"`
	At   string `json:"at"`
}

func (e event) id() string { return strconv.Itoa(e.N) }

// query is what the tests vary in a search.
type query struct {
	index, word, routing, preference string
	from, size                       int
}

// page is what they compare of its response.
type page struct {
	total   int64
	shards  int
	ids     []string
	scores  []float64
	buckets []string
}

// client is one major version of the official typed client, on one node. Its
// searches sort by score and then n, and count by user and by day.
type client interface {
	bulk(index string, events []event, routed bool) error
	search(q query) (page, error)
	multiGet(index string, ids []string) ([]event, error)
	scroll(index string, size int) (ids []string, err error)
	health() (string, error)
}

func makeEvents() (events []event) {
	rng, words := rand.New(rand.NewPCG(1, 2)), strings.Fields("alpha bravo charlie delta echo foxtrot golf hotel")
	for n := range documents {
		e := event{N: n, User: fmt.Sprint("user", rng.IntN(users)), At: fmt.Sprintf("2026-03-%02dT12:00:00Z", 1+rng.IntN(20))}
		for range 1 + rng.IntN(9) {
			e.Text += words[rng.IntN(len(words))] + " "
		}
		events = append(events, e)
	}
	return events
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOfficialClientsOnThreeNodes(t *testing.T) {
	nodes, events := startCluster(t, 3), makeEvents()
	clients := map[string]client{}
	for i, p := range nodes {
		clients[fmt.Sprint("v8 on n", i+1)], clients[fmt.Sprint("v9 on n", i+1)] = must(newV8(p.URL)), must(newV9(p.URL))
	}
	for index, shards := range map[string]int{"one": 1, "five": 5, "routed": 5} {
		nodes[0].Must("PUT", "/"+index, fmt.Sprintf(
			`{"settings":{"number_of_shards":%d},"mappings":{"properties":{"user":{"type":"keyword"}}}}`, shards))
		rest := events
		for name, c := range clients {
			share := rest[:documents/len(clients)]
			if err := c.bulk(index, share, index == "routed"); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			rest = rest[len(share):]
		}
	}
	check := func(when string) {
		awaitGreen(nodes)
		nodes[0].Must("POST", "/_refresh", "")
		for name, c := range clients {
			t.Run(when+"/"+name, func(t *testing.T) { checkAll(t, c, events) })
		}
	}
	check("loaded")
	for _, s := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		ended := make(chan error)
		for _, p := range nodes {
			go func() { ended <- p.signal(s) }()
		}
		for range nodes {
			if err := <-ended; err != nil && s == syscall.SIGTERM {
				t.Errorf("SIGTERM gave %v", err)
			}
		}
		for _, p := range nodes {
			p.start()
		}
		check(s.String())
	}
}

func checkAll(t *testing.T, c client, events []event) {
	if status, err := c.health(); status != "green" {
		t.Errorf("health is %q, %v", status, err)
	}
	checkShardsAnswerAsOne(t, c, events)
	checkRoutingAndPreference(t, c, events)
	if got, err := c.multiGet("five", []string{"2999", "0", "1500"}); !slices.Equal(got, []event{events[2999], events[0], events[1500]}) {
		t.Errorf("mget gave %v, %v", got, err)
	}
	ids, err := c.scroll("five", 700)
	if !slices.EqualFunc(ids, events, func(id string, e event) bool { return id == e.id() }) {
		t.Errorf("a scroll gave %d of %d documents, or out of order: %v", len(ids), len(events), err)
	}
}

func count(events []event, matches func(event) bool) (n int64) {
	for _, e := range events {
		if matches(e) {
			n++
		}
	}
	return n
}

func checkShardsAnswerAsOne(t *testing.T, c client, events []event) {
	for i, word := range []string{"alpha", "hotel"} {
		one, oneErr := c.search(query{index: "one", word: word, from: 40 * i, size: 25})
		five, fiveErr := c.search(query{index: "five", word: word, from: 40 * i, size: 25})
		want := count(events, func(e event) bool { return strings.Contains(e.Text, word) })
		if one.total != want || len(one.ids) != 25 || len(one.buckets) != users+20 {
			t.Fatalf("one shard gave %v, %v; want %d matches", one, oneErr, want)
		}
		one.shards = 5
		if fmt.Sprint(one) != fmt.Sprint(five) {
			t.Errorf("one shard gave\n%v\nand five\n%v, %v", one, five, fiveErr)
		}
	}
}

func checkRoutingAndPreference(t *testing.T, c client, events []event) {
	want := count(events, func(e event) bool { return e.User == "user3" && strings.Contains(e.Text, "golf") })
	if p, err := c.search(query{index: "routed", word: "golf", routing: "user3"}); p.shards != 1 ||
		!slices.Contains(p.buckets, fmt.Sprint("user3=", want)) {
		t.Errorf("routing gave %v, %v; want %d of user3", p, err, want)
	}
	all, err := c.search(query{index: "five", word: "golf", preference: "session-1"})
	some, _ := c.search(query{index: "five", word: "golf", preference: "_shards:0,3|_local"})
	rest, _ := c.search(query{index: "five", word: "golf", preference: "_shards:1,2,4|_prefer_nodes:n2"})
	if some.shards != 2 || rest.shards != 3 || some.total+rest.total != all.total {
		t.Errorf("preferences gave %v and %v of %v, %v", some, rest, all, err)
	}
}
