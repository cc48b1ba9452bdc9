package settings

// Settings of a node that let web pages call it.
var (
	CORSEnabled = Define(Node, "http.cors.enabled", "false", Bool, Static,
		"Whether pages from other origins may call this node.")
	CORSOrigins = Define(Node, "http.cors.allow-origin", "", String, Static,
		"Those origins: a list, a regular expression between slashes, or * for any.")
	CORSMethods = Define(Node, "http.cors.allow-methods", "OPTIONS,HEAD,GET,POST,PUT,DELETE", List, Static,
		"The methods that they may use.")
	CORSHeaders = Define(Node, "http.cors.allow-headers",
		"X-Requested-With,Content-Type,Content-Length,Authorization,Accept,User-Agent,X-Elastic-Client-Meta", List, Static,
		"The headers that they may send.")
	CORSExposed = Define(Node, "http.cors.expose-headers", "X-elastic-product", List, Static,
		"The headers that they may read.")
	CORSCredentials = Define(Node, "http.cors.allow-credentials", "false", Bool, Static,
		"Whether they may send credentials.")
	CORSMaxAge = Define(Node, "http.cors.max-age", "1728000", AtLeast(0), Static,
		"For how many seconds a browser may remember all that.")
)
