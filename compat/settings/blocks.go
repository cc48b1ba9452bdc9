package settings

// Settings that bar kinds of requests from an index.
var (
	BlockRead = Define(Index, "index.blocks.read", "false", Bool, Dynamic,
		"Refuse gets and searches.")
	BlockWrite = Define(Index, "index.blocks.write", "false", Bool, Dynamic,
		"Refuse writes of documents.")
)
