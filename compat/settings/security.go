package settings

// Settings of a node that say who may connect to it.
var (
	SecurityEnabled = Define(Node, "xpack.security.enabled", "", Bool, Static,
		"Whether requests need a password or an API key; by default true unless network.host is loopback.")
	BootstrapPassword = Define(Node, "bootstrap.password", "", String, Static,
		"The password of elastic in a new cluster; by default ELASTIC_PASSWORD from the environment, or else a random one.")
	HTTPSEnabled = Define(Node, "xpack.security.http.ssl.enabled", "", Bool, Static,
		"Whether clients connect over TLS; by default true with authentication, or with a certificate.")
	HTTPCertificate = Define(Node, "xpack.security.http.ssl.certificate", "", String, Static,
		"A PEM file in path.conf with the node's certificate and its chain; by default the node makes one.")
	HTTPKey = Define(Node, "xpack.security.http.ssl.key", "", String, Static,
		"A PEM file in path.conf with that certificate's private key.")
	TransportTLSEnabled = Define(Node, "xpack.security.transport.ssl.enabled", "", Bool, Static,
		"Whether nodes use TLS, and admit only those that hold the same cluster.key; by default true with authentication.")
)
