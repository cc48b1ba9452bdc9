package node

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/taut-search/taut/cluster/host"
	"github.com/taut-search/taut/cluster/security"
	"github.com/taut-search/taut/compat/settings"
)

const (
	// assumedMemory stands in where the machine's cannot be read.
	assumedMemory = 4 << 30
	// A larger buffer outgrows the processor's caches, and saves little merging.
	minIndexBuffer, maxIndexBuffer = 16 << 20, 64 << 20
	maxRequestCache                = 64 << 20
	// A connection takes up to half of its bytes, and not all can be busy. With
	// minConnections, the share of reads holds the queue of searches.
	bytesPerConnection, minConnections = 64 << 10, 4096
)

// Resolve validates a node's settings, and fills in the defaults that depend on
// the machine.
func Resolve(given settings.Values) (settings.Values, error) {
	values := settings.Values{}.Merge(given)
	isClusters := func(name string) bool { return settings.Cluster.Lookup(name) != nil }
	err := errors.Join(
		settings.Cluster.Validate(values.Filter(isClusters)), settings.Cluster.CheckUnused(values), settings.Node.CheckUnused(values),
		settings.Node.Validate(values.Filter(func(name string) bool { return !isClusters(name) })))
	if err != nil {
		return nil, err
	}
	if settings.NetworkHost.Get(values) == "_local_" {
		delete(values, settings.NetworkHost.Name)
	}
	if err := errors.Join(checkPassword(values), checkDiscovery(values)); err != nil {
		return nil, err
	}
	fill := func(setting *settings.Setting[int64], bytes int64) int64 {
		if !setting.IsSet(values) {
			values[setting.Name] = settings.Text(strconv.FormatInt(bytes, 10) + "b")
		}
		return setting.Get(values)
	}
	limit := fill(settings.MemoryLimit, cmp.Or(host.ReadMemory().Total, assumedMemory)/2)
	fill(settings.IndexBufferSize, min(max(limit/10, minIndexBuffer), maxIndexBuffer))
	fill(settings.IndexingPressureLimit, limit/10)
	fill(settings.RequestCacheSize, min(limit/100, maxRequestCache))
	if !settings.MaxConnections.IsSet(values) {
		values[settings.MaxConnections.Name] = settings.Text(strconv.FormatInt(defaultConnections(limit, host.MaxFiles()), 10))
	}
	return values, nil
}

// defaultConnections leaves half of the process's files to the shards, so that
// a crowd of clients cannot keep a translog or a segment from being opened.
func defaultConnections(memory, maxFiles int64) int64 {
	connections := max(memory/bytesPerConnection, minConnections)
	if maxFiles > 0 {
		return min(connections, maxFiles/2)
	}
	return connections
}

func checkPassword(values settings.Values) error {
	if password := settings.BootstrapPassword.Get(values); password != "" && security.Authenticates(values) {
		if err := security.CheckPassword(password); err != nil {
			return fmt.Errorf("ELASTIC_PASSWORD or [%s]: %w", settings.BootstrapPassword.Name, err)
		}
	}
	return nil
}

func checkDiscovery(values settings.Values) error {
	others := len(settings.SeedHosts.Get(values)) + len(settings.InitialMasterNodes.Get(values))
	if settings.DiscoveryType.Get(values) == "single-node" && others > 0 {
		return errors.New("[discovery.type] is [single-node], which rules out [discovery.seed_hosts] and [cluster.initial_master_nodes]")
	}
	return nil
}
