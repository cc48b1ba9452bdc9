package settings

import "time"

// Settings of one node, given at start-up.
var (
	ClusterName = Define(Node, "cluster.name", "elasticsearch", String, Static,
		"A node joins only a cluster of this name.")
	InitialMasterNodes = Define(Node, "cluster.initial_master_nodes", "", List, Static,
		"Names of the nodes that vote in a new cluster's first election.")
	SeedHosts = Define(Node, "discovery.seed_hosts", "", List, Static,
		"Transport addresses of other nodes. With none, the node is a cluster of one.")
	DiscoveryType = Define(Node, "discovery.type", "multi-node", OneOf("multi-node", "single-node"), Static,
		"With single-node, start-up refuses seed hosts and initial master nodes.")
	NodeName = Define(Node, "node.name", "", String, Static,
		"The node's name; by default the host's.")
	NodeRoles = Define(Node, "node.roles", "master,data,ingest", ListOf("master", "data", "ingest"), Static,
		"What the node does. With no role it only coordinates requests.")
	NodeAttributes = Define(Node, "node.attr.*", "", String, Static,
		"Labels for shard allocation and preference, such as node.attr.zone.")
	PathData = Define(Node, "path.data", "data", String, Static,
		"The folder that holds the node's data.")
	PathConf = Define(Node, "path.conf", "config", String, Static,
		"The folder that holds the files of words and synonyms that analyzers name, cluster.key and certificates.")
	RemoteWhitelist = Define(Node, "reindex.remote.whitelist", "", List, Static,
		"The host:port patterns that a reindex may read from.")
	ReindexAuthorities = Define(Node, "reindex.ssl.certificate_authorities", "", List, Static,
		"PEM files in path.conf with the authorities that a remote reindex trusts; by default the system's.")
	ReindexVerificationMode = Define(Node, "reindex.ssl.verification_mode", "full", OneOf("full", "certificate", "none"), Static,
		"What a remote reindex checks of its source: the certificate and its host name, only the certificate, or nothing.")
	ReindexCertificate = Define(Node, "reindex.ssl.certificate", "", String, Static,
		"A PEM file in path.conf with the certificate that a remote reindex shows to a source that asks for one.")
	ReindexKey = Define(Node, "reindex.ssl.key", "", String, Static,
		"A PEM file in path.conf with the unencrypted key of reindex.ssl.certificate.")
	_ = Define(Node, "script.painless.regex.enabled", "limited", OneOf("limited", "true"), Static,
		"Regular expressions in scripts are always on, and limited in time.")
	PathRepo = Define(Node, "path.repo", "", List, Static,
		"Folders in which snapshot repositories may lie. A relative location starts in the first.")
	NetworkHost = Define(Node, "network.host", "127.0.0.1", String, Static,
		"The address that both ports bind.")
	PublishHost = Define(Node, "network.publish_host", "", String, Static,
		"The address at which others reach this node; by default the bound one.")
	HTTPPort = Define(Node, "http.port", "9200", Between(0, 65535), Static,
		"The port for clients; 0 picks a free one.")
	TransportPort = Define(Node, "transport.port", "9300", Between(0, 65535), Static,
		"The port for other nodes; 0 picks a free one.")
	MaxContentLength = Define(Node, "http.max_content_length", "100mb", Bytes, Static,
		"The largest request body, measured after decompression.")
	MaxConnections = Define(Node, "http.max_connections", "", AtLeast(16), Static,
		"How many clients may be connected; by default one for each 64kb of node.memory_limit, from 4096 up, and at most half of the "+
			"open files allowed.")
	MaxHeaderSize = Define(Node, "http.max_header_size", "16kb", Bytes, Static,
		"The largest request line and headers, together.")
	ClientTimeout = Define(Node, "http.client_timeout", "30s", DurationAtLeast(time.Millisecond), Static,
		"How long a client may take over its headers, and over each 64kb of a request or response.")
	HTTPCompression = Define(Node, "http.compression", "true", Bool, Static,
		"Whether responses are compressed for clients that ask.")
	ReportedVersion = Define(Node, "http.reported_version", "8.19.0", String, Static,
		"The Elasticsearch version that clients are told.")
	MemoryLimit = Define(Node, "node.memory_limit", "", Bytes, Static,
		"The heap size that the node aims to stay under; by default half of the machine's or container's memory.")
	IndexBufferSize = Define(Node, "indices.memory.index_buffer_size", "", Bytes, Static,
		"Memory for documents that await a refresh; by default a tenth of node.memory_limit, between 16mb and 64mb.")
	RequestCacheSize = Define(Node, "indices.requests.cache.size", "", Bytes, Static,
		"Memory for shards' answers to searches; by default a hundredth of node.memory_limit, up to 64mb.")
	QueryCacheSize = Define(Node, "indices.queries.cache.size", "10%", heapShare, Static,
		"Memory for the matches of filters that repeat: a size, or a share of node.memory_limit.").onceUnused()
	SearchQueueSize = Define(Node, "thread_pool.search.queue_size", "1000", AtLeast(0), Static,
		"How many searches may wait for their turn before clients get 429.")
	IndexingPressureLimit = Define(Node, "indexing_pressure.memory.limit", "", Bytes, Static,
		"Request bytes in flight beyond which clients get 429; by default a tenth of node.memory_limit.")
)
