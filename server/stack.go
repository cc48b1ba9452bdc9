package server

import (
	"slices"

	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/compat"
)

// These endpoints are polled by Kibana and the Beats. Each says what is true of taut, in the form that they expect.

var monitoringParams = slices.Concat(choice("system_id", "kibana", "logstash", "beats"), choice("system_api_version", "6", "7"),
	durations("interval"))

func (s *Server) featureStates(x *exchange) error {
	return x.encode(map[string][]access.Feature{"features": access.Features}, nil)
}

// deprecations lists nothing, because whatever a release has stored opens in every later one.
func (s *Server) deprecations(x *exchange) error {
	if _, _, err := s.indices(x, x.params.selectorLike(forAll)); err != nil {
		return err
	}
	x.out = append(x.out, `{"cluster_settings":[],"node_settings":[],"ml_settings":[],`+
		`"index_settings":{},"data_streams":{},"templates":{},"ilm_policies":{}}`...)
	return nil
}

func (s *Server) featureMigrations(x *exchange) error {
	x.out = append(x.out, `{"features":[],"migration_status":"NO_MIGRATION_NEEDED"}`...)
	return nil
}

// monitoringBulk drops what it is sent and says so, as Elasticsearch does while it collects no monitoring data.
func (s *Server) monitoringBulk(x *exchange) error {
	for _, p := range monitoringParams {
		if x.params[p.name] == "" {
			return compat.IllegalArgument("no [%s] for monitoring bulk request", p.name)
		}
	}
	x.out = append(x.out, `{"took":0,"ignored":true,"errors":false}`...)
	return nil
}
