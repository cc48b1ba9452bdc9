package consensus

import (
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/raft"

	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/cluster/transport/simnet"
	"github.com/taut-search/taut/engine/vfs"
)

var hosts = map[string]string{"a": "127.0.0.1", "b": "127.0.0.2"}

func startLog(t *testing.T, network *simnet.Network, id string) (*Log, *Storage) {
	process, address, quiet := network.Process(hosts[id]), hosts[id]+":9300", slog.New(slog.DiscardHandler)
	node := transport.New(process, must(process.Listen(address)), transport.Identity{ClusterName: "c", NodeID: id, Address: address}, quiet)
	for other, host := range hosts {
		node.SetAddress(other, host+":9300")
	}
	storage := open(vfs.NewMem(), "state")
	l := must(Open(Config{
		Transport: node, Storage: storage, Log: quiet, Suspended: func() bool { return false },
		OnChange: func() {}, OnHeartbeatFailure: func(string) {}, OnFatal: func(err error) { t.Error(err) },
	}))
	node.Serve()
	t.Cleanup(func() {
		l.Close()
		node.Close()
	})
	return l, storage
}

// The race that Promote guards against is inside the library, and cannot be forced. So this checks the
// guard: with no other traffic, an entry follows each promotion, and the new voter has it.
func TestAnEntryFollowsEachPromotion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := simnet.New(1)
		leader, _ := startLog(t, network, "a")
		_, storage := startLog(t, network, "b")
		must(0, leader.Bootstrap([]string{"a"}))
		time.Sleep(10 * raftTimeout)
		must(0, leader.Add(t.Context(), "b"))
		for range 20 {
			must(0, leader.Promote(t.Context(), "b"))
			time.Sleep(2 * raftTimeout)
			entries := entriesOf(storage.log)
			promotion, last := entries[len(entries)-2], entries[len(entries)-1]
			if promotion.Type != raft.LogConfiguration || last.Type != raft.LogBarrier || leader.raft.CommitIndex() != last.Index {
				t.Fatalf("the log ends in %v and %v, and is committed up to %d", promotion, last, leader.raft.CommitIndex())
			}
			if voters := leader.Servers().Voters; !slices.Equal(voters, []string{"a", "b"}) {
				t.Fatalf("the voters are %v", voters)
			}
			must(0, leader.Demote(t.Context(), "b"))
		}
	})
}
