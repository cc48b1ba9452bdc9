package settings

import "time"

// Settings of an index that govern its shards and their storage.
var (
	NumberOfShards = Define(Index, "index.number_of_shards", "1", Between(1, 1024), Final,
		"How many primary shards the index has.")
	NumberOfRoutingShards = Define(Index, "index.number_of_routing_shards", "", AtLeast(1), Final,
		"The size of the routing hash space, a multiple of the shard count.")
	NumberOfReplicas = Define(Index, "index.number_of_replicas", "1", Between(0, 1024), Dynamic,
		"How many further copies each shard has.")
	DefaultPipeline = Define(Index, "index.default_pipeline", "_none", String, Dynamic,
		"The ingest pipeline of writes that name none.")
	FinalPipeline = Define(Index, "index.final_pipeline", "_none", String, Dynamic,
		"The ingest pipeline that runs after any other.")
	Priority = Define(Index, "index.priority", "1", AtLeast(0), Dynamic,
		"Indices with a higher priority have their copies allocated first.")
	Hidden = Define(Index, "index.hidden", "false", Bool, Dynamic,
		"Whether wildcards pass over the index.")
	WaitForActiveShards = Define(Index, "index.write.wait_for_active_shards", "1", ActiveShards, Dynamic,
		"How many copies of a shard must be active before a write starts, or all.")
	RefreshInterval = Define(Index, "index.refresh_interval", "1s", Duration, Dynamic,
		"How soon writes become searchable; -1 for only on request.")
	TranslogDurability = Define(Index, "index.translog.durability", "request", OneOf("request", "async"), Dynamic,
		"With request, a write is synced before it is acknowledged. With async, every sync_interval.")
	TranslogSyncInterval = Define(Index, "index.translog.sync_interval", "5s", DurationAtLeast(100*time.Millisecond), Dynamic,
		"How often the translog is synced under async durability.")
	FlushThresholdSize = Define(Index, "index.translog.flush_threshold_size", "512mb", Bytes, Dynamic,
		"The translog size at which a shard flushes.")
	GCDeletes = Define(Index, "index.gc_deletes", "60s", Duration, Dynamic,
		"How long the version of a deleted document is remembered.")
	Codec = Define(Index, "index.codec", "default", OneOf("default", "best_compression"), Static,
		"How _source is compressed: default is LZ4, best_compression is Zstandard.")
)
