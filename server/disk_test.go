package server_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/engine/vfs"
	"github.com/taut-search/taut/server/nodetest"
)

func TestDiskThatFillsUnseenStaysReadable(t *testing.T) {
	var full atomic.Bool
	failed, disk, config := make(chan struct{}, 1), vfs.NewMem(), nodetest.Configure(t)
	disk.SetFault(func(op vfs.Op, path string) error {
		if !full.Load() || op != vfs.OpWrite || !strings.Contains(path, "indices") { // the state has the room of its ballast
			return nil
		}
		select {
		case failed <- struct{}{}:
		default:
		}
		return syscall.ENOSPC
	})
	config.FS, config.DiskSpace = disk, func() (total, free int64) {
		if full.Load() {
			return 1 << 30, 0
		}
		return 1 << 30, 1 << 29
	}
	n := nodetest.StartWith(t, config)
	for _, index := range []string{"/a", "/b"} {
		n.Must("PUT", index, `{"settings":{"refresh_interval":-1}}`)
		for i := range 2 {
			n.Must("PUT", fmt.Sprint(index, "/_doc/", i, "?refresh"), `{"n":1}`)
		}
	}
	n.Must("PUT", "/a/_doc/2", `{"n":2}`)

	full.Store(true)
	n.Do("POST", "/b/_forcemerge?max_num_segments=1", "").Expect(200, "_shards.failed", "1")
	<-failed
	n.Must("PUT", "/a/_settings", `{"refresh_interval":"10ms"}`)
	<-failed
	n.Do("PUT", "/a/_doc/3", "{}").ExpectError(429, "cluster_block_exception", "TOO_MANY_REQUESTS/12")
	n.Do("GET", "/a,b/_count", "").Expect(200, "count", "4", "_shards.failed", "0")
	n.Do("GET", "/a/_doc/2", "").Expect(200, "_source.n", "2")
	n.Must("GET", "/_stats", "")

	full.Store(false)
	n.Await("/a/_count", "count", "3")
	n.Must("PUT", "/a/_doc/3", "{}").Expect(201, "_primary_term", "1")
	n.Do("POST", "/b/_forcemerge?max_num_segments=1", "").Expect(200, "_shards.failed", "0")
}

func TestCopiesAvoidAFullDisk(t *testing.T) {
	const watermarks = "cluster.routing.allocation.disk.threshold_enabled=true"
	var free atomic.Int64
	free.Store(149 << 20)
	config := nodetest.Configure(t, watermarks, "node.name=tight", "cluster.info.update.interval=1s")
	config.DiskSpace = func() (total, left int64) { return 1000 << 20, free.Load() }
	n := nodetest.StartWith(t, config)
	n.Must("PUT", "/a", `{"settings":{"number_of_replicas":0}}`)
	config = nodetest.Configure(t, watermarks, "node.name=roomy", "discovery.seed_hosts="+n.Cluster.Self.Address)
	config.DiskSpace = func() (total, left int64) { return 1000 << 20, 900 << 20 }
	nodetest.StartWith(t, config).Must("PUT", "/b", `{"settings":{"routing.allocation.require._name":"roomy"}}`)
	n.Must("PUT", "/b/_settings", `{"routing.allocation.require._name":null}`)
	if r := n.Must("POST", "/_cluster/allocation/explain", `{"index":"b","shard":0,"primary":false}`); !strings.Contains(r.Body,
		"watermark.low") {
		t.Error(r)
	}
	n.Do("GET", "/_cat/shards/a?format=json", "").Expect(200, "0.node", "tight")
	free.Store(99 << 20)
	n.Await("/_cat/shards/a?format=json", "0.node", "roomy")
}

// smallDisk is a file system whose shards' files may take only so many bytes.
func smallDisk(config *cluster.Config, size int64) {
	disk, indices := vfs.NewMem(), filepath.Join(settings.PathData.Get(config.Settings), "indices")
	config.FS, config.DiskSpace = disk, func() (total, free int64) {
		free = size
		folders, _ := disk.List(indices)
		for _, folder := range folders {
			names, _ := disk.List(filepath.Join(indices, folder))
			for _, name := range names {
				if f, err := disk.Open(filepath.Join(indices, folder, name)); err == nil {
					length, _ := f.Size()
					free -= length
				}
			}
		}
		return size, max(free, 0)
	}
	measure := config.DiskSpace
	disk.SetFault(func(op vfs.Op, _ string) error {
		if op != vfs.OpWrite {
			return nil
		} else if _, free := measure(); free == 0 {
			return syscall.ENOSPC
		}
		return nil
	})
}

// The same few documents are written over and over, to three times the size of the disk.
func TestATranslogDoesNotFillTheDisk(t *testing.T) {
	const size = 16 << 20
	for name, sizes := range map[string][2]int64{"of a primary": {size, 1 << 40}, "of a replica": {1 << 40, size}} {
		t.Run(name, func(t *testing.T) {
			config := nodetest.Configure(t)
			smallDisk(&config, sizes[0])
			n := nodetest.StartWith(t, config)
			n.Must("PUT", "/a", `{"mappings":{"dynamic":false}}`)
			config = nodetest.Configure(t, "discovery.seed_hosts="+n.Cluster.Self.Address)
			smallDisk(&config, sizes[1])
			nodetest.StartWith(t, config)
			n.Await("/_cluster/health", "status", "green")
			body := strings.Repeat(`{"index":{"_id":"1"}}`+"\n"+`{"text":"`+strings.Repeat("ab", 1<<15)+`"}`+"\n", 8)
			for range 3 * size / len(body) {
				n.Must("POST", "/a/_bulk", body).Expect(200, "errors", "false", "items.0.index._shards.successful", "2")
			}
		})
	}
}
