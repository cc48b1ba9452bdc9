// Package membership finds the other nodes and says which seem alive, by gossip.
//
// It decides nothing. A starved process looks dead and a quick restart goes
// unnoticed, so the master checks each hint before it acts on it.
package membership

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/taut-search/taut/cluster/transport"
)

// A silent node is declared dead after suspicionMultiplier probe intervals. That is 3 s, and more
// in clusters of over ten nodes.
const (
	probeInterval       = 500 * time.Millisecond
	suspicionMultiplier = 6
	// seedInterval is how often absent seeds are tried. memberlist forgets dead nodes, so nothing
	// else would reconnect the sides of a long partition.
	seedInterval = time.Second
)

// Member is a process that seems alive.
type Member struct {
	NodeID, Instance, Address string
	MasterEligible            bool
}

// Config describes this process to the others.
type Config struct {
	Transport *transport.Transport
	Self      Member
	Seeds     func() []string // addresses where other nodes may be
	OnChange  func()          // must not block
	Log       *slog.Logger
}

// Gossip tracks which processes seem alive.
//
// It is safe for concurrent use. mu guards the four maps. memberlist's callbacks take mu while they
// hold its own lock, so memberlist must not be called under mu.
type Gossip struct {
	config  Config
	list    *memberlist.Memberlist
	stop    context.CancelFunc
	workers sync.WaitGroup

	mu       sync.Mutex
	members  map[string]Member    // by instance
	deaths   map[string]time.Time // the recent ones, by instance
	joining  map[string]bool      // the seeds being tried now
	refusals map[string]string    // the last refusal that was logged, by seed
}

// Start begins to gossip, and to look for the seeds.
func Start(config Config) (*Gossip, error) {
	address, err := netip.ParseAddrPort(config.Self.Address)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	g := &Gossip{
		config: config, stop: stop,
		members: map[string]Member{}, deaths: map[string]time.Time{}, joining: map[string]bool{}, refusals: map[string]string{},
	}

	c := memberlist.DefaultLANConfig()
	// Members are named by process, so a restart or a new address is no conflict.
	// No Label is needed: the transport's handshake keeps other clusters out.
	c.Name = config.Self.Instance
	c.Transport = newGossipTransport(ctx, config.Transport, address)
	c.Delegate = metadata(config.Self)
	c.Events = (*events)(g)
	c.ProbeInterval, c.ProbeTimeout = probeInterval, probeInterval/2
	c.SuspicionMult = suspicionMultiplier
	c.SuspicionMaxTimeoutMult = 2
	c.AwarenessMaxMultiplier = 2
	c.TCPTimeout, c.EnableCompression = 5*time.Second, false
	c.Logger = slog.NewLogLogger(config.Log.Handler(), slog.LevelDebug)
	if g.list, err = memberlist.Create(c); err != nil {
		stop()
		return nil, err
	}
	g.workers.Go(func() { g.joinSeedsLoop(ctx) })
	return g, nil
}

// Close stops gossiping.
func (g *Gossip) Close() {
	g.stop()
	// Shutdown only logs its errors.
	_ = g.list.Shutdown()
	g.workers.Wait()
}

// Members returns the processes that seem alive, this one included.
func (g *Gossip) Members() []Member {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Values(g.members))
}

// Liveness is what gossip says of a process.
type Liveness uint8

// A process is Dead for a minute after its silence is noticed, and then Unknown.
const (
	Unknown Liveness = iota
	Alive
	Dead
)

// Liveness returns what gossip says of a process.
func (g *Gossip) Liveness(instance string) Liveness {
	g.mu.Lock()
	defer g.mu.Unlock()
	if _, alive := g.members[instance]; alive {
		return Alive
	}
	maps.DeleteFunc(g.deaths, func(_ string, at time.Time) bool { return time.Since(at) > time.Minute })
	if _, dead := g.deaths[instance]; dead {
		return Dead
	}
	return Unknown
}

func (g *Gossip) joinSeedsLoop(ctx context.Context) {
	for {
		members := g.Members()
		for _, seed := range g.config.Seeds() {
			known := slices.ContainsFunc(members, func(m Member) bool { return m.Address == seed })
			if !known && g.beginJoin(seed) {
				g.workers.Go(func() { g.joinSeed(ctx, seed) })
			}
		}
		select {
		case <-time.After(seedInterval):
		case <-ctx.Done():
			return
		}
	}
}

func (g *Gossip) beginJoin(seed string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	busy := g.joining[seed]
	g.joining[seed] = true
	return !busy
}

// joinSeed joins the gossip of the node at a seed address, unless it is a member
// already under the address that it publishes.
func (g *Gossip) joinSeed(ctx context.Context, seed string) {
	conn, err := g.config.Transport.Dial(ctx, transport.GossipStreams, seed)
	if err == nil {
		conn.Close()
		if !slices.ContainsFunc(g.Members(), func(m Member) bool { return m.Address == conn.Peer.Address }) {
			// A failure is retried at the next seedInterval.
			_, _ = g.list.Join([]string{conn.Peer.Address})
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.joining, seed)
	if refused, ok := errors.AsType[*transport.RefusedError](err); ok && g.refusals[seed] != refused.Reason {
		g.refusals[seed] = refused.Reason
		g.config.Log.Warn("cannot join a seed host: " + refused.Reason)
	}
}

// events receives memberlist's callbacks, which hold its lock.
type events Gossip

func (e *events) NotifyJoin(n *memberlist.Node) {
	member := Member{Instance: n.Name, Address: n.Address()}
	member.NodeID, member.MasterEligible = strings.CutSuffix(string(n.Meta), eligibleMark)
	e.config.Transport.SuggestAddress(member.NodeID, member.Address)
	e.mu.Lock()
	e.members[n.Name] = member
	e.mu.Unlock()
	e.config.OnChange()
}

func (e *events) NotifyLeave(n *memberlist.Node) {
	e.mu.Lock()
	delete(e.members, n.Name)
	e.deaths[n.Name] = time.Now()
	e.mu.Unlock()
	e.config.OnChange()
}

func (*events) NotifyUpdate(*memberlist.Node) {}

// metadata gossips the node's id, followed by eligibleMark if it may be master.
type metadata Member

const eligibleMark = "*"

func (m metadata) NodeMeta(int) []byte {
	if m.MasterEligible {
		return []byte(m.NodeID + eligibleMark)
	}
	return []byte(m.NodeID)
}

func (metadata) NotifyMsg([]byte)                {}
func (metadata) GetBroadcasts(int, int) [][]byte { return nil }
func (metadata) LocalState(bool) []byte          { return nil }
func (metadata) MergeRemoteState([]byte, bool)   {}
