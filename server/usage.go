package server

import (
	"slices"

	"github.com/goccy/go-json"

	"github.com/taut-search/taut/cluster/coordinate/lifecycle"
	"github.com/taut-search/taut/cluster/coordinate/tables"
	"github.com/taut-search/taut/cluster/security"
	"github.com/taut-search/taut/cluster/state"
)

// counters are members of a feature's entry in _xpack/usage.
type counters map[string]json.RawMessage

const emptyTier = `{"node_count":0,"index_count":0,"total_shard_count":0,"primary_shard_count":0,"doc_count":0,"total_size_bytes":0,` +
	`"primary_size_bytes":0,"primary_shard_size_avg_bytes":0,"primary_shard_size_median_bytes":0,"primary_shard_size_mad_bytes":0}`

// unusedCounters are those that typed clients require, of whatever taut lacks and so never uses.
var unusedCounters = map[string]string{
	"archive":              `{"indices_count":0}`,
	"frozen_indices":       `{"indices_count":0}`,
	"searchable_snapshots": `{"indices_count":0}`,
	"ccr":                  `{"follower_indices_count":0,"auto_follow_patterns_count":0}`,
	"monitoring":           `{"collection_enabled":false,"enabled_exporters":{}}`,

	"data_tiers": `{"data_content":` + emptyTier + `,"data_hot":` + emptyTier + `,"data_warm":` + emptyTier +
		`,"data_cold":` + emptyTier + `}`,
	"eql": `{"queries":{},"features":{"event":0,"join":0,"sequence":0,"pipes":{"pipe_head":0,"pipe_tail":0},
		"joins":{"join_queries_two":0,"join_queries_three":0,"join_queries_four":0,"join_queries_five_or_more":0,"join_until":0},
		"keys":{"join_keys_one":0,"join_keys_two":0,"join_keys_three":0,"join_keys_four":0,"join_keys_five_or_more":0},
		"sequences":{"sequence_queries_two":0,"sequence_queries_three":0,"sequence_queries_four":0,"sequence_queries_five_or_more":0,
			"sequence_maxspan":0,"sequence_until":0}}}`,
	"ml": `{"node_count":0,"jobs":{},"datafeeds":{},"data_frame_analytics_jobs":{"_all":{"count":0}},
		"inference":{"ingest_processors":{},"trained_models":{"_all":{"count":0}}}}`,
	"watcher": `{"count":{"active":0,"total":0},"execution":{"actions":{}},"watch":{"input":{},"trigger":{"_all":{"active":0,"total":0}}}}`,
	"security": `{"anonymous":{"enabled":false},"audit":{"enabled":false},"fips_140":{"enabled":false},"token_service":{"enabled":false},
		"ipfilter":{"http":false,"transport":false},"operator_privileges":{"available":false,"enabled":false},"role_mapping":{}}`,
}

// analyticsAggregations are those whose use Elasticsearch reports.
var analyticsAggregations = []string{
	"boxplot", "cumulative_cardinality", "moving_percentiles", "normalize", "rate", "string_stats", "t_test", "top_metrics",
}

func (s *Server) xpackUsage(x *exchange) error {
	current, everyNode, err := s.audience(x, nil)
	if err != nil {
		return err
	}
	policies, err := policyUsageOf(current)
	if err != nil {
		return err
	}
	searches, analytics := s.Monitor.AggregationUsage(x.ctx, everyNode), map[string]int64{}
	for _, kind := range analyticsAggregations {
		analytics[kind+"_usage"] = searches[kind]
	}
	streams := streamUsage{Streams: current.Streams.Len()}
	for stream := range current.Streams.All() {
		streams.Indices += len(stream.Indices)
	}
	usage, statements := map[string]counters{}, s.Tables.Usage(x.ctx, current)
	features := s.features()
	delete(features, "runtime_fields") // Its entry is optional, and nothing but statistics.
	for name, f := range features {
		parts := []any{f}
		if unused, found := unusedCounters[name]; found {
			parts = append(parts, json.RawMessage(unused))
		}
		switch name {
		case "analytics":
			parts = append(parts, map[string]map[string]int64{"stats": analytics})
		case "data_streams":
			parts = append(parts, streams)
		case "esql", "sql":
			parts = append(parts, languageUsage{Queries: map[string]tables.Usage{"_all": statements[name]}})
		case "ilm":
			parts = append(parts, policies)
		case "slm":
			parts = append(parts, map[string]int{"policy_count": countOf(current, state.SnapshotPolicies)})
		case "security":
			parts = append(parts, s.securityUsageOf(current))
		}
		if usage[name], err = joinObjects(parts); err != nil {
			return err
		}
	}
	return x.encode(usage, nil)
}

