package server

import (
	"github.com/taut-search/taut/cluster/access"
	"github.com/taut-search/taut/cluster/coordinate/tasks"
	"github.com/taut-search/taut/dsl/template"
)

// routes is the whole API. Each family's handlers and parameters are in the file
// of its name. A route needs all of its cluster privileges, and its index privileges
// on each index that it resolves; each write is checked by its own kind.
var routes = []route{
	// cluster.go
	{methods: "GET HEAD", paths: "/", needs: access.ReadVersion, handle: (*Server).info},
	{
		methods: "GET", paths: "/_cluster/health /_cluster/health/{index}", needs: access.Monitor | access.EveryIndex,
		handle: (*Server).health, params: healthParams, endsWithClient: true,
	},
	{
		methods: "GET", paths: "/_cluster/settings", needs: access.Monitor, handle: (*Server).getClusterSettings,
		params: getClusterSettingsParams,
	},
	{
		methods: "PUT", paths: "/_cluster/settings", needs: access.Manage, handle: (*Server).putClusterSettings,
		params: putClusterSettingsParams, body: requiredBody,
	},

	// cluster_views.go
	{
		methods: "GET", paths: "/_cluster/state /_cluster/state/{metric} /_cluster/state/{metric}/{index}",
		needs: access.Monitor | access.Describe, handle: (*Server).clusterState, params: clusterStateParams, endsWithClient: true,
	},
	{
		methods: "GET", paths: "/_cluster/stats /_cluster/stats/nodes/{node_id}", needs: access.Monitor,
		handle: (*Server).clusterStats, params: clusterStatsParams,
	},
	{methods: "GET", paths: "/_cluster/pending_tasks", needs: access.Monitor, handle: (*Server).pendingTasks, params: stateParams},
	{
		methods: "GET", paths: "/_health_report /_health_report/{feature}", needs: access.Monitor, handle: (*Server).healthReport,
		params: healthReportParams,
	},
	{methods: "GET", paths: "/_remote/info", needs: access.ReadRemotes, handle: (*Server).remoteInfo},

	// license.go
	{methods: "GET", paths: "/_license", needs: access.Monitor, handle: (*Server).getLicense, params: licenseParams},
	{methods: "GET", paths: "/_xpack", needs: access.ReadFeatures, handle: (*Server).xpackInfo, params: xpackParams},

	// stack.go
	{methods: "GET", paths: "/_xpack/usage", needs: access.Monitor, handle: (*Server).xpackUsage, params: durations("master_timeout")},
	{methods: "GET", paths: "/_features", needs: access.Manage, handle: (*Server).featureStates, params: durations("master_timeout")},
	{
		methods: "GET", paths: "/_migration/deprecations /{index}/_migration/deprecations", needs: access.Manage | access.Describe,
		handle: (*Server).deprecations,
	},
	{methods: "GET", paths: "/_migration/system_features", needs: access.Manage, handle: (*Server).featureMigrations},
	{
		methods: "PUT POST", paths: "/_monitoring/bulk", needs: access.SendMonitoring, handle: (*Server).monitoringBulk,
		params: monitoringParams, body: requiredLines,
	},

	// nodes.go
	{
		methods: "GET", paths: "/_nodes /_nodes/{node_id} /_nodes/{node_id}/{metric}", needs: access.Monitor,
		handle: (*Server).nodesInfo, params: nodesParams,
	},
	{
		methods: "GET", paths: "/_nodes/stats /_nodes/stats/{metric} /_nodes/stats/{metric}/{index_metric}",
		needs: access.Monitor, handle: (*Server).nodesStats, params: nodesStatsParams,
	},
	{
		methods: "GET", paths: "/_nodes/{node_id}/stats /_nodes/{node_id}/stats/{metric} /_nodes/{node_id}/stats/{metric}/{index_metric}",
		needs: access.Monitor, handle: (*Server).nodesStats, params: nodesStatsParams,
	},
	{
		methods: "GET", paths: "/_nodes/usage /_nodes/usage/{metric} /_nodes/{node_id}/usage /_nodes/{node_id}/usage/{metric}",
		needs: access.Monitor, handle: (*Server).nodesUsage, params: durations("timeout"),
	},
	{
		methods: "GET", paths: "/_nodes/hot_threads /_nodes/{node_id}/hot_threads", needs: access.Monitor,
		handle: (*Server).hotThreads, params: hotThreadsParams, endsWithClient: true,
	},

	// metrics.go
	{methods: "GET", paths: "/_prometheus/metrics", needs: access.Monitor | access.EveryIndex, handle: (*Server).prometheusMetrics},
	{
		methods: "GET", paths: "/_pprof/{kind}", needs: access.Manage, handle: (*Server).pprofProfile, params: profileParams,
		endsWithClient: true,
	},

	// placement.go
	{
		methods: "POST", paths: "/_cluster/reroute", needs: access.Manage, handle: (*Server).reroute, params: rerouteParams,
		body: optionalBody,
	},
	{
		methods: "GET POST", paths: "/_cluster/allocation/explain", needs: access.Monitor, handle: (*Server).explainAllocation,
		params: explainParams, body: optionalBody,
	},
	{methods: "GET", paths: "/_dangling", needs: access.Manage, handle: (*Server).listDangling},
	{methods: "POST", paths: "/_dangling/{index_uuid}", needs: access.Manage, handle: (*Server).importDangling, params: danglingParams},
	{methods: "DELETE", paths: "/_dangling/{index_uuid}", needs: access.Manage, handle: (*Server).deleteDangling, params: danglingParams},
	{
		methods: "GET", paths: "/_recovery /{index}/_recovery", needs: access.MonitorIndex, handle: (*Server).recovery,
		params: recoveryParams,
	},
	{
		methods: "GET POST", paths: "/_search_shards /{index}/_search_shards", needs: access.Describe,
		handle: (*Server).searchShards, params: searchShardsParams,
	},

	// indices.go
	{
		methods: "PUT", paths: "/{index}", needs: access.CreateIndex, handle: (*Server).createIndex, params: putIndexParams,
		body: optionalBody,
	},
	{methods: "GET", paths: "/{index}", needs: access.Describe, handle: (*Server).getIndex, params: getIndexParams},
	{methods: "HEAD", paths: "/{index}", needs: access.Describe, handle: (*Server).indexExists, params: getSettingsParams},
	{methods: "DELETE", paths: "/{index}", needs: access.DeleteIndex, handle: (*Server).deleteIndex, params: deleteIndexParams},
	{
		methods: "GET", paths: "/_mapping /_mappings /{index}/_mapping /{index}/_mappings", needs: access.Describe,
		handle: (*Server).getMapping, params: getMappingParams,
	},
	{
		methods: "PUT POST", paths: "/{index}/_mapping /{index}/_mappings", needs: access.PutMapping,
		handle: (*Server).putMapping, params: putMappingParams, body: requiredBody,
	},
	{
		methods: "GET", paths: "/_settings /_settings/{name} /{index}/_settings /{index}/_settings/{name}",
		needs: access.Describe, handle: (*Server).getSettings, params: getSettingsParams,
	},
	{
		methods: "PUT", paths: "/_settings /{index}/_settings", needs: access.UpdateSettings, handle: (*Server).putSettings,
		params: putSettingsParams, body: requiredBody,
	},
	{methods: "GET POST", paths: "/_refresh /{index}/_refresh", needs: access.Maintain, handle: (*Server).refresh, params: selectorParams},
	{methods: "GET POST", paths: "/_flush /{index}/_flush", needs: access.Maintain, handle: (*Server).flush, params: flushParams},
	{
		methods: "POST", paths: "/_cache/clear /{index}/_cache/clear", needs: access.ManageIndex, handle: (*Server).clearCache,
		params: clearCacheParams,
	},
	{
		methods: "POST", paths: "/_forcemerge /{index}/_forcemerge", needs: access.Maintain, handle: (*Server).forceMerge,
		params: forceMergeParams,
	},
	{methods: "POST", paths: "/{index}/_disk_usage", needs: access.ManageIndex, handle: (*Server).diskUsage, params: diskUsageParams},

	// resolve.go
	{methods: "GET", paths: "/_resolve/index/{index}", needs: access.Discover, handle: (*Server).resolveIndex, params: selectorParams},
	{
		methods: "GET", paths: "/_resolve/cluster /_resolve/cluster/{index}", needs: access.Discover, handle: (*Server).resolveCluster,
		params: resolveClusterParams,
	},

	// stats.go
	{
		methods: "GET", paths: "/_stats /_stats/{metric} /{index}/_stats /{index}/_stats/{metric}", needs: access.MonitorIndex,
		handle: (*Server).indicesStats, params: statsParams,
	},
	{
		methods: "GET", paths: "/_segments /{index}/_segments", needs: access.MonitorIndex, handle: (*Server).indicesSegments,
		params: segmentsParams,
	},
	{
		methods: "GET", paths: "/_shard_stores /{index}/_shard_stores", needs: access.MonitorIndex, handle: (*Server).shardStores,
		params: storesParams,
	},

	// templates.go
	{
		methods: "PUT POST", paths: "/_index_template/{name}", needs: access.ManageTemplates, handle: putTemplate(template.Index),
		params: putTemplateParams, body: requiredBody,
	},
	{
		methods: "GET HEAD", paths: "/_index_template /_index_template/{name}", needs: access.ReadTemplates,
		handle: getTemplates(template.Index), params: getTemplateParams,
	},
	{
		methods: "DELETE", paths: "/_index_template/{name}", needs: access.ManageTemplates, handle: deleteTemplates(template.Index),
		params: changeParams,
	},
	{
		methods: "PUT POST", paths: "/_component_template/{name}", needs: access.ManageTemplates,
		handle: putTemplate(template.Component), params: putTemplateParams, body: requiredBody,
	},
	{
		methods: "GET HEAD", paths: "/_component_template /_component_template/{name}", needs: access.ReadTemplates,
		handle: getTemplates(template.Component), params: getTemplateParams,
	},
	{
		methods: "DELETE", paths: "/_component_template/{name}", needs: access.ManageTemplates,
		handle: deleteTemplates(template.Component), params: changeParams,
	},
	{
		methods: "PUT POST", paths: "/_template/{name}", needs: access.ManageTemplates, handle: putTemplate(template.Legacy),
		params: putLegacyParams, body: requiredBody,
	},
	{
		methods: "GET HEAD", paths: "/_template /_template/{name}", needs: access.ReadTemplates,
		handle: getTemplates(template.Legacy), params: getTemplateParams,
	},
	{
		methods: "DELETE", paths: "/_template/{name}", needs: access.ManageTemplates, handle: deleteTemplates(template.Legacy),
		params: changeParams,
	},
	{
		methods: "POST", paths: "/_index_template/_simulate /_index_template/_simulate/{name} /_index_template/_simulate_index/{index}",
		needs: access.ManageTemplates | access.EveryIndex, handle: (*Server).simulateTemplate, params: simulateTemplateParams,
		body: optionalBody,
	},

	// streams.go
	{methods: "PUT", paths: "/_data_stream/{index}", needs: access.CreateIndex, handle: (*Server).createStream, params: changeParams},
	{
		methods: "GET", paths: "/_data_stream /_data_stream/{index}", needs: access.Describe, handle: (*Server).getStreams,
		params: getStreamParams,
	},
	{
		methods: "DELETE", paths: "/_data_stream/{index}", needs: access.DeleteIndex, handle: (*Server).deleteStreams,
		params: changeStreamParams,
	},
	{
		methods: "GET", paths: "/_data_stream/_stats /_data_stream/{index}/_stats", needs: access.MonitorIndex,
		handle: (*Server).streamStats, params: expandParam,
	},
	{
		methods: "POST", paths: "/_data_stream/_migrate/{name}", needs: access.ManageIndex, handle: (*Server).migrateToStream,
		params: changeParams,
	},
	{
		methods: "POST", paths: "/_data_stream/_modify", needs: access.ManageIndex, handle: (*Server).modifyStreams,
		params: changeParams, body: requiredBody,
	},
	{
		methods: "PUT", paths: "/_data_stream/{index}/_lifecycle", needs: access.ManageRetention, handle: (*Server).putRetention,
		params: changeStreamParams, body: optionalBody,
	},
	{
		methods: "GET", paths: "/_data_stream/{index}/_lifecycle", needs: access.Describe, handle: (*Server).getRetention,
		params: getRetentionParams,
	},
	{
		methods: "DELETE", paths: "/_data_stream/{index}/_lifecycle", needs: access.ManageRetention,
		handle: (*Server).deleteRetention, params: changeStreamParams,
	},
	{
		methods: "POST", paths: "/{index}/_rollover /{index}/_rollover/{new_index}", needs: access.RollOver,
		handle: (*Server).rollover, params: rolloverParams, body: optionalBody,
	},

	// stream_options.go
	{
		methods: "GET", paths: "/_data_stream/{index}/_options", needs: access.Describe, handle: (*Server).getStreamOptions,
		params: changeStreamParams,
	},
	{
		methods: "PUT DELETE", paths: "/_data_stream/{index}/_options", needs: access.ManageIndex, handle: (*Server).setStreamOptions,
		params: changeStreamParams, body: optionalBody,
	},
	{
		methods: "GET", paths: "/_data_stream/{index}/_settings", needs: access.Describe, handle: (*Server).getStreamSettings,
		params: durations("master_timeout"),
	},

	// lifecycle.go
	{
		methods: "PUT", paths: "/_ilm/policy/{name}", needs: access.ManagePolicies, handle: (*Server).putPolicy,
		params: changeParams, body: requiredBody,
	},
	{
		methods: "GET", paths: "/_ilm/policy /_ilm/policy/{name}", needs: access.ReadPolicies, handle: (*Server).getPolicies,
		params: changeParams,
	},
	{methods: "DELETE", paths: "/_ilm/policy/{name}", needs: access.ManagePolicies, handle: (*Server).deletePolicy, params: changeParams},
	{
		methods: "POST", paths: "/_ilm/move/{index}", needs: access.ManagePolicies | access.ManageLifecycle, handle: (*Server).moveToStep,
		params: changeParams, body: requiredBody,
	},
	{methods: "POST", paths: "/_ilm/start", needs: access.ManagePolicies, handle: stopPolicies(false), params: changeParams},
	{methods: "POST", paths: "/_ilm/stop", needs: access.ManagePolicies, handle: stopPolicies(true), params: changeParams},
	{methods: "GET", paths: "/_ilm/status", needs: access.ReadPolicies, handle: (*Server).policyStatus, params: changeParams},
	{methods: "GET", paths: "/{index}/_ilm/explain", needs: access.Describe, handle: (*Server).explainPolicy, params: explainPolicyParams},
	{
		methods: "POST", paths: "/{index}/_ilm/retry", needs: access.ManageLifecycle, handle: (*Server).retryPolicy,
		params: deleteIndexParams,
	},
	{
		methods: "POST", paths: "/{index}/_ilm/remove", needs: access.ManageLifecycle, handle: (*Server).removePolicy,
		params: deleteIndexParams,
	},
	{
		methods: "GET", paths: "/{index}/_lifecycle/explain", needs: access.Describe, handle: (*Server).explainRetention,
		params: getRetentionParams,
	},

	// resize.go
	{methods: "POST", paths: "/{index}/_close", needs: access.ManageIndex, handle: (*Server).closeIndex, params: closeParams},
	{methods: "POST", paths: "/{index}/_open", needs: access.ManageIndex, handle: (*Server).openIndex, params: closeParams},
	{methods: "PUT", paths: "/{index}/_block/{block}", needs: access.ManageIndex, handle: (*Server).addBlock, params: deleteIndexParams},
	{
		methods: "PUT POST", paths: "/{index}/_clone/{target}", needs: access.ManageIndex, handle: resize("clone"),
		params: createIndexParams, body: optionalBody,
	},
	{
		methods: "PUT POST", paths: "/{index}/_shrink/{target}", needs: access.ManageIndex, handle: resize("shrink"),
		params: createIndexParams, body: optionalBody,
	},
	{
		methods: "PUT POST", paths: "/{index}/_split/{target}", needs: access.ManageIndex, handle: resize("split"),
		params: createIndexParams, body: optionalBody,
	},

	// analysis.go
	{
		methods: "GET", paths: "/_mapping/field/{fields} /{index}/_mapping/field/{fields}", needs: access.Describe,
		handle: (*Server).getFieldMapping, params: fieldMappingParams,
	},
	{
		methods: "GET POST", paths: "/_analyze /{index}/_analyze", needs: access.ManageIndex, handle: (*Server).analyze,
		params: texts("index"), body: optionalBody,
	},
	{
		methods: "GET POST", paths: "/{index}/_reload_search_analyzers", needs: access.ManageIndex,
		handle: (*Server).reloadAnalyzers, params: reloadParams,
	},

	// fields.go
	{
		methods: "GET POST", paths: "/_field_caps /{index}/_field_caps", needs: access.Discover, handle: (*Server).fieldCaps,
		params: fieldCapsParams, body: optionalBody,
	},
	{methods: "GET POST", paths: "/{index}/_terms_enum", needs: access.Read, handle: (*Server).termsEnum, body: requiredBody},
	{
		methods: "GET POST", paths: "/{index}/_termvectors /{index}/_termvectors/{id}", needs: access.Read,
		handle: (*Server).termVectors, params: termVectorsParams, body: optionalBody,
	},
	{
		methods: "GET POST", paths: "/_mtermvectors /{index}/_mtermvectors", needs: access.Read, handle: (*Server).multiTermVectors,
		params: multiTermVectorsParams, body: optionalBody,
	},

	// synonyms.go
	{
		methods: "GET", paths: "/_synonyms /_synonyms/{set_id} /_synonyms/{set_id}/{rule_id}", needs: access.ManageSynonyms,
		handle: (*Server).getSynonyms, params: pageParams,
	},
	{
		methods: "PUT", paths: "/_synonyms/{set_id}", needs: access.ManageSynonyms, handle: (*Server).putSynonymSet,
		params: editSynonymsParams, body: requiredBody,
	},
	{methods: "DELETE", paths: "/_synonyms/{set_id}", needs: access.ManageSynonyms, handle: (*Server).deleteSynonymSet},
	{
		methods: "PUT", paths: "/_synonyms/{set_id}/{rule_id}", needs: access.ManageSynonyms, handle: (*Server).putSynonymRule,
		params: editSynonymsParams, body: requiredBody,
	},
	{
		methods: "DELETE", paths: "/_synonyms/{set_id}/{rule_id}", needs: access.ManageSynonyms, handle: (*Server).deleteSynonymRule,
		params: editSynonymsParams,
	},

	// aliases.go
	{
		methods: "POST", paths: "/_aliases", needs: access.ManageIndex, handle: (*Server).updateAliases,
		params: changeParams, body: requiredBody,
	},
	{
		methods: "PUT POST", paths: "/{index}/_alias/{name} /{index}/_aliases/{name}", needs: access.ManageIndex,
		handle: (*Server).putAlias, params: changeParams, body: optionalBody,
	},
	{
		methods: "PUT", paths: "/{index}/_alias /_alias/{name}", needs: access.ManageIndex, handle: (*Server).putAlias,
		params: changeParams, body: requiredBody,
	},
	{
		methods: "DELETE", paths: "/{index}/_alias/{name} /{index}/_aliases/{name}", needs: access.ManageIndex,
		handle: (*Server).deleteAlias, params: changeParams,
	},
	{
		methods: "GET HEAD", paths: "/_alias /_aliases /_alias/{name} /{index}/_alias /{index}/_alias/{name}",
		needs: access.Describe, handle: (*Server).getAliases, params: getMappingParams,
	},
	{
		methods: "GET", paths: "/_cat/aliases /_cat/aliases/{name}", needs: access.Describe, handle: (*Server).catAliases,
		params: catAliasesParams, tabular: true,
	},

	// search_templates.go
	{
		methods: "GET POST", paths: "/_search/template /{index}/_search/template", needs: access.Read, handle: (*Server).searchTemplate,
		params: searchTemplateParams, body: requiredBody, endsWithClient: true, task: "indices:data/read/search/template",
	},
	{
		methods: "GET POST", paths: "/_msearch/template /{index}/_msearch/template", needs: access.Read,
		handle: (*Server).multiSearchTemplate, params: multiSearchParams, body: requiredLines, endsWithClient: true,
		task: "indices:data/read/msearch/template",
	},
	{
		methods: "GET POST", paths: "/_render/template /_render/template/{id}", needs: access.Read,
		handle: (*Server).renderTemplate, body: optionalBody,
	},

	// ingest.go
	{
		methods: "PUT", paths: "/_ingest/pipeline/{id}", needs: access.ManagePipelines, handle: (*Server).putPipeline,
		params: putPipelineParams, body: requiredBody,
	},
	{
		methods: "GET", paths: "/_ingest/pipeline /_ingest/pipeline/{id}", needs: access.ReadPipelines,
		handle: (*Server).getPipelines, params: getPipelineParams,
	},
	{
		methods: "DELETE", paths: "/_ingest/pipeline/{id}", needs: access.ManagePipelines, handle: (*Server).deletePipelines,
		params: changeParams,
	},
	{
		methods: "GET POST", paths: "/_ingest/pipeline/_simulate /_ingest/pipeline/{id}/_simulate", needs: access.ReadPipelines,
		handle: (*Server).simulatePipeline, params: flags("verbose"), body: requiredBody,
	},
	{methods: "GET", paths: "/_ingest/processor/grok", needs: access.ReadPipelines, handle: (*Server).grokPatterns, params: grokParams},
	{
		methods: "GET POST", paths: "/_ingest/_simulate /_ingest/{index}/_simulate", needs: access.Add, handle: (*Server).simulateBulk,
		params: texts("pipeline"), body: requiredBody,
	},
	{methods: "GET", paths: "/_ingest/geoip/stats", needs: access.Monitor, handle: (*Server).databaseStats},

	// enrich.go
	{
		methods: "PUT", paths: "/_enrich/policy/{name}", needs: access.ManageEnrich, handle: (*Server).putEnrichPolicy,
		params: enrichParams, body: requiredBody,
	},
	{
		methods: "GET", paths: "/_enrich/policy /_enrich/policy/{name}", needs: access.ReadEnrich, handle: (*Server).getEnrichPolicies,
		params: enrichParams,
	},
	{
		methods: "DELETE", paths: "/_enrich/policy/{name}", needs: access.ManageEnrich, handle: (*Server).deleteEnrichPolicy,
		params: enrichParams,
	},
	{
		methods: "PUT POST", paths: "/_enrich/policy/{name}/_execute", needs: access.ManageEnrich, handle: (*Server).executeEnrichPolicy,
		params: executeEnrichParams,
	},
	{methods: "GET", paths: "/_enrich/_stats", needs: access.MonitorEnrich, handle: (*Server).enrichStats, params: enrichParams},

	// reindex.go
	{methods: "POST", paths: "/_reindex", needs: access.Read, handle: (*Server).reindex, params: reindexParams, body: requiredBody},
	{
		methods: "POST", paths: "/{index}/_update_by_query", needs: access.Read, handle: (*Server).updateByQuery,
		params: updateByQueryParams, body: optionalBody,
	},
	{
		methods: "POST", paths: "/{index}/_delete_by_query", needs: access.Read, handle: (*Server).deleteByQuery,
		params: deleteByQueryParams, body: optionalBody,
	},

	// tasks.go
	{methods: "GET", paths: "/_tasks", needs: access.AnyUser, handle: (*Server).listTasks, params: listTaskParams, task: tasks.ListAction},
	{
		methods: "GET", paths: "/_tasks/{task_id}", needs: access.AnyUser, handle: (*Server).getTask, params: taskParams,
		endsWithClient: true,
	},
	{
		methods: "POST", paths: "/_tasks/_cancel /_tasks/{task_id}/_cancel", needs: access.AnyUser, handle: (*Server).cancelTasks,
		params: selectedTasks,
	},
	{
		methods: "POST", paths: "/_reindex/{task_id}/_rethrottle /_update_by_query/{task_id}/_rethrottle " +
			"/_delete_by_query/{task_id}/_rethrottle", needs: access.AnyUser, handle: (*Server).rethrottle, params: throttleParam,
	},

	// scripts.go
	{
		methods: "PUT POST", paths: "/_scripts/{id} /_scripts/{id}/{context}", needs: access.Manage, handle: (*Server).putScript,
		params: putScriptParams, body: requiredBody,
	},
	{methods: "GET", paths: "/_scripts/{id}", needs: access.Manage, handle: (*Server).getScript, params: durations("master_timeout")},
	{methods: "DELETE", paths: "/_scripts/{id}", needs: access.Manage, handle: (*Server).deleteScript, params: changeParams},
	{
		methods: "GET POST", paths: "/_scripts/painless/_execute", needs: access.Manage | access.Read,
		handle: (*Server).executeScript, body: requiredBody,
	},
	{methods: "GET", paths: "/_script_language", needs: access.Monitor, handle: (*Server).scriptLanguages},
	{methods: "GET", paths: "/_script_context", needs: access.Monitor, handle: (*Server).scriptContexts},

	// writes.go
	{
		methods: "PUT POST", paths: "/{index}/_doc/{id}", needs: access.Add, handle: (*Server).indexDocument,
		params: indexParams, body: oneDocument,
	},
	{methods: "POST", paths: "/{index}/_doc", needs: access.Add, handle: (*Server).indexDocument, params: indexParams, body: oneDocument},
	{
		methods: "PUT POST", paths: "/{index}/_create/{id}", needs: access.Add, handle: (*Server).createDocument,
		params: createParams, body: oneDocument,
	},
	{
		methods: "POST", paths: "/{index}/_update/{id}", needs: access.Update, handle: (*Server).updateDocument,
		params: updateParams, body: oneDocument,
	},
	{methods: "DELETE", paths: "/{index}/_doc/{id}", needs: access.Delete, handle: (*Server).deleteDocument, params: deleteParams},
	{
		methods: "PUT POST", paths: "/_bulk /{index}/_bulk", needs: access.Write, handle: (*Server).bulk,
		params: bulkParams, body: documentLines,
	},

	// gets.go
	{methods: "GET HEAD", paths: "/{index}/_doc/{id}", needs: access.Read, handle: (*Server).getDocument, params: getParams},
	{methods: "GET HEAD", paths: "/{index}/_source/{id}", needs: access.Read, handle: (*Server).getSource, params: getSourceParams},
	{
		methods: "GET POST", paths: "/_mget /{index}/_mget", needs: access.Read, handle: (*Server).multiGet,
		params: multiGetParams, body: requiredBody,
	},

	// search.go
	{
		methods: "GET POST", paths: "/_search /{index}/_search", needs: access.Read, handle: (*Server).search,
		params: searchParams, body: optionalBody, endsWithClient: true, task: "indices:data/read/search",
	},
	{
		methods: "GET POST", paths: "/{index}/_knn_search", needs: access.Read, handle: (*Server).knnSearch,
		params: knnSearchParams, body: optionalBody, endsWithClient: true, task: "indices:data/read/search",
	},
	{
		methods: "GET POST", paths: "/{index}/_mvt/{field}/{zoom}/{x}/{y}", needs: access.Read, handle: (*Server).vectorTile,
		params: vectorTileParams, body: optionalBody, endsWithClient: true, task: "indices:data/read/search",
	},
	{
		methods: "GET POST", paths: "/_count /{index}/_count", needs: access.Read, handle: (*Server).count,
		params: countParams, body: optionalBody, endsWithClient: true, task: "indices:data/read/search",
	},
	{
		methods: "GET POST", paths: "/_msearch /{index}/_msearch", needs: access.Read, handle: (*Server).multiSearch,
		params: multiSearchParams, body: requiredLines, endsWithClient: true, task: "indices:data/read/msearch",
	},
	{
		methods: "GET POST", paths: "/_search/scroll /_search/scroll/{scroll_id}", needs: access.Read,
		handle: (*Server).scroll, params: scrollParams, body: optionalBody, task: "indices:data/read/scroll",
	},
	{
		methods: "DELETE", paths: "/_search/scroll /_search/scroll/{scroll_id}", needs: access.AnyUser,
		handle: (*Server).clearScroll, params: texts("scroll_id"), body: optionalBody,
	},
	{methods: "POST", paths: "/{index}/_pit", needs: access.Read, handle: (*Server).openPointInTime, params: pinParams, body: optionalBody},
	{methods: "DELETE", paths: "/_pit", needs: access.AnyUser, handle: (*Server).closePointInTime, body: requiredBody},
	{
		methods: "GET POST", paths: "/{index}/_explain/{id}", needs: access.Read, handle: (*Server).explainDocument,
		params: explainQueryParams, body: optionalBody,
	},
	{
		methods: "GET POST", paths: "/_validate/query /{index}/_validate/query", needs: access.Read,
		handle: (*Server).validateQuery, params: validateParams, body: optionalBody,
	},
	{
		methods: "GET POST", paths: "/_rank_eval /{index}/_rank_eval", needs: access.Read, handle: (*Server).evaluateRanking,
		params: rankEvalParams, body: requiredBody, endsWithClient: true,
	},

	// sql.go
	{
		methods: "GET POST", paths: "/_sql", needs: access.Read, handle: (*Server).sqlQuery,
		params: texts("delimiter"), body: requiredBody, laidOut: true, endsWithClient: true, task: "indices:data/read/sql",
	},
	{methods: "POST", paths: "/_sql/close", needs: access.AnyUser, handle: (*Server).sqlClose, body: requiredBody},
	{methods: "GET POST", paths: "/_sql/translate", needs: access.Read, handle: (*Server).sqlTranslate, body: requiredBody},

	// esql.go
	{
		methods: "POST", paths: "/_query", needs: access.Read, handle: (*Server).esqlQuery,
		params: esqlParams, body: requiredBody, laidOut: true, endsWithClient: true, task: "indices:data/read/esql",
	},

	// esql_async.go
	{
		methods: "POST", paths: "/_query/async", needs: access.Read, handle: (*Server).submitAsyncQuery,
		params: esqlParams, body: requiredBody, laidOut: true,
	},
	{
		methods: "GET", paths: "/_query/async/{id}", needs: access.Read, handle: (*Server).getAsyncQuery,
		params: getAsyncQueryParams, laidOut: true, endsWithClient: true,
	},
	{
		methods: "POST", paths: "/_query/async/{id}/stop", needs: access.Read, handle: (*Server).stopAsyncQuery,
		params: answerParams, laidOut: true, endsWithClient: true,
	},
	{methods: "DELETE", paths: "/_query/async/{id}", needs: access.AnyUser, handle: (*Server).deleteAsyncQuery},

	// async.go
	{
		methods: "POST", paths: "/_async_search /{index}/_async_search", needs: access.Read, handle: (*Server).submitAsyncSearch,
		params: submitAsyncParams, body: optionalBody,
	},
	{
		methods: "GET", paths: "/_async_search/{id}", needs: access.Read, handle: (*Server).getAsyncSearch,
		params: getAsyncParams, endsWithClient: true,
	},
	{
		methods: "GET", paths: "/_async_search/status/{id}", needs: access.Read, handle: (*Server).asyncSearchStatus,
		params: asyncStatusParams,
	},
	{methods: "DELETE", paths: "/_async_search/{id}", needs: access.AnyUser, handle: (*Server).deleteAsyncSearch},

	// snapshots.go
	{
		methods: "PUT POST", paths: "/_snapshot/{repository}", needs: access.Manage, handle: (*Server).putRepository,
		params: putRepositoryParams, body: requiredBody,
	},
	{
		methods: "GET", paths: "/_snapshot /_snapshot/{repository}", needs: access.ReadSnapshots, handle: (*Server).getRepositories,
		params: stateParams,
	},
	{methods: "DELETE", paths: "/_snapshot/{repository}", needs: access.Manage, handle: (*Server).deleteRepositories, params: changeParams},
	{
		methods: "POST", paths: "/_snapshot/{repository}/_verify", needs: access.Manage, handle: (*Server).verifyRepository,
		params: changeParams,
	},
	{
		methods: "POST", paths: "/_snapshot/{repository}/_cleanup", needs: access.Manage, handle: (*Server).cleanUpRepository,
		params: changeParams,
	},
	{
		methods: "PUT POST", paths: "/_snapshot/{repository}/{snapshot}", needs: access.CreateSnapshots,
		handle: (*Server).createSnapshot, params: snapshotParams, body: optionalBody, endsWithClient: true,
	},
	{
		methods: "GET", paths: "/_snapshot/{repository}/{snapshot}", needs: access.ReadSnapshots, handle: (*Server).getSnapshots,
		params: getSnapshotsParams,
	},
	{
		methods: "DELETE", paths: "/_snapshot/{repository}/{snapshot}", needs: access.Manage, handle: (*Server).deleteSnapshots,
		params: snapshotParams,
	},
	{
		methods: "GET", paths: "/_snapshot/_status /_snapshot/{repository}/_status /_snapshot/{repository}/{snapshot}/_status",
		needs: access.ReadSnapshots, handle: (*Server).snapshotStatus, params: snapshotStatusParams,
	},
	{
		methods: "PUT", paths: "/_snapshot/{repository}/{snapshot}/_clone/{target_snapshot}", needs: access.Manage,
		handle: (*Server).cloneSnapshot, params: durations("master_timeout"), body: requiredBody,
	},
	{
		methods: "POST", paths: "/_snapshot/{repository}/{snapshot}/_restore", needs: access.Manage,
		handle: (*Server).restoreSnapshot, params: snapshotParams, body: optionalBody, endsWithClient: true,
	},
	{
		methods: "PUT", paths: "/_slm/policy/{policy_id}", needs: access.ManageSnapshotPolicies,
		handle: (*Server).putSnapshotPolicy, params: changeParams, body: requiredBody,
	},
	{
		methods: "GET", paths: "/_slm/policy /_slm/policy/{policy_id}", needs: access.ReadSnapshotPolicies,
		handle: (*Server).getSnapshotPolicies, params: changeParams,
	},
	{
		methods: "DELETE", paths: "/_slm/policy/{policy_id}", needs: access.ManageSnapshotPolicies,
		handle: (*Server).deleteSnapshotPolicy, params: changeParams,
	},
	{
		methods: "PUT POST", paths: "/_slm/policy/{policy_id}/_execute", needs: access.ManageSnapshotPolicies,
		handle: (*Server).executeSnapshotPolicy, params: changeParams,
	},
	{
		methods: "POST", paths: "/_slm/_execute_retention", needs: access.ManageSnapshotPolicies,
		handle: (*Server).executeSnapshotRetention, params: changeParams,
	},
	{
		methods: "POST", paths: "/_slm/start", needs: access.ManageSnapshotPolicies,
		handle: stopSnapshotPolicies(false), params: changeParams,
	},
	{
		methods: "POST", paths: "/_slm/stop", needs: access.ManageSnapshotPolicies,
		handle: stopSnapshotPolicies(true), params: changeParams,
	},
	{
		methods: "GET", paths: "/_slm/status", needs: access.ReadSnapshotPolicies,
		handle: (*Server).snapshotPolicyStatus, params: changeParams,
	},
	{
		methods: "GET", paths: "/_slm/stats", needs: access.ReadSnapshotPolicies,
		handle: (*Server).snapshotPolicyStats, params: changeParams,
	},
	{
		methods: "GET", paths: "/_cat/repositories", needs: access.ReadSnapshots, handle: (*Server).catRepositories,
		params: catParams, tabular: true,
	},
	{
		methods: "GET", paths: "/_cat/snapshots /_cat/snapshots/{repository}", needs: access.ReadSnapshots,
		handle: (*Server).catSnapshots, params: catSnapshotsParams, tabular: true,
	},

	// security.go
	{methods: "GET", paths: "/_security/_authenticate", needs: access.AnyUser, handle: secured((*Server).whoAmI)},
	{methods: "GET", paths: "/_security/user/_privileges", needs: access.AnyUser, handle: secured((*Server).ownPrivileges)},
	{
		methods: "GET POST", paths: "/_security/user/_has_privileges /_security/user/{name}/_has_privileges",
		needs: access.AnyUser, handle: secured((*Server).hasPrivileges), body: requiredBody,
	},
	{
		methods: "PUT POST", paths: "/_security/user/{name}", needs: access.ManageSecurity, handle: secured((*Server).putUser),
		params: securityParams, body: requiredBody,
	},
	{
		methods: "GET", paths: "/_security/user /_security/user/{name}", needs: access.ReadSecurity, handle: secured((*Server).getUsers),
		params: flags("with_profile_uid"),
	},
	{
		methods: "DELETE", paths: "/_security/user/{name}", needs: access.ManageSecurity, handle: secured((*Server).deleteUser),
		params: securityParams,
	},
	{
		methods: "PUT POST", paths: "/_security/user/_password /_security/user/{name}/_password", needs: access.AnyUser,
		handle: secured((*Server).changePassword), params: securityParams, body: requiredBody,
	},
	{
		methods: "PUT POST", paths: "/_security/user/{name}/_enable", needs: access.ManageSecurity,
		handle: secured(enableUser(true)), params: securityParams,
	},
	{
		methods: "PUT POST", paths: "/_security/user/{name}/_disable", needs: access.ManageSecurity,
		handle: secured(enableUser(false)), params: securityParams,
	},
	{
		methods: "PUT POST", paths: "/_security/role/{name}", needs: access.ManageSecurity, handle: secured((*Server).putRole),
		params: securityParams, body: requiredBody,
	},
	{methods: "GET", paths: "/_security/role /_security/role/{name}", needs: access.ReadSecurity, handle: secured((*Server).getRoles)},
	{
		methods: "DELETE", paths: "/_security/role/{name}", needs: access.ManageSecurity, handle: secured((*Server).deleteRole),
		params: securityParams,
	},
	{
		methods: "POST", paths: "/_security/role", needs: access.ManageSecurity, handle: secured((*Server).putRoles),
		params: securityParams, body: requiredBody,
	},
	{
		methods: "DELETE", paths: "/_security/role", needs: access.ManageSecurity, handle: secured((*Server).deleteRoles),
		params: securityParams, body: requiredBody,
	},
	{
		methods: "GET POST", paths: "/_security/_query/user", needs: access.ReadSecurity, handle: secured((*Server).queryUsers),
		params: flags("with_profile_uid"), body: optionalBody,
	},
	{
		methods: "GET POST", paths: "/_security/_query/role", needs: access.ReadSecurity, handle: secured((*Server).queryRoles),
		body: optionalBody,
	},
	{
		methods: "POST", paths: "/_security/realm/{name}/_clear_cache /_security/role/{name}/_clear_cache " +
			"/_security/privilege/{application}/_clear_cache /_security/api_key/{id}/_clear_cache " +
			"/_security/service/{namespace}/{service}/credential/token/{name}/_clear_cache", needs: access.ManageSecurity,
		handle: secured((*Server).clearSecurityCache), params: texts("usernames"),
	},

	// security_keys.go
	{
		methods: "PUT POST", paths: "/_security/api_key", needs: access.OwnKeys, handle: secured((*Server).createKey),
		params: securityParams, body: requiredBody,
	},
	{methods: "PUT", paths: "/_security/api_key/{id}", needs: access.OwnKeys, handle: secured((*Server).updateKey), body: optionalBody},
	{methods: "GET", paths: "/_security/api_key", needs: access.AnyUser, handle: secured((*Server).getKeys), params: getKeysParams},
	{methods: "DELETE", paths: "/_security/api_key", needs: access.OwnKeys, handle: secured((*Server).invalidateKeys), body: requiredBody},
	{
		methods: "PUT POST", paths: "/_security/api_key/grant", needs: access.GrantKeys, handle: secured((*Server).grantKey),
		params: securityParams, body: requiredBody,
	},
	{
		methods: "POST", paths: "/_security/api_key/_bulk_update", needs: access.OwnKeys, handle: secured((*Server).updateKeys),
		body: requiredBody,
	},
	{
		methods: "GET POST", paths: "/_security/_query/api_key", needs: access.AnyUser, handle: secured((*Server).queryKeys),
		params: queryKeysParams, body: optionalBody,
	},

	// security_applications.go
	{methods: "GET", paths: "/_security/privilege/_builtin", needs: access.ListPrivileges, handle: secured((*Server).builtInPrivileges)},
	{
		methods: "PUT POST", paths: "/_security/privilege", needs: access.ManageApplications, handle: secured((*Server).putPrivileges),
		params: securityParams, body: requiredBody,
	},
	{
		methods: "GET", paths: "/_security/privilege /_security/privilege/{application} /_security/privilege/{application}/{name}",
		needs: access.ReadApplications, handle: secured((*Server).getPrivileges),
	},
	{
		methods: "DELETE", paths: "/_security/privilege/{application}/{name}", needs: access.ManageApplications,
		handle: secured((*Server).deletePrivileges), params: securityParams,
	},

	// security_accounts.go
	{
		methods: "GET", paths: "/_security/service /_security/service/{namespace} /_security/service/{namespace}/{service}",
		needs: access.ReadServiceAccounts, handle: secured((*Server).getServiceAccounts),
	},
	{
		methods: "GET", paths: "/_security/service/{namespace}/{service}/credential", needs: access.ReadServiceAccounts,
		handle: secured((*Server).getServiceTokens),
	},
	{
		methods: "PUT POST", paths: "/_security/service/{namespace}/{service}/credential/token " +
			"/_security/service/{namespace}/{service}/credential/token/{name}", needs: access.ManageServiceAccounts,
		handle: secured((*Server).createServiceToken), params: securityParams,
	},
	{
		methods: "DELETE", paths: "/_security/service/{namespace}/{service}/credential/token/{name}",
		needs: access.ManageServiceAccounts, handle: secured((*Server).deleteServiceToken), params: securityParams,
	},

	// security_profiles.go
	{
		methods: "POST", paths: "/_security/profile/_activate", needs: access.ActivateProfiles,
		handle: secured((*Server).activateProfile), body: requiredBody,
	},
	{
		methods: "GET", paths: "/_security/profile/{uid}", needs: access.ReadProfiles, handle: secured((*Server).getProfiles),
		params: texts("data"),
	},
	{
		methods: "GET POST", paths: "/_security/profile/_suggest", needs: access.SuggestProfiles,
		handle: secured((*Server).suggestProfiles), params: texts("data"), body: optionalBody,
	},
	{
		methods: "GET POST", paths: "/_security/profile/_has_privileges", needs: access.CheckProfiles,
		handle: secured((*Server).profilesHavePrivileges), body: requiredBody,
	},
	{
		methods: "PUT POST", paths: "/_security/profile/{uid}/_data", needs: access.WriteProfiles,
		handle: secured((*Server).updateProfile), params: updateProfileParams, body: requiredBody,
	},
	{
		methods: "PUT POST", paths: "/_security/profile/{uid}/_enable", needs: access.ManageProfiles,
		handle: secured(enableProfile(true)), params: securityParams,
	},
	{
		methods: "PUT POST", paths: "/_security/profile/{uid}/_disable", needs: access.ManageProfiles,
		handle: secured(enableProfile(false)), params: securityParams,
	},

	// cat.go
	{methods: "GET", paths: "/_cat", needs: access.AnyUser, handle: (*Server).catHelp, params: catParams, tabular: true},
	{
		methods: "GET", paths: "/_cat/count /_cat/count/{index}", needs: access.Read, handle: (*Server).catCount,
		params: catParams, tabular: true,
	},
	{
		methods: "GET", paths: "/_cat/health", needs: access.Monitor | access.EveryIndex, handle: (*Server).catHealth,
		params: catHealthParams, tabular: true,
	},
	{methods: "GET", paths: "/_cat/master", needs: access.Monitor, handle: (*Server).catMaster, params: catParams, tabular: true},

	// cat_nodes.go and cat_node_parts.go
	{methods: "GET", paths: "/_cat/nodes", needs: access.Monitor, handle: (*Server).catNodes, params: catNodesParams, tabular: true},
	{
		methods: "GET", paths: "/_cat/nodeattrs", needs: access.Monitor, handle: (*Server).catNodeAttributes,
		params: catParams, tabular: true,
	},
	{
		methods: "GET", paths: "/_cat/thread_pool /_cat/thread_pool/{thread_pool_patterns}", needs: access.Monitor,
		handle: (*Server).catThreadPool, params: catParams, tabular: true,
	},
	{
		methods: "GET", paths: "/_cat/fielddata /_cat/fielddata/{fields}", needs: access.Monitor, handle: (*Server).catFielddata,
		params: catFielddataParams, tabular: true,
	},
	{methods: "GET", paths: "/_cat/plugins", needs: access.Monitor, handle: (*Server).catPlugins, params: catPluginsParams, tabular: true},

	// cat_tasks.go
	{
		methods: "GET", paths: "/_cat/tasks", needs: access.AnyUser, handle: (*Server).catTasks, params: catTasksParams,
		tabular: true, task: tasks.ListAction,
	},
	{
		methods: "GET", paths: "/_cat/pending_tasks", needs: access.Monitor, handle: (*Server).catPendingTasks,
		params: catParams, tabular: true,
	},

	// cat_templates.go
	{
		methods: "GET", paths: "/_cat/templates /_cat/templates/{name}", needs: access.ReadTemplates,
		handle: (*Server).catTemplates, params: catParams, tabular: true,
	},
	{
		methods: "GET", paths: "/_cat/component_templates /_cat/component_templates/{name}", needs: access.ReadTemplates,
		handle: (*Server).catComponentTemplates, params: catParams, tabular: true,
	},

	// cat_segments.go
	{
		methods: "GET", paths: "/_cat/segments /_cat/segments/{index}", needs: access.Monitor | access.MonitorIndex,
		handle: (*Server).catSegments, params: catSegmentsParams, tabular: true,
	},

	// cat_placement.go
	{
		methods: "GET", paths: "/_cat/allocation /_cat/allocation/{node_id}", needs: access.Monitor,
		handle: (*Server).catAllocation, params: catParams, tabular: true,
	},
	{
		methods: "GET", paths: "/_cat/recovery /_cat/recovery/{index}", needs: access.Monitor | access.MonitorIndex,
		handle: (*Server).catRecovery, params: catRecoveryParams, tabular: true,
	},

	// cat_indices.go
	{
		methods: "GET", paths: "/_cat/indices /_cat/indices/{index}", needs: access.Monitor | access.MonitorIndex,
		handle: (*Server).catIndices, params: catIndicesParams, tabular: true,
	},
	{
		methods: "GET", paths: "/_cat/shards /_cat/shards/{index}", needs: access.Monitor | access.MonitorIndex,
		handle: (*Server).catShards, params: catParams, tabular: true,
	},
}
