package server

import (
	"github.com/taut-search/taut/cluster/coordinate/tasks"
	"github.com/taut-search/taut/dsl/template"
)

// routes is the whole API. Each family's handlers and parameters are in the file
// of its name.
var routes = []route{
	// cluster.go
	{methods: "GET HEAD", paths: "/", handle: (*Server).info},
	{methods: "GET", paths: "/_cluster/health /_cluster/health/{index}", handle: (*Server).health, params: healthParams, endsWithClient: true},
	{methods: "GET", paths: "/_cluster/settings", handle: (*Server).getClusterSettings, params: getClusterSettingsParams},
	{methods: "PUT", paths: "/_cluster/settings", handle: (*Server).putClusterSettings, params: putClusterSettingsParams, body: requiredBody},

	// cluster_views.go
	{methods: "GET", paths: "/_cluster/state /_cluster/state/{metric} /_cluster/state/{metric}/{index}", handle: (*Server).clusterState, params: clusterStateParams, endsWithClient: true},
	{methods: "GET", paths: "/_cluster/stats /_cluster/stats/nodes/{node_id}", handle: (*Server).clusterStats, params: clusterStatsParams},
	{methods: "GET", paths: "/_cluster/pending_tasks", handle: (*Server).pendingTasks, params: stateParams},
	{methods: "GET", paths: "/_health_report /_health_report/{feature}", handle: (*Server).healthReport, params: healthReportParams},
	{methods: "GET", paths: "/_remote/info", handle: (*Server).remoteInfo},

	// license.go
	{methods: "GET", paths: "/_license", handle: (*Server).getLicense, params: licenseParams},
	{methods: "GET", paths: "/_xpack", handle: (*Server).xpackInfo, params: xpackParams},

	// nodes.go
	{methods: "GET", paths: "/_nodes /_nodes/{node_id} /_nodes/{node_id}/{metric}", handle: (*Server).nodesInfo, params: nodesParams},
	{methods: "GET", paths: "/_nodes/stats /_nodes/stats/{metric} /_nodes/stats/{metric}/{index_metric}", handle: (*Server).nodesStats, params: nodesStatsParams},
	{methods: "GET", paths: "/_nodes/{node_id}/stats /_nodes/{node_id}/stats/{metric} /_nodes/{node_id}/stats/{metric}/{index_metric}", handle: (*Server).nodesStats, params: nodesStatsParams},
	{methods: "GET", paths: "/_nodes/usage /_nodes/usage/{metric} /_nodes/{node_id}/usage /_nodes/{node_id}/usage/{metric}", handle: (*Server).nodesUsage, params: durations("timeout")},
	{methods: "GET", paths: "/_nodes/hot_threads /_nodes/{node_id}/hot_threads", handle: (*Server).hotThreads, params: hotThreadsParams, endsWithClient: true},

	// placement.go
	{methods: "POST", paths: "/_cluster/reroute", handle: (*Server).reroute, params: rerouteParams, body: optionalBody},
	{methods: "GET POST", paths: "/_cluster/allocation/explain", handle: (*Server).explainAllocation, params: explainParams, body: optionalBody},
	{methods: "GET", paths: "/_recovery /{index}/_recovery", handle: (*Server).recovery, params: recoveryParams},
	{methods: "GET POST", paths: "/_search_shards /{index}/_search_shards", handle: (*Server).searchShards, params: searchShardsParams},

	// indices.go
	{methods: "PUT", paths: "/{index}", handle: (*Server).createIndex, params: createIndexParams, body: optionalBody},
	{methods: "GET", paths: "/{index}", handle: (*Server).getIndex, params: getIndexParams},
	{methods: "HEAD", paths: "/{index}", handle: (*Server).indexExists, params: getSettingsParams},
	{methods: "GET", paths: "/_resolve/index/{index}", handle: (*Server).resolveIndex, params: selectorParams},
	{methods: "DELETE", paths: "/{index}", handle: (*Server).deleteIndex, params: deleteIndexParams},
	{methods: "GET", paths: "/_mapping /_mappings /{index}/_mapping /{index}/_mappings", handle: (*Server).getMapping, params: getMappingParams},
	{methods: "PUT POST", paths: "/{index}/_mapping /{index}/_mappings", handle: (*Server).putMapping, params: putMappingParams, body: requiredBody},
	{methods: "GET", paths: "/_settings /_settings/{name} /{index}/_settings /{index}/_settings/{name}", handle: (*Server).getSettings, params: getSettingsParams},
	{methods: "PUT", paths: "/_settings /{index}/_settings", handle: (*Server).putSettings, params: putSettingsParams, body: requiredBody},
	{methods: "GET POST", paths: "/_refresh /{index}/_refresh", handle: (*Server).refresh, params: selectorParams},
	{methods: "GET POST", paths: "/_flush /{index}/_flush", handle: (*Server).flush, params: flushParams},
	{methods: "POST", paths: "/_cache/clear /{index}/_cache/clear", handle: (*Server).clearCache, params: clearCacheParams},
	{methods: "POST", paths: "/_forcemerge /{index}/_forcemerge", handle: (*Server).forceMerge, params: forceMergeParams},

	// stats.go
	{methods: "GET", paths: "/_stats /_stats/{metric} /{index}/_stats /{index}/_stats/{metric}", handle: (*Server).indicesStats, params: statsParams},
	{methods: "GET", paths: "/_segments /{index}/_segments", handle: (*Server).indicesSegments, params: segmentsParams},
	{methods: "GET", paths: "/_shard_stores /{index}/_shard_stores", handle: (*Server).shardStores, params: storesParams},

	// templates.go
	{methods: "PUT POST", paths: "/_index_template/{name}", handle: putTemplate(template.Index), params: putTemplateParams, body: requiredBody},
	{methods: "GET HEAD", paths: "/_index_template /_index_template/{name}", handle: getTemplates(template.Index), params: getTemplateParams},
	{methods: "DELETE", paths: "/_index_template/{name}", handle: deleteTemplates(template.Index), params: changeParams},
	{methods: "PUT POST", paths: "/_component_template/{name}", handle: putTemplate(template.Component), params: putTemplateParams, body: requiredBody},
	{methods: "GET HEAD", paths: "/_component_template /_component_template/{name}", handle: getTemplates(template.Component), params: getTemplateParams},
	{methods: "DELETE", paths: "/_component_template/{name}", handle: deleteTemplates(template.Component), params: changeParams},
	{methods: "PUT POST", paths: "/_template/{name}", handle: putTemplate(template.Legacy), params: putLegacyParams, body: requiredBody},
	{methods: "GET HEAD", paths: "/_template /_template/{name}", handle: getTemplates(template.Legacy), params: getTemplateParams},
	{methods: "DELETE", paths: "/_template/{name}", handle: deleteTemplates(template.Legacy), params: changeParams},
	{
		methods: "POST", paths: "/_index_template/_simulate /_index_template/_simulate/{name} /_index_template/_simulate_index/{index}",
		handle: (*Server).simulateTemplate, params: simulateTemplateParams, body: optionalBody,
	},

	// streams.go
	{methods: "PUT", paths: "/_data_stream/{index}", handle: (*Server).createStream, params: changeParams},
	{methods: "GET", paths: "/_data_stream /_data_stream/{index}", handle: (*Server).getStreams, params: getStreamParams},
	{methods: "DELETE", paths: "/_data_stream/{index}", handle: (*Server).deleteStreams, params: changeStreamParams},
	{methods: "GET", paths: "/_data_stream/_stats /_data_stream/{index}/_stats", handle: (*Server).streamStats, params: expandParam},
	{methods: "POST", paths: "/_data_stream/_migrate/{name}", handle: (*Server).migrateToStream, params: changeParams},
	{methods: "POST", paths: "/_data_stream/_modify", handle: (*Server).modifyStreams, params: changeParams, body: requiredBody},
	{methods: "PUT", paths: "/_data_stream/{index}/_lifecycle", handle: (*Server).putRetention, params: changeStreamParams, body: optionalBody},
	{methods: "GET", paths: "/_data_stream/{index}/_lifecycle", handle: (*Server).getRetention, params: getRetentionParams},
	{methods: "DELETE", paths: "/_data_stream/{index}/_lifecycle", handle: (*Server).deleteRetention, params: changeStreamParams},
	{methods: "POST", paths: "/{index}/_rollover /{index}/_rollover/{new_index}", handle: (*Server).rollover, params: rolloverParams, body: optionalBody},

	// lifecycle.go
	{methods: "PUT", paths: "/_ilm/policy/{name}", handle: (*Server).putPolicy, params: changeParams, body: requiredBody},
	{methods: "GET", paths: "/_ilm/policy /_ilm/policy/{name}", handle: (*Server).getPolicies, params: changeParams},
	{methods: "DELETE", paths: "/_ilm/policy/{name}", handle: (*Server).deletePolicy, params: changeParams},
	{methods: "POST", paths: "/_ilm/start", handle: stopPolicies(false), params: changeParams},
	{methods: "POST", paths: "/_ilm/stop", handle: stopPolicies(true), params: changeParams},
	{methods: "GET", paths: "/_ilm/status", handle: (*Server).policyStatus, params: changeParams},
	{methods: "GET", paths: "/{index}/_ilm/explain", handle: (*Server).explainPolicy, params: explainPolicyParams},
	{methods: "POST", paths: "/{index}/_ilm/retry", handle: (*Server).retryPolicy, params: deleteIndexParams},
	{methods: "POST", paths: "/{index}/_ilm/remove", handle: (*Server).removePolicy, params: deleteIndexParams},
	{methods: "GET", paths: "/{index}/_lifecycle/explain", handle: (*Server).explainRetention, params: getRetentionParams},

	// resize.go
	{methods: "POST", paths: "/{index}/_close", handle: (*Server).closeIndex, params: closeParams},
	{methods: "POST", paths: "/{index}/_open", handle: (*Server).openIndex, params: closeParams},
	{methods: "PUT", paths: "/{index}/_block/{block}", handle: (*Server).addBlock, params: deleteIndexParams},
	{methods: "PUT POST", paths: "/{index}/_clone/{target}", handle: resize("clone"), params: createIndexParams, body: optionalBody},
	{methods: "PUT POST", paths: "/{index}/_shrink/{target}", handle: resize("shrink"), params: createIndexParams, body: optionalBody},
	{methods: "PUT POST", paths: "/{index}/_split/{target}", handle: resize("split"), params: createIndexParams, body: optionalBody},

	// analysis.go
	{methods: "GET", paths: "/_mapping/field/{fields} /{index}/_mapping/field/{fields}", handle: (*Server).getFieldMapping, params: fieldMappingParams},
	{methods: "GET POST", paths: "/_analyze /{index}/_analyze", handle: (*Server).analyze, params: texts("index"), body: optionalBody},
	{methods: "GET POST", paths: "/{index}/_reload_search_analyzers", handle: (*Server).reloadAnalyzers, params: reloadParams},

	// fields.go
	{methods: "GET POST", paths: "/_field_caps /{index}/_field_caps", handle: (*Server).fieldCaps, params: fieldCapsParams, body: optionalBody},
	{methods: "GET POST", paths: "/{index}/_terms_enum", handle: (*Server).termsEnum, body: requiredBody},
	{methods: "GET POST", paths: "/{index}/_termvectors /{index}/_termvectors/{id}", handle: (*Server).termVectors, params: vectorsParams, body: optionalBody},
	{methods: "GET POST", paths: "/_mtermvectors /{index}/_mtermvectors", handle: (*Server).multiTermVectors, params: multiVectorsParams, body: optionalBody},

	// synonyms.go
	{methods: "GET", paths: "/_synonyms /_synonyms/{set_id} /_synonyms/{set_id}/{rule_id}", handle: (*Server).getSynonyms, params: pageParams},
	{methods: "PUT", paths: "/_synonyms/{set_id}", handle: (*Server).putSynonymSet, params: editSynonymsParams, body: requiredBody},
	{methods: "DELETE", paths: "/_synonyms/{set_id}", handle: (*Server).deleteSynonymSet},
	{methods: "PUT", paths: "/_synonyms/{set_id}/{rule_id}", handle: (*Server).putSynonymRule, params: editSynonymsParams, body: requiredBody},
	{methods: "DELETE", paths: "/_synonyms/{set_id}/{rule_id}", handle: (*Server).deleteSynonymRule, params: editSynonymsParams},

	// aliases.go
	{methods: "POST", paths: "/_aliases", handle: (*Server).updateAliases, params: changeParams, body: requiredBody},
	{methods: "PUT POST", paths: "/{index}/_alias/{name} /{index}/_aliases/{name}", handle: (*Server).putAlias, params: changeParams, body: optionalBody},
	{methods: "PUT", paths: "/{index}/_alias /_alias/{name}", handle: (*Server).putAlias, params: changeParams, body: requiredBody},
	{methods: "DELETE", paths: "/{index}/_alias/{name} /{index}/_aliases/{name}", handle: (*Server).deleteAlias, params: changeParams},
	{methods: "GET HEAD", paths: "/_alias /_aliases /_alias/{name} /{index}/_alias /{index}/_alias/{name}", handle: (*Server).getAliases, params: getMappingParams},
	{methods: "GET", paths: "/_cat/aliases /_cat/aliases/{name}", handle: (*Server).catAliases, params: catAliasesParams, tabular: true},

	// search_templates.go
	{methods: "GET POST", paths: "/_search/template /{index}/_search/template", handle: (*Server).searchTemplate, params: searchTemplateParams, body: requiredBody, endsWithClient: true, task: "indices:data/read/search/template"},
	{methods: "GET POST", paths: "/_msearch/template /{index}/_msearch/template", handle: (*Server).multiSearchTemplate, params: multiSearchParams, body: requiredBody, endsWithClient: true, task: "indices:data/read/msearch/template"},
	{methods: "GET POST", paths: "/_render/template /_render/template/{id}", handle: (*Server).renderTemplate, body: optionalBody},

	// ingest.go
	{methods: "PUT", paths: "/_ingest/pipeline/{id}", handle: (*Server).putPipeline, params: putPipelineParams, body: requiredBody},
	{methods: "GET", paths: "/_ingest/pipeline /_ingest/pipeline/{id}", handle: (*Server).getPipelines, params: getPipelineParams},
	{methods: "DELETE", paths: "/_ingest/pipeline/{id}", handle: (*Server).deletePipelines, params: changeScriptParams},
	{methods: "GET POST", paths: "/_ingest/pipeline/_simulate /_ingest/pipeline/{id}/_simulate", handle: (*Server).simulatePipeline, params: flags("verbose"), body: requiredBody},
	{methods: "GET", paths: "/_ingest/processor/grok", handle: (*Server).grokPatterns, params: grokParams},

	// reindex.go
	{methods: "POST", paths: "/_reindex", handle: (*Server).reindex, params: reindexParams, body: requiredBody},
	{methods: "POST", paths: "/{index}/_update_by_query", handle: (*Server).updateByQuery, params: updateByQueryParams, body: optionalBody},
	{methods: "POST", paths: "/{index}/_delete_by_query", handle: (*Server).deleteByQuery, params: deleteByQueryParams, body: optionalBody},

	// tasks.go
	{methods: "GET", paths: "/_tasks", handle: (*Server).listTasks, params: listTaskParams, task: tasks.ListAction},
	{methods: "GET", paths: "/_tasks/{task_id}", handle: (*Server).getTask, params: taskParams, endsWithClient: true},
	{methods: "POST", paths: "/_tasks/_cancel /_tasks/{task_id}/_cancel", handle: (*Server).cancelTasks, params: selectedTasks},
	{methods: "POST", paths: "/_reindex/{task_id}/_rethrottle /_update_by_query/{task_id}/_rethrottle /_delete_by_query/{task_id}/_rethrottle", handle: (*Server).rethrottle, params: throttleParam},

	// scripts.go
	{methods: "PUT POST", paths: "/_scripts/{id} /_scripts/{id}/{context}", handle: (*Server).putScript, params: putScriptParams, body: requiredBody},
	{methods: "GET", paths: "/_scripts/{id}", handle: (*Server).getScript, params: durations("master_timeout")},
	{methods: "DELETE", paths: "/_scripts/{id}", handle: (*Server).deleteScript, params: changeScriptParams},
	{methods: "GET POST", paths: "/_scripts/painless/_execute", handle: (*Server).executeScript, body: requiredBody},
	{methods: "GET", paths: "/_script_language", handle: (*Server).scriptLanguages},
	{methods: "GET", paths: "/_script_context", handle: (*Server).scriptContexts},

	// writes.go
	{methods: "PUT POST", paths: "/{index}/_doc/{id}", handle: (*Server).indexDocument, params: indexParams, body: requiredBody},
	{methods: "POST", paths: "/{index}/_doc", handle: (*Server).indexDocument, params: indexParams, body: requiredBody},
	{methods: "PUT POST", paths: "/{index}/_create/{id}", handle: (*Server).createDocument, params: createParams, body: requiredBody},
	{methods: "POST", paths: "/{index}/_update/{id}", handle: (*Server).updateDocument, params: updateParams, body: requiredBody},
	{methods: "DELETE", paths: "/{index}/_doc/{id}", handle: (*Server).deleteDocument, params: deleteParams},
	{methods: "PUT POST", paths: "/_bulk /{index}/_bulk", handle: (*Server).bulk, params: bulkParams, body: requiredBody},

	// gets.go
	{methods: "GET HEAD", paths: "/{index}/_doc/{id}", handle: (*Server).getDocument, params: getParams},
	{methods: "GET HEAD", paths: "/{index}/_source/{id}", handle: (*Server).getSource, params: getSourceParams},
	{methods: "GET POST", paths: "/_mget /{index}/_mget", handle: (*Server).multiGet, params: multiGetParams, body: requiredBody},

	// search.go
	{methods: "GET POST", paths: "/_search /{index}/_search", handle: (*Server).search, params: searchParams, body: optionalBody, endsWithClient: true, task: "indices:data/read/search"},
	{methods: "GET POST", paths: "/_count /{index}/_count", handle: (*Server).count, params: countParams, body: optionalBody, endsWithClient: true, task: "indices:data/read/search"},
	{methods: "GET POST", paths: "/_msearch /{index}/_msearch", handle: (*Server).multiSearch, params: multiSearchParams, body: requiredBody, endsWithClient: true, task: "indices:data/read/msearch"},
	{methods: "GET POST", paths: "/_search/scroll /_search/scroll/{scroll_id}", handle: (*Server).scroll, params: scrollParams, body: optionalBody, task: "indices:data/read/scroll"},
	{methods: "DELETE", paths: "/_search/scroll /_search/scroll/{scroll_id}", handle: (*Server).clearScroll, params: texts("scroll_id"), body: optionalBody},
	{methods: "POST", paths: "/{index}/_pit", handle: (*Server).openPointInTime, params: pinParams, body: optionalBody},
	{methods: "DELETE", paths: "/_pit", handle: (*Server).closePointInTime, body: requiredBody},
	{methods: "GET POST", paths: "/{index}/_explain/{id}", handle: (*Server).explainDocument, params: explainQueryParams, body: optionalBody},
	{methods: "GET POST", paths: "/_validate/query /{index}/_validate/query", handle: (*Server).validateQuery, params: validateParams, body: optionalBody},
	{methods: "GET POST", paths: "/_rank_eval /{index}/_rank_eval", handle: (*Server).evaluateRanking, params: rankEvalParams, body: requiredBody, endsWithClient: true},

	// async.go
	{methods: "POST", paths: "/_async_search /{index}/_async_search", handle: (*Server).submitAsyncSearch, params: submitAsyncParams, body: optionalBody},
	{methods: "GET", paths: "/_async_search/{id}", handle: (*Server).getAsyncSearch, params: getAsyncParams, endsWithClient: true},
	{methods: "GET", paths: "/_async_search/status/{id}", handle: (*Server).asyncSearchStatus, params: asyncStatusParams},
	{methods: "DELETE", paths: "/_async_search/{id}", handle: (*Server).deleteAsyncSearch},

	// snapshots.go
	{methods: "PUT POST", paths: "/_snapshot/{repository}", handle: (*Server).putRepository, params: putRepositoryParams, body: requiredBody},
	{methods: "GET", paths: "/_snapshot /_snapshot/{repository}", handle: (*Server).getRepositories, params: stateParams},
	{methods: "DELETE", paths: "/_snapshot/{repository}", handle: (*Server).deleteRepositories, params: changeParams},
	{methods: "POST", paths: "/_snapshot/{repository}/_verify", handle: (*Server).verifyRepository, params: changeParams},
	{methods: "POST", paths: "/_snapshot/{repository}/_cleanup", handle: (*Server).cleanUpRepository, params: changeParams},
	{methods: "PUT POST", paths: "/_snapshot/{repository}/{snapshot}", handle: (*Server).createSnapshot, params: snapshotParams, body: optionalBody, endsWithClient: true},
	{methods: "GET", paths: "/_snapshot/{repository}/{snapshot}", handle: (*Server).getSnapshots, params: getSnapshotsParams},
	{methods: "DELETE", paths: "/_snapshot/{repository}/{snapshot}", handle: (*Server).deleteSnapshots, params: snapshotParams},
	{methods: "GET", paths: "/_snapshot/_status /_snapshot/{repository}/_status /_snapshot/{repository}/{snapshot}/_status", handle: (*Server).snapshotStatus, params: snapshotStatusParams},
	{methods: "PUT", paths: "/_snapshot/{repository}/{snapshot}/_clone/{target_snapshot}", handle: (*Server).cloneSnapshot, params: durations("master_timeout"), body: requiredBody},
	{methods: "POST", paths: "/_snapshot/{repository}/{snapshot}/_restore", handle: (*Server).restoreSnapshot, params: snapshotParams, body: optionalBody, endsWithClient: true},
	{methods: "GET", paths: "/_cat/repositories", handle: (*Server).catRepositories, params: catParams, tabular: true},
	{methods: "GET", paths: "/_cat/snapshots /_cat/snapshots/{repository}", handle: (*Server).catSnapshots, params: catSnapshotsParams, tabular: true},

	// cat.go
	{methods: "GET", paths: "/_cat", handle: (*Server).catHelp, params: catParams, tabular: true},
	{methods: "GET", paths: "/_cat/count /_cat/count/{index}", handle: (*Server).catCount, params: catParams, tabular: true},
	{methods: "GET", paths: "/_cat/health", handle: (*Server).catHealth, params: catHealthParams, tabular: true},
	{methods: "GET", paths: "/_cat/master", handle: (*Server).catMaster, params: catParams, tabular: true},

	// cat_nodes.go and cat_node_parts.go
	{methods: "GET", paths: "/_cat/nodes", handle: (*Server).catNodes, params: catNodesParams, tabular: true},
	{methods: "GET", paths: "/_cat/nodeattrs", handle: (*Server).catNodeAttributes, params: catParams, tabular: true},
	{methods: "GET", paths: "/_cat/thread_pool /_cat/thread_pool/{thread_pool_patterns}", handle: (*Server).catThreadPool, params: catParams, tabular: true},
	{methods: "GET", paths: "/_cat/fielddata /_cat/fielddata/{fields}", handle: (*Server).catFielddata, params: catFielddataParams, tabular: true},
	{methods: "GET", paths: "/_cat/plugins", handle: (*Server).catPlugins, params: catPluginsParams, tabular: true},

	// cat_tasks.go
	{methods: "GET", paths: "/_cat/tasks", handle: (*Server).catTasks, params: catTasksParams, tabular: true, task: tasks.ListAction},
	{methods: "GET", paths: "/_cat/pending_tasks", handle: (*Server).catPendingTasks, params: catParams, tabular: true},

	// cat_templates.go
	{methods: "GET", paths: "/_cat/templates /_cat/templates/{name}", handle: (*Server).catTemplates, params: catParams, tabular: true},
	{methods: "GET", paths: "/_cat/component_templates /_cat/component_templates/{name}", handle: (*Server).catComponentTemplates, params: catParams, tabular: true},

	// cat_segments.go
	{methods: "GET", paths: "/_cat/segments /_cat/segments/{index}", handle: (*Server).catSegments, params: catSegmentsParams, tabular: true},

	// cat_placement.go
	{methods: "GET", paths: "/_cat/allocation /_cat/allocation/{node_id}", handle: (*Server).catAllocation, params: catParams, tabular: true},
	{methods: "GET", paths: "/_cat/recovery /_cat/recovery/{index}", handle: (*Server).catRecovery, params: catRecoveryParams, tabular: true},

	// cat_indices.go
	{methods: "GET", paths: "/_cat/indices /_cat/indices/{index}", handle: (*Server).catIndices, params: catIndicesParams, tabular: true},
	{methods: "GET", paths: "/_cat/shards /_cat/shards/{index}", handle: (*Server).catShards, params: catParams, tabular: true},
}
