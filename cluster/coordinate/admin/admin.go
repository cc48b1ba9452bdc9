// Package admin serves the requests about indices and the cluster rather than
// documents. It has a service for each subject. None of them has state of its own, so
// all are safe for concurrent use.
package admin

import "github.com/taut-search/taut/cluster"

// Services holds the administrative services of a node.
type Services struct {
	Committer   *Committer
	Indices     *IndexService
	Resizes     *ResizeService
	AutoCreate  *AutoCreateService
	Aliases     *AliasService
	Mappings    *MappingService
	Settings    *SettingsService
	Templates   *TemplateService
	Streams     *StreamService
	Rollovers   *RolloverService
	Definitions *DefinitionService
	Analysis    *AnalysisService
	Health      *HealthService
	Maintenance *MaintenanceService
	Sizes       *SizeService
}

// New returns the services of a node, and registers their transport actions.
func New(node *cluster.Node) *Services {
	committer := &Committer{master: node.Master}
	builder := &commandBuilder{master: node.Master}
	maintenance := &MaintenanceService{node: node}
	sizes := &SizeService{node: node}
	copiesAction.Handle(node.Transport, maintenance.serveCopies)
	diskUsageAction.Handle(node.Transport, maintenance.serveDiskUsage)
	measureAction.Handle(node.Transport, sizes.serveMeasure)
	return &Services{
		Committer: committer,
		Indices: &IndexService{
			master: node.Master, shards: node.Shards, committer: committer, builder: builder, maintenance: maintenance,
		},
		Resizes:     &ResizeService{committer: committer, builder: builder, sizes: sizes},
		AutoCreate:  &AutoCreateService{master: node.Master, committer: committer, builder: builder},
		Aliases:     &AliasService{committer: committer},
		Mappings:    &MappingService{committer: committer},
		Settings:    &SettingsService{master: node.Master, committer: committer},
		Templates:   &TemplateService{committer: committer, builder: builder},
		Streams:     &StreamService{master: node.Master, committer: committer, builder: builder, sizes: sizes},
		Rollovers:   &RolloverService{master: node.Master, committer: committer, builder: builder, sizes: sizes},
		Definitions: &DefinitionService{committer: committer},
		Analysis:    &AnalysisService{master: node.Master, committer: committer},
		Health:      &HealthService{master: node.Master},
		Maintenance: maintenance,
		Sizes:       sizes,
	}
}
