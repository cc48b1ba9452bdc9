package server

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/taut-search/taut/cluster/coordinate/monitor"
	"github.com/taut-search/taut/compat"
	"github.com/taut-search/taut/compat/settings"
)

var (
	licenseParams = slices.Concat(stateParams, flags("accept_enterprise"))
	xpackParams   = slices.Concat(flags("accept_enterprise"), parsedBy("categories", settings.ListOf("build", "license", "features")))
)

// The features of Elasticsearch's X-Pack that taut has, and those that it lacks and clients ask about.
const (
	features       = "aggregate_metric analytics data_streams enrich esql ilm logsdb runtime_fields slm spatial sql"
	absentFeatures = "archive ccr data_tiers enterprise_search eql frozen_indices graph logstash ml monitoring rollup " +
		"searchable_snapshots transform universal_profiling voting_only watcher"
)

// license says what shippers must hear before they send: that the free tier is
// active. taut needs no licence key, and unlocks nothing by one.
type license struct {
	Status string `json:"status"`
	UID    string `json:"uid"`
	Type   string `json:"type"`
	Mode   string `json:"mode,omitempty"`
	*licenseTerms
}

type licenseTerms struct {
	Date        string `json:"issue_date"`
	DateMillis  int64  `json:"issue_date_in_millis"`
	MaxNodes    *int   `json:"max_nodes"`
	IssuedTo    string `json:"issued_to"`
	Issuer      string `json:"issuer"`
	StartMillis int64  `json:"start_date_in_millis"`
}

func (s *Server) license() license {
	return license{Status: "active", UID: cmp.Or(s.Cluster.Master.State().UUID, "_na_"), Type: "basic"}
}

func (s *Server) getLicense(x *exchange) error {
	l, date := s.license(), monitor.ThisBuild().Date
	built, err := time.Parse(time.RFC3339, date)
	l.licenseTerms = &licenseTerms{
		Date: date, DateMillis: built.UnixMilli(), MaxNodes: nil, IssuedTo: settings.ClusterName.Get(s.Settings),
		Issuer: "taut", StartMillis: -1,
	}
	return x.encode(map[string]license{"license": l}, err)
}

type feature struct {
	Available bool `json:"available"`
	Enabled   bool `json:"enabled"`
}

func (s *Server) features() map[string]feature {
	all := map[string]feature{"security": {true, s.Security != nil}}
	for name := range strings.FieldsSeq(features) {
		all[name] = feature{true, true}
	}
	for name := range strings.FieldsSeq(absentFeatures) {
		all[name] = feature{}
	}
	return all
}

func (s *Server) xpackInfo(x *exchange) error {
	var response struct {
		Build    map[string]string  `json:"build,omitempty"`
		License  *license           `json:"license,omitempty"`
		Features map[string]feature `json:"features,omitempty"`
		Tagline  string             `json:"tagline"`
	}
	categories := compat.SplitList(cmp.Or(x.params["categories"], "build,license,features"))
	response.Tagline = "You know, for X"
	if slices.Contains(categories, "build") {
		response.Build = map[string]string{"hash": monitor.ThisBuild().Hash, "date": monitor.ThisBuild().Date}
	}
	if slices.Contains(categories, "license") {
		response.License = new(s.license())
		response.License.Mode = response.License.Type
	}
	if slices.Contains(categories, "features") {
		response.Features = s.features()
	}
	return x.encode(response, nil)
}
