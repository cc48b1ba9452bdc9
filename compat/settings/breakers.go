package settings

import "math"

// Settings of the cluster that limit each node's memory budget.
var (
	TotalBreakerLimit = Define(Cluster, "indices.breaker.total.limit", "80%", heapShare, Dynamic,
		"Memory for all requests, buffers and caches of a node together: a size, or a share of node.memory_limit.")
	RequestBreakerLimit = Define(Cluster, "indices.breaker.request.limit", "40%", heapShare, Dynamic,
		"Memory for the aggregations, hits and responses that a node is working on: a size, or a share of node.memory_limit.")
	RequestBreakerOverhead = Define(Cluster, "indices.breaker.request.overhead", "1.0", numberBetween(0, math.MaxFloat64), Dynamic,
		"A factor on that memory before it is compared with its limit.")
	FielddataBreakerLimit = Define(Cluster, "indices.breaker.fielddata.limit", "20%", heapShare, Dynamic,
		"Memory for the tables that aggregations cache for whole fields. Beyond it, the least recently used are dropped.")
	FielddataBreakerOverhead = Define(Cluster, "indices.breaker.fielddata.overhead", "1.0", numberBetween(0, math.MaxFloat64), Dynamic,
		"A factor on that memory before it is compared with its limit.")

	// The group stays in the table so that a member which an earlier release stored can be reset.
	_ = defineUnused(Cluster, "indices.breaker.fielddata.*", Dynamic, "Beside limit and overhead, only the type memory.",
		onlyMemoryType)
	_ = Define(Node, "indices.breaker.total.use_real_memory", "", OneOf("false"), Static,
		"Only false: the total is the sum of what is reserved.")
)

func onlyMemoryType(name, text string) error {
	if name != "indices.breaker.fielddata.type" {
		return unknownSetting(name)
	}
	return check(OneOf("memory"))(name, text)
}
