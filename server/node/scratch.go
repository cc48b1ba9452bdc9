package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/compat/settings"
)

// StartScratch runs a short-lived cluster of one on free loopback ports, and returns
// once it is ready. Further settings are written name=value.
func StartScratch(ctx context.Context, folder string, logger *slog.Logger, pairs ...string) (*Node, error) {
	values, err := ScratchSettings(folder, pairs...)
	if err != nil {
		return nil, err
	}
	n, err := Start(cluster.Config{Settings: values, Logger: logger})
	if err != nil {
		return nil, err
	}
	if _, err := n.Cluster.Master.Ready(ctx); err != nil {
		return nil, errors.Join(err, n.Close(ctx))
	}
	return n, nil
}

// ScratchSettings are those of a node on free loopback ports, which does not mind a full disk.
func ScratchSettings(folder string, pairs ...string) (settings.Values, error) {
	values := settings.Values{}
	defaults := []string{
		"path.data=" + folder, "http.port=0", "transport.port=0", "cluster.routing.allocation.disk.threshold_enabled=false",
	}
	for _, pair := range append(defaults, pairs...) {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("%q: a setting is written name=value", pair)
		}
		values[name] = settings.Text(value)
	}
	return values, nil
}
