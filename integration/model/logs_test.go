package model

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// logStream is a data stream in the mode logsdb, under a lifecycle policy whose phases never come by themselves.
type logStream struct {
	name  string
	lines []point // the room stands for the host
	phase int     // of its index, in logPhases
}

var logPhases = []string{"new", "warm", "cold"}

func (h *history) logStream() *logStream {
	if h.logs == nil {
		h.logs = &logStream{name: h.newName("lines")}
		later := object{"min_age": "1000d", "actions": object{}}
		h.must("PUT", "/_ilm/policy/by-hand", object{"policy": object{"phases": object{"warm": later, "cold": later}}})
		settings := h.randomSettings()
		settings["mode"], settings["lifecycle.name"], settings["number_of_replicas"] = "logsdb", "by-hand", len(h.machines)-1
		h.must("PUT", "/_index_template/"+h.logs.name, object{
			"index_patterns": h.logs.name, "data_stream": object{}, "template": object{"settings": settings},
		})
		h.must("PUT", "/_data_stream/"+h.logs.name, nil)
		h.awaitGreen()
	}
	return h.logs
}

func (h *history) dropLogs() {
	if h.logs != nil {
		h.must("DELETE", "/_data_stream/"+h.logs.name, nil)
		h.logs = nil
	}
}

func (h *history) writeLogLine(*index) {
	s, line := h.logStream(), point{h.random.IntN(valueCount), h.random.IntN(100)}
	h.must("POST", "/"+s.name+"/_doc?refresh="+encode(h.oneIn(2)), object{"host.name": word(line.room), "@timestamp": line.minute})
	s.lines = append(s.lines, line)
	if h.oneIn(8) {
		h.merge(&index{name: s.name})
	}
}

// lifecycleStep waits for the stream's index to rest in the model's phase.
func (h *history) lifecycleStep(s *logStream) (index string, step object) {
	h.await("the phase "+logPhases[s.phase], func() bool {
		explained := decode[struct {
			Indices map[string]struct{ Phase, Step string }
		}](h, h.must("GET", "/"+s.name+"/_ilm/explain", nil)).Indices
		index = sortedKeys(explained)[0]
		return explained[index].Phase == logPhases[s.phase] && explained[index].Step == "complete"
	})
	return index, object{"phase": logPhases[s.phase], "action": "complete", "name": "complete"}
}

func (h *history) moveLifecycle(*index) {
	s := h.logStream()
	index, step := h.lifecycleStep(s)
	s.phase = 1 + h.random.IntN(len(logPhases)-1)
	next := object{"phase": logPhases[s.phase], "action": "complete", "name": "complete"}
	h.must("POST", "/_ilm/move/"+index, object{"current_step": step, "next_step": next})
}

// checkLogLines expects the order of the index, which is by host and then the newest first, and each source as it was sent.
func (h *history) checkLogLines(*index) {
	s := h.logStream()
	h.lifecycleStep(s)
	h.awaitGreen()
	h.must("POST", "/"+s.name+"/_refresh", nil)
	h.must("POST", "/"+s.name+"/_forcemerge?max_num_segments=1", nil) // The order holds within a segment.
	h.must("POST", "/"+s.name+"/_refresh", nil)
	slices.SortFunc(s.lines, func(a, b point) int { return cmp.Or(cmp.Compare(a.room, b.room), cmp.Compare(b.minute, a.minute)) })
	var want []string
	for _, line := range s.lines {
		want = append(want, fmt.Sprintf(`{"@timestamp":%d,"host.name":"w%d"}`, line.minute, line.room))
	}
	for _, m := range h.machines {
		reply := h.doOn(m, "GET", "/"+s.name+"::data/_search?size=1000&sort=_doc&preference=_local", object{
			"query": object{"bool": object{"must_not": object{"term": object{"_tier": "data_frozen"}}}},
		})
		reply.Expect(http.StatusOK, "hits.hits.*._source", strings.Join(want, ","))
	}
}
