package model

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

const maxIndices = 3

type snapshot struct {
	name  string
	index *index
}

func (h *history) randomSettings() object {
	return object{
		"refresh_interval":              pick(h, []string{"-1", "-1", "5ms", "1s"}),
		"translog.flush_threshold_size": pick(h, []string{"100b", "2kb", "512mb"}),
	}
}

func (h *history) createIndex(*index) {
	ix := &index{routed: h.oneIn(4), schema: h.randomSchema()}
	h.create(ix)
	h.adopt(ix)
}

func (h *history) create(ix *index) {
	ix.name, ix.shards, ix.replicas = h.newName("index"), pick(h, []int{1, 1, 2, 4}), h.random.IntN(len(h.machines))
	ix.docs, ix.deleted = map[string]document{}, map[string]int64{}
	ix.meaning = h.meaning
	settings := h.randomSettings()
	maps.Copy(settings, object{
		"number_of_shards": ix.shards, "number_of_replicas": ix.replicas, "gc_deletes": "1h", "analysis": analysis,
		"codec": pick(h, []string{"default", "best_compression"}), "unassigned.node_left.delayed_timeout": pick(h, []string{"0", "1m"}),
	})
	h.must("PUT", "/"+ix.name, object{"settings": settings, "mappings": ix.schema.mapping()})
	if ix.schema.dynamic == upToLimit {
		h.limitFields(ix)
	}
	h.awaitGreen()
}

// limitFields leaves room for at most two more.
func (h *history) limitFields(ix *index) {
	for limit := 1; ; limit++ {
		settings := object{"mapping.total_fields.limit": limit, "mapping.total_fields.ignore_dynamic_beyond_limit": true}
		probe := object{
			"template":       object{"settings": object{"index": settings, "analysis": analysis}, "mappings": ix.schema.mapping()},
			"index_patterns": "probe", "priority": 1000,
		}
		if h.do("POST", "/_index_template/_simulate", probe).Status == http.StatusOK {
			settings["mapping.total_fields.limit"] = limit + h.random.IntN(3)
			h.must("PUT", "/"+ix.name+"/_settings", settings)
			return
		}
	}
}

// adopt adds an index that now exists to the model, and deletes another if there are too many.
func (h *history) adopt(ix *index) {
	h.awaitGreen()
	if len(h.indices) == maxIndices {
		h.must("DELETE", "/"+h.indices[0].name, nil)
		h.indices = h.indices[1:]
	}
	ix.uuid = h.must("GET", "/"+ix.name+"/_settings", nil).Get(ix.name + ".settings.index.uuid")
	h.indices = append(h.indices, ix)
	h.checkIndex(ix)
}

func (h *history) refresh(ix *index) { h.must("POST", "/"+ix.name+"/_refresh", nil) }
func (h *history) flush(ix *index)   { h.must("POST", "/"+ix.name+"/_flush", nil) }

func (h *history) merge(ix *index) {
	h.must("POST", "/"+ix.name+"/_forcemerge?"+pick(h, []string{"", "max_num_segments=1", "max_num_segments=2", "only_expunge_deletes"}),
		nil)
}

func (h *history) changeSettings(ix *index) {
	settings := h.randomSettings()
	ix.replicas = h.random.IntN(len(h.machines))
	settings["number_of_replicas"] = ix.replicas
	h.must("PUT", "/"+ix.name+"/_settings", settings)
}

func (h *history) closeAndOpen(ix *index) {
	h.must("POST", "/"+ix.name+"/_close", nil)
	if reply := h.do("GET", ix.path(pick(h, ids)), nil); reply.Get("error.type") != "index_closed_exception" {
		h.Fatal(reply)
	}
	if h.oneIn(4) {
		h.restart(ix)
	}
	h.must("PUT", "/"+ix.name+"/_settings", object{"codec": pick(h, []string{"default", "best_compression"})})
	h.must("POST", "/"+ix.name+"/_open", nil)
	ix.meaning = h.meaning
	h.awaitGreen()
	h.checkWordFile(ix)
}

