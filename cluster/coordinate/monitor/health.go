package monitor

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/taut-search/taut/cluster/state"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

// HealthReport is the response of _health_report.
type HealthReport struct {
	Status      string                `json:"status,omitempty"` // only of all indicators together
	ClusterName string                `json:"cluster_name"`
	Indicators  map[string]*indicator `json:"indicators"`
}

type indicator struct {
	Status    string      `json:"status"`
	Symptom   string      `json:"symptom"`
	Details   any         `json:"details,omitempty"`
	Impacts   []impact    `json:"impacts,omitempty"`
	Diagnoses []diagnosis `json:"diagnosis,omitempty"`

	color state.Color
}

type impact struct {
	ID          string   `json:"id"`
	Severity    int      `json:"severity"`
	Description string   `json:"description"`
	Areas       []string `json:"impact_areas"`
}

type diagnosis struct {
	ID       string    `json:"id"`
	Cause    string    `json:"cause"`
	Action   string    `json:"action"`
	HelpURL  string    `json:"help_url"`
	Affected resources `json:"affected_resources"`
}

type resources struct {
	Indices []string   `json:"indices,omitempty"`
	Nodes   []nodeName `json:"nodes,omitempty"`
}

type nodeName struct {
	ID   string `json:"node_id"`
	Name string `json:"name"`
}

// problem is something that an indicator can find.
type problem struct {
	id                    string
	color                 state.Color
	cause, effect, action string
	areas                 []string
}

func (in *indicator) find(p problem, affected resources) {
	if in.color == state.Green {
		in.Symptom = ""
	}
	in.color, in.Symptom = max(in.color, p.color), strings.TrimSpace(in.Symptom+" "+p.cause)
	in.Impacts = append(in.Impacts, impact{ID: p.id, Severity: 1 + int(state.Red-p.color), Description: p.effect, Areas: p.areas})
	in.Diagnoses = append(in.Diagnoses, diagnosis{ID: p.id, Cause: p.cause, Action: p.action, Affected: affected})
}

var indicators = map[string]func(*Service, context.Context, *state.State) *indicator{
	"master_is_stable":    (*Service).checkMaster,
	"shards_availability": (*Service).checkShards,
	"disk":                (*Service).checkDisks,
	"shards_capacity":     (*Service).checkCapacity,
}

// HealthReport checks one indicator, or all if feature is empty. A diagnosis
// names at most size indices or nodes.
func (s *Service) HealthReport(ctx context.Context, feature string, verbose bool, size int) (*HealthReport, error) {
	if feature != "" && indicators[feature] == nil {
		return nil, compat.Errorf(http.StatusNotFound, "resource_not_found_exception", "Did not find indicator %s; taut has %v",
			feature, slices.Sorted(maps.Keys(indicators)))
	}
	report, worst := &HealthReport{ClusterName: settings.ClusterName.Get(s.Settings), Indicators: map[string]*indicator{}}, state.Green
	current := s.Node.Master.State()
	for name, check := range indicators {
		if feature != "" && feature != name {
			continue
		}
		in := check(s, ctx, current)
		in.Status, worst = in.color.String(), max(worst, in.color)
		if current.Master == "" && name != "master_is_stable" {
			in = &indicator{Status: "unknown", Symptom: "This cannot be known without a master."}
		}
		for i := range in.Diagnoses {
			a := &in.Diagnoses[i].Affected
			a.Indices, a.Nodes = a.Indices[:min(size, len(a.Indices))], a.Nodes[:min(size, len(a.Nodes))]
		}
		report.Indicators[name] = in
		if !verbose {
			in.Details, in.Diagnoses = nil, nil
		}
	}
	if feature == "" {
		report.Status = worst.String()
	}
	return report, nil
}
