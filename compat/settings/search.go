package settings

// Settings of an index that govern its mapping and the searches that it takes.
var (
	MappingTotalFields = Define(Index, "index.mapping.total_fields.limit", "1000", AtLeast(0), Dynamic,
		"The most fields, objects and multi-fields that the mapping may have.")
	MappingIgnoreBeyondLimit = Define(Index, "index.mapping.total_fields.ignore_dynamic_beyond_limit", "false", Bool, Dynamic,
		"Whether a new field that would pass that limit is left out, instead of failing its document.")
	MappingDepth = Define(Index, "index.mapping.depth.limit", "20", AtLeast(1), Dynamic,
		"How deeply a field may lie inside objects.")
	MappingFieldNameLength = Define(Index, "index.mapping.field_name_length.limit", "2147483647", AtLeast(1), Dynamic,
		"The longest name that a field may have.")
	MappingCoerce = Define(Index, "index.mapping.coerce", "true", Bool, Static,
		"Whether numeric fields take strings, and integer fields take fractions.")
	MappingIgnoreMalformed = Define(Index, "index.mapping.ignore_malformed", "false", Bool, Static,
		"Whether a value that does not fit its field is left out, instead of failing its document.")
	MappingIgnoreAbove = Define(Index, "index.mapping.ignore_above", "2147483647", AtLeast(0), Static,
		"The ignore_above of the keyword, wildcard and flattened fields that set none.")
	MappingNestedFields = Define(Index, "index.mapping.nested_fields.limit", "50", AtLeast(0), Dynamic,
		"The most nested fields that the mapping may have.")
	MappingNestedObjects = Define(Index, "index.mapping.nested_objects.limit", "10000", AtLeast(0), Dynamic,
		"The most nested objects that a document may have.")
	MaxResultWindow = Define(Index, "index.max_result_window", "10000", AtLeast(1), Dynamic,
		"The largest from + size of a search, and size of a scroll.")
	MaxInnerResultWindow = Define(Index, "index.max_inner_result_window", "100", AtLeast(1), Dynamic,
		"The largest from + size of inner hits and top hits.")
	MaxRescoreWindow = Define(Index, "index.max_rescore_window", "10000", AtLeast(1), Dynamic,
		"The largest window_size of a rescore. Unless set, it follows index.max_result_window.")
	MaxDocvalueFields = Define(Index, "index.max_docvalue_fields_search", "100", AtLeast(0), Dynamic,
		"The most docvalue_fields of a search.")
	HighlightMaxAnalyzedOffset = Define(Index, "index.highlight.max_analyzed_offset", "1000000", AtLeast(1), Dynamic,
		"The most characters of a field that are analysed to highlight it.")
	HighlightWeightMatches = Define(Index, "index.highlight.weight_matches_mode.enabled", "true", Bool, Dynamic,
		"Whether the unified highlighter marks a phrase as a whole, and only the clauses that match.")
	RequestCacheEnabled = Define(Index, "index.requests.cache.enable", "true", Bool, Dynamic,
		"Whether answers to searches with a size of 0 are cached until the next refresh.")
	QueryCacheEnabled = Define(Index, "index.queries.cache.enabled", "true", Bool, Dynamic,
		"Whether the matches of costly filters are cached once they repeat.").onceUnused()
	TopMetricsMaxSize = Define(Index, "index.top_metrics_max_size", "10", AtLeast(1), Dynamic,
		"The largest size of a top_metrics aggregation.")
	MaxTermsCount = Define(Index, "index.max_terms_count", "65536", AtLeast(1), Dynamic,
		"The most values in a terms query.")
	MaxScriptFields = Define(Index, "index.max_script_fields", "32", AtLeast(0), Dynamic,
		"The most script_fields in a search.")
	MaxRegexLength = Define(Index, "index.max_regex_length", "1000", AtLeast(1), Dynamic,
		"The longest pattern of a regexp or prefix query.")
	MaxSlicesPerScroll = Define(Index, "index.max_slices_per_scroll", "1024", AtLeast(1), Dynamic,
		"The most slices that a scroll may have.")
	QueryStringLenient = Define(Index, "index.query_string.lenient", "false", Bool, Static,
		"Whether a query_string that does not say passes over values that do not suit their field.")
	DefaultField = Define(Index, "index.query.default_field", "*", List, Dynamic,
		"The fields that query_string searches where it names none.")
)
