package server

import "github.com/taut-search/taut/cluster/snapshot"

func (s *Server) putSnapshotPolicy(x *exchange) error {
	policy, err := snapshot.ParsePolicy(x.body)
	if err != nil {
		return err
	}
	if x.subject != nil {
		if err := x.subject.Rights.Require(policy.Needs()); err != nil {
			return err
		}
	}
	return x.encode(s.Snapshots.PutPolicy(x.ctx, x.params["policy_id"], policy, x.params.timeouts()))
}

func (s *Server) getSnapshotPolicies(x *exchange) error {
	current, err := s.state(x)
	if err != nil {
		return err
	}
	return x.encode(snapshot.ViewPolicies(current, x.params.list("policy_id"), x.params.flag("human", false)))
}

func (s *Server) deleteSnapshotPolicy(x *exchange) error {
	return x.encode(s.Snapshots.DeletePolicy(x.ctx, x.params["policy_id"], x.params.timeouts()))
}

func (s *Server) executeSnapshotPolicy(x *exchange) error {
	return x.encode(s.Snapshots.ExecutePolicy(x.ctx, x.params["policy_id"], x.params.timeouts()))
}

func (s *Server) executeSnapshotRetention(x *exchange) error {
	return x.encode(s.Snapshots.ExecuteRetention(x.ctx, x.params.timeouts()))
}

func stopSnapshotPolicies(stopped bool) func(*Server, *exchange) error {
	return func(s *Server, x *exchange) error {
		return x.encode(s.Snapshots.StopPolicies(x.ctx, stopped, x.params.timeouts()))
	}
}

func (s *Server) snapshotPolicyStatus(x *exchange) error {
	current, err := s.state(x)
	mode := "RUNNING"
	if err == nil && snapshot.PoliciesStopped(current) {
		mode = "STOPPED"
	}
	return x.encode(map[string]string{"operation_mode": mode}, err)
}

func (s *Server) snapshotPolicyStats(x *exchange) error {
	current, err := s.state(x)
	if err != nil {
		return err
	}
	return x.encode(snapshot.StatsOfPolicies(current), nil)
}