func (h *history) resize(ix *index) {
	target, api := ix.clone(), "_clone"
	target.name, target.shards = h.newName("resized"), pick(h, []int{1, 2, 4})
	target.meaning = h.meaning
	if target.shards < ix.shards {
		api = "_shrink"
	} else if target.shards > ix.shards {
		api = "_split"
	}
	h.must("PUT", "/"+ix.name+"/_block/write", nil)
	settings := object{"number_of_shards": target.shards, "number_of_replicas": target.replicas, "blocks.write": false}
	h.must("POST", "/"+ix.name+"/"+api+"/"+target.name, object{"settings": settings})
	h.awaitGreen()
	h.must("PUT", "/"+ix.name+"/_settings", object{"blocks.write": false})
	h.adopt(target)
}

// define stores what the steps count on, in a cluster that is new or may have lost it.
func (h *history) define() {
	h.putPipeline()
	settings := object{"location": "backups", "chunk_size": pick(h, []string{"2kb", "1gb"})}
	h.must("PUT", "/_snapshot/backups", object{"type": "fs", "settings": settings})
}

func (h *history) takeSnapshot(ix *index) {
	s := snapshot{name: h.newName("snapshot"), index: ix.clone()}
	reply := h.must("PUT", "/_snapshot/backups/"+s.name+"?wait_for_completion", object{"indices": ix.name, "include_global_state": false})
	if reply.Get("snapshot.state") != "SUCCESS" {
		h.Fatal(reply)
	}
	h.snapshots = append(h.snapshots, s)
}

// restoreSnapshot makes a new index, or replaces the one that the snapshot is of.
func (h *history) restoreSnapshot(*index) {
	if len(h.snapshots) == 0 {
		return
	}
	s := pick(h, h.snapshots)
	restored, body := s.index.clone(), object{}
	if at := slices.IndexFunc(h.indices, func(ix *index) bool { return ix.name == restored.name }); at >= 0 && h.oneIn(2) {
		h.must("POST", "/"+restored.name+"/_close", nil)
		h.indices = slices.Delete(h.indices, at, at+1)
	} else {
		restored.name = h.newName("restored")
		body = object{"rename_pattern": ".+", "rename_replacement": restored.name}
	}
	h.must("POST", "/_snapshot/backups/"+s.name+"/_restore?wait_for_completion", body)
	h.adopt(restored)
}

func (h *history) deleteSnapshot(*index) {
	if len(h.snapshots) > 0 {
		at := h.random.IntN(len(h.snapshots))
		h.must("DELETE", "/_snapshot/backups/"+h.snapshots[at].name, nil)
		h.snapshots = slices.Delete(h.snapshots, at, at+1)
	}
}

// moveCopy does not wait, so the next steps run during the move. Most moves are refused, as they make no sense.
func (h *history) moveCopy(ix *index) {
	move := object{"index": ix.name, "shard": h.random.IntN(ix.shards)}
	move["from_node"], move["to_node"] = pick(h, h.machines).name, pick(h, h.machines).name
	h.do("POST", "/_cluster/reroute?metric=none", object{"commands": []object{{"move": move}}})
}

// awaitGreen also waits for every node to have the state that says so.
func (h *history) awaitGreen() {
	h.Helper()
	conditions := []string{"wait_for_status=green", "wait_for_no_relocating_shards", fmt.Sprint("wait_for_nodes=", len(h.machines))}
	for _, m := range h.machines {
		// The wait is in parts, so that a copy that cannot start is reported at once.
		for attempt := 0; ; attempt++ {
			reply := m.node.Do("GET", "/_cluster/health?timeout=1s&master_timeout=1s&"+strings.Join(conditions, "&"), "")
			h.checkLogs()
			if reply.Status == http.StatusOK {
				break
			}
			if attempt == 120 {
				h.Fatalf("%v\n%v", reply, m.node.Do("GET", "/_cluster/allocation/explain", ""))
			}
		}
	}
}