// joinObjects joins values that are objects in JSON.
func joinObjects(parts []any) (counters, error) {
	members := counters{}
	for _, part := range parts {
		encoded, err := json.Marshal(part)
		if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(encoded, &members); err != nil {
			return nil, err
		}
	}
	return members, nil
}

func countOf(current *state.State, kind state.Kind) int {
	return len(slices.Collect(current.Definitions(kind)))
}

// languageUsage counts queries, but not the commands in them.
type languageUsage struct {
	Features struct{}                `json:"features"`
	Queries  map[string]tables.Usage `json:"queries"`
}

type streamUsage struct {
	Streams int `json:"data_streams"`
	Indices int `json:"indices_count"`
}

type policyUsage struct {
	Count    int           `json:"policy_count"`
	Policies []policyStats `json:"policy_stats"`
}

type policyStats struct {
	Indices int                   `json:"indices_managed"`
	Phases  map[string]phaseStats `json:"phases"`
}

type phaseStats struct {
	MinAge  int64    `json:"min_age"`
	Actions []string `json:"actions"`
}

func policyUsageOf(current *state.State) (policyUsage, error) {
	views, err := lifecycle.ViewPolicies(current, nil)
	if err != nil {
		return policyUsage{}, err
	}
	usage := policyUsage{Count: len(views), Policies: []policyStats{}}
	for p := range current.Policies() {
		stats := policyStats{Indices: len(views[p.Name].InUseBy.Indices), Phases: map[string]phaseStats{}}
		for _, phase := range p.Phases {
			actions := []string{}
			for _, action := range phase.Actions {
				actions = append(actions, action.Name)
			}
			stats.Phases[phase.Name] = phaseStats{MinAge: phase.MinAge.Milliseconds(), Actions: actions}
		}
		usage.Policies = append(usage.Policies, stats)
	}
	return usage, nil
}

type toggle struct {
	Enabled bool `json:"enabled"`
}

type securityUsage struct {
	APIKeys toggle             `json:"api_key_service"`
	TLS     map[string]toggle  `json:"ssl"`
	Realms  map[string]feature `json:"realms"`
	Roles   struct {
		Native roleUsage       `json:"native"`
		File   roleUsage       `json:"file"`
		DLS    json.RawMessage `json:"dls"`
	} `json:"roles"`
}

// roleUsage never reports document or field level security, as such roles are refused.
type roleUsage struct {
	Size int  `json:"size"`
	DLS  bool `json:"dls"`
	FLS  bool `json:"fls"`
}

func (s *Server) securityUsageOf(current *state.State) securityUsage {
	on := s.Security != nil
	usage := securityUsage{
		APIKeys: toggle{on}, Realms: map[string]feature{"native": {Available: true, Enabled: on}},
		TLS: map[string]toggle{"http": {s.TLS != nil}, "transport": {security.EncryptsTransport(s.Settings)}},
	}
	usage.Roles.Native.Size = countOf(current, state.Roles)
	usage.Roles.DLS = json.RawMessage(`{"bit_set_cache":{"count":0,"memory_in_bytes":0}}`)
	return usage
}
