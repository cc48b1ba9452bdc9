package security

import (
	"net"

	"github.com/taut-search/taut/compat/settings"
)

// OnLoopback reports whether only this machine can reach the node.
func OnLoopback(values settings.Values) bool {
	name := settings.NetworkHost.Get(values)
	return name == "localhost" || net.ParseIP(name).IsLoopback()
}

// Authenticates reports whether requests need credentials: off loopback, unless a setting says otherwise.
func Authenticates(values settings.Values) bool {
	return settingOrDefault(settings.SecurityEnabled, values, !OnLoopback(values))
}

// EncryptsHTTP reports whether clients must use TLS.
func EncryptsHTTP(values settings.Values) bool {
	own := settings.HTTPCertificate.IsSet(values) || settings.HTTPKey.IsSet(values)
	return settingOrDefault(settings.HTTPSEnabled, values, own || Authenticates(values))
}

// EncryptsTransport reports whether other nodes must hold the cluster's key.
func EncryptsTransport(values settings.Values) bool {
	return settingOrDefault(settings.TransportTLSEnabled, values, Authenticates(values))
}

func settingOrDefault(setting *settings.Setting[bool], values settings.Values, byDefault bool) bool {
	if setting.IsSet(values) {
		return setting.Get(values)
	}
	return byDefault
}
