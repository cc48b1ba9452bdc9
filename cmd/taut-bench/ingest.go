package main

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/goccy/go-json"
	"golang.org/x/sync/errgroup"
)

// warmupBulks are loaded before a timed load, for the peer's JIT compiler.
const warmupBulks = 100

// ingest loads a corpus and returns the median time until all of it is searchable.
func (b *bench) ingest(s *server, c *corpus) (time.Duration, error) {
	if _, err := b.load(s, c, c.bulks[:min(len(c.bulks), warmupBulks)]); err != nil {
		return 0, err
	}
	times := make([]time.Duration, max(1, b.Ingests))
	for i := range times {
		var err error
		if times[i], err = b.load(s, c, c.bulks); err != nil {
			return 0, err
		}
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

func (b *bench) load(s *server, c *corpus, bulks []string) (time.Duration, error) {
	if err := b.recreate(s, c); err != nil {
		return 0, err
	}
	b.settle()
	return b.append(s, c, bulks)
}

func (b *bench) append(s *server, c *corpus, bulks []string) (time.Duration, error) {
	began := time.Now()
	var group errgroup.Group
	group.SetLimit(b.Connections)
	for _, bulk := range bulks {
		group.Go(func() error { return s.write(c, bulk) })
	}
	if err := group.Wait(); err != nil {
		return 0, err
	}
	_, err := s.send(request{"POST", "/" + c.index() + "/_refresh", ""})
	return time.Since(began), err
}

func (s *server) write(c *corpus, bulk string) error {
	path := "/" + c.index() + "/_bulk"
	if c.pipeline != "" {
		path += "?pipeline=" + c.index()
	}
	reply, err := s.send(request{"POST", path, bulk})
	if err == nil && !bytes.Contains(reply[:min(len(reply), 100)], []byte(`"errors":false`)) {
		err = fmt.Errorf("%s refused documents: %.1000s", s.name, reply[max(0, bytes.Index(reply, []byte(`"error":`))):])
	}
	return err
}

func (s *server) isOpenSearch() (bool, error) {
	about, err := s.send(request{"GET", "/", ""})
	return bytes.Contains(about, []byte(`"distribution"`)), err
}

func indexSettings(shards, replicas int, opensearch bool) string {
	settings := fmt.Sprintf(`"number_of_shards":%d,"number_of_replicas":%d`, shards, replicas)
	if opensearch { // OpenSearch 3 dropped a constant factor from its scores
		settings += `,"similarity":{"default":{"type":"LegacyBM25"}}`
	}
	return settings
}

func (b *bench) recreate(s *server, c *corpus) error {
	opensearch, err := s.isOpenSearch()
	settings := indexSettings(b.Shards, b.Replicas, opensearch)
	if err == nil && c.pipeline != "" {
		_, err = s.send(request{"PUT", "/_ingest/pipeline/" + c.index(), c.pipeline})
	}
	return errors.Join(err, s.sendAll(
		request{"DELETE", "/" + c.index() + "?ignore_unavailable=true", ""},
		request{"PUT", "/" + c.index(), `{"settings":{` + settings + `},"mappings":{"properties":{` + c.properties + `}}}`},
		request{"GET", "/_cluster/health/" + c.index() + "?wait_for_status=green&wait_for_no_relocating_shards=true", ""}))
}

func (s *server) sendAll(requests ...request) error {
	for _, r := range requests {
		if _, err := s.send(r); err != nil {
			return err
		}
	}
	return nil
}

// finish leaves an index at rest, and returns the bytes of its primaries' segments.
func (b *bench) finish(s *server, c *corpus) (int64, error) {
	index := "/" + c.index()
	if b.Update && c.tenth != "" {
		if _, err := s.send(request{"POST", index + "/_update_by_query?refresh=true", `{"query":` + c.tenth + `}`}); err != nil {
			return 0, err
		}
	}
	if b.Merge {
		if _, err := s.send(request{"POST", index + "/_forcemerge?max_num_segments=1", ""}); err != nil {
			return 0, err
		}
	}
	// Merges may end after the first flush, and the segments that they replace are deleted only by
	// the next.
	for range 2 {
		s.settle()
		if err := s.sendAll(request{"POST", index + "/_refresh", ""}, request{"POST", index + "/_flush", ""}); err != nil {
			return 0, err
		}
	}
	return s.segmentBytes(c)
}

// segmentBytes adds up the segments, since the peer's store statistics are up to ten seconds old.
func (s *server) segmentBytes(c *corpus) (total int64, _ error) {
	reply, err := s.send(request{"GET", "/_cat/segments/" + c.index() + "?format=json&bytes=b", ""})
	var segments []struct {
		Copy string `json:"prirep"`
		Docs int    `json:"docs.count,string"`
		Size int64  `json:"size,string"`
	}
	if err = errors.Join(err, json.Unmarshal(reply, &segments)); err != nil {
		return 0, err
	}
	docs := 0
	for _, segment := range segments {
		if segment.Copy == "p" {
			docs, total = docs+segment.Docs, total+segment.Size
		}
	}
	if docs != c.docs {
		return 0, fmt.Errorf("%s holds %d of %d documents", s.name, docs, c.docs)
	}
	return total, nil
}
