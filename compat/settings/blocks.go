package settings

// Settings that bar kinds of requests from an index.
var (
	BlockRead = Define(Index, "index.blocks.read", "false", Bool, Dynamic,
		"Refuse gets and searches.")
	BlockWrite = Define(Index, "index.blocks.write", "false", Bool, Dynamic,
		"Refuse writes of documents.")
	BlockReadOnly = Define(Index, "index.blocks.read_only", "false", Bool, Dynamic,
		"Refuse writes of documents, and any change to the index or its deletion.")
	BlockMetadata = Define(Index, "index.blocks.metadata", "false", Bool, Dynamic,
		"Refuse to show or change the index's mapping, settings and aliases, or to delete it.")
)

// Settings that bar changes from the whole cluster.
var (
	ClusterReadOnly = Define(Cluster, "cluster.blocks.read_only", "false", Bool, Dynamic,
		"Refuse writes of documents, and every change but lifting this block.")
	ClusterReadOnlyAllowDelete = Define(Cluster, "cluster.blocks.read_only_allow_delete", "false", Bool, Dynamic,
		"Like cluster.blocks.read_only, but indices can be deleted.")
	CloseEnabled = Define(Cluster, "cluster.indices.close.enable", "true", Bool, Dynamic,
		"Whether indices can be closed.")
)
