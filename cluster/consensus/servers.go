package consensus

import (
	"context"

	"github.com/hashicorp/raft"
)

// Servers are the ids of the nodes that receive the log.
type Servers struct{ Voters, Others []string }

func configurationOf(voters []string) (configuration raft.Configuration) {
	for _, id := range voters {
		configuration.Servers = append(configuration.Servers, raft.Server{ID: raft.ServerID(id), Address: raft.ServerAddress(id)})
	}
	return configuration
}

// Servers returns the latest configuration that this node knows.
func (l *Log) Servers() (s Servers) {
	for _, server := range l.raft.GetConfiguration().Configuration().Servers {
		if server.Suffrage == raft.Voter {
			s.Voters = append(s.Voters, string(server.ID))
		} else {
			s.Others = append(s.Others, string(server.ID))
		}
	}
	return s
}

// Add starts sending the log to a node, as a non-voter. A node that is already a voter stays one.
func (l *Log) Add(ctx context.Context, nodeID string) error {
	return l.await(ctx, func() raft.Future {
		return l.raft.AddNonvoter(raft.ServerID(nodeID), raft.ServerAddress(nodeID), 0, 0)
	})
}

// Promote gives a node a vote.
//
// Raft sends the new configuration before it starts to count the node's answers. If the node is quicker
// than that, its answer is lost, and only a later entry can commit the change. The barrier is that entry.
func (l *Log) Promote(ctx context.Context, nodeID string) error {
	return l.await(ctx, func() raft.Future {
		promoted := l.raft.AddVoter(raft.ServerID(nodeID), raft.ServerAddress(nodeID), 0, 0)
		l.raft.Barrier(0)
		return promoted
	})
}

// Demote takes a node's vote away.
func (l *Log) Demote(ctx context.Context, nodeID string) error {
	return l.await(ctx, func() raft.Future {
		return l.raft.DemoteVoter(raft.ServerID(nodeID), 0, 0)
	})
}

// Remove stops sending the log to a node.
func (l *Log) Remove(ctx context.Context, nodeID string) error {
	return l.await(ctx, func() raft.Future {
		return l.raft.RemoveServer(raft.ServerID(nodeID), 0, 0)
	})
}

// TransferLeadership passes the leadership to another voter.
func (l *Log) TransferLeadership(ctx context.Context, successor string) error {
	return l.await(ctx, func() raft.Future {
		return l.raft.LeadershipTransferToServer(raft.ServerID(successor), raft.ServerAddress(successor))
	})
}

// VoterAddresses returns where the other voters were last known to be. It works
// before an election too, when the log has not yet been applied.
func (l *Log) VoterAddresses() (addresses []string) {
	for _, id := range l.Servers().Voters {
		if id == l.self {
			continue
		}
		if node := l.State().Nodes.Get(id); node != nil {
			addresses = append(addresses, node.Address)
		}
		if address := l.joined[id]; address != "" {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
