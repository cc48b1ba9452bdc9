package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"sync"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/cluster/security"
	"github.com/taut-search/taut/cluster/transport"
	"github.com/taut-search/taut/compat/settings"
)

// encrypt puts TLS between the nodes, and returns the configuration for HTTP, as far as the settings ask for either.
func (n *Node) encrypt(config *cluster.Config) (*tls.Config, error) {
	values := config.Settings
	if !security.Authenticates(values) && !security.EncryptsTransport(values) && !security.EncryptsHTTP(values) {
		return nil, nil
	}
	key, err := security.OpenClusterKey(values)
	if err != nil {
		return nil, err
	}
	if security.EncryptsTransport(values) {
		config.Network = transport.Secured(cmp.Or(config.Network, transport.TCP), key.ForNodes())
	}
	if !security.EncryptsHTTP(values) {
		return nil, nil
	}
	certificate, trust, err := key.ForClients(values)
	n.Scheme, n.Trust = "https", trust
	return &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}, err
}

// guard starts authentication, and returns nil if there is to be none.
func (n *Node) guard(config *cluster.Config, firstPassword string) *security.Service {
	if !security.Authenticates(config.Settings) {
		return nil
	}
	service, made := security.New(n.Cluster.Master), make(chan string, 1)
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		service.Run(ctx, settings.PathData.Get(config.Settings), firstPassword, func(password string) { made <- password }, config.Logger)
	})
	n.FirstPassword, n.stopGuard = made, func() { cancel(); running.Wait() }
	return service
}
