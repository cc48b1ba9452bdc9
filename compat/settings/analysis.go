package settings

// Settings that govern how text is analysed and scored. The mapping checks the
// members of the two groups when it is compiled.
var (
	Analysis = Define(Index, "index.analysis.*", "", String, Static,
		"Custom analyzers, normalizers, tokenizers, token filters and character filters.")
	Similarity = Define(Index, "index.similarity.*", "", String, Static,
		"Named similarities, of the type BM25 or boolean. The one named default applies to fields that name none.")
	MaxNGramDiff = Define(Index, "index.max_ngram_diff", "1", AtLeast(0), Dynamic,
		"The most that max_gram may exceed min_gram by, in an ngram tokenizer or filter.")
	MaxShingleDiff = Define(Index, "index.max_shingle_diff", "3", AtLeast(0), Dynamic,
		"The most sizes of shingles that a filter may make, less one.")
	MaxAnalyzedTokens = Define(Index, "index.analyze.max_token_count", "10000", AtLeast(1), Dynamic,
		"The most tokens that _analyze returns.")
)

// The settings of an index's sort. Each is a list, with an item for each field.
var (
	SortField = Define(Index, "index.sort.field", "", List, Final,
		"The fields that order each segment's documents in a sort by _doc.")
	SortOrder = Define(Index, "index.sort.order", "", ListOf("asc", "desc"), Final,
		"The direction of each of index.sort.field; by default asc.")
	SortMode = Define(Index, "index.sort.mode", "", ListOf("min", "max"), Final,
		"Which of several values counts; by default the one that comes first.")
	SortMissing = Define(Index, "index.sort.missing", "", ListOf("_last", "_first"), Final,
		"Where documents without a value go; by default _last.")
)
