package model

import (
	"path"
	"slices"

	"github.com/taut-search/taut/cluster"
	"github.com/taut-search/taut/engine/vfs"
)

// surviveDisaster loses the cluster state in some way, and recovers as an operator would. No document may go missing.
func (h *history) surviveDisaster(*index) {
	// Data streams and credentials are part of the state.
	h.dropSeries()
	h.dropLogs()
	h.credentials, h.account = nil, account{}
	h.awaitGreen()
	h.warningsExpected = true
	pick(h, []func(){h.loseStateLog, h.foundNewCluster, h.importDanglingIndices})()
	h.awaitGreen()
	h.warningsExpected = false
	for _, m := range h.machines {
		m.log.Reset()
	}
	h.define()
	h.checkAll()
}

// loseStateLog strikes one node. It gets the state back from the others, or from a repair if it is alone.
func (h *history) loseStateLog() {
	m := pick(h, h.machines)
	h.note("%s loses its state log", m.name)
	m.stop()
	if err := m.disk.RemoveAll(path.Join(dataPath, "state")); err != nil {
		h.Fatal(err)
	}
	if len(h.machines) == 1 {
		h.repairState(m, cluster.RepairOptions{})
	}
	h.start(m)
}

func (h *history) foundNewCluster() {
	founder := pick(h, h.machines)
	h.note("%s founds a new cluster", founder.name)
	h.killAll()
	for _, m := range h.machines {
		h.repairState(m, cluster.RepairOptions{NewCluster: m == founder, Rejoin: m != founder})
		h.start(m)
	}
}

// importDanglingIndices carries each machine's indices over to a cluster that has never known them.
func (h *history) importDanglingIndices() {
	h.note("the indices are carried to a new cluster")
	h.killAll()
	var oldDisks []*vfs.Mem
	for _, m := range h.machines {
		oldDisks = append(oldDisks, m.disk)
		m.disk = vfs.NewMem()
		h.start(m)
	}
	h.awaitGreen()
	h.killAll()
	for i, m := range h.machines {
		folder := readFiles(m.disk, dataPath, files{})
		readFiles(oldDisks[i], path.Join(dataPath, "indices"), folder)
		readFiles(oldDisks[i], path.Join(dataPath, "definitions"), folder)
		m.disk = folder.disk(h.T)
		h.start(m)
	}
	h.awaitGreen()
	listing := decode[struct {
		Indices []struct {
			UUID string `json:"index_uuid"`
		} `json:"dangling_indices"`
	}](h, h.must("GET", "/_dangling", nil))
	for _, dangling := range listing.Indices {
		method := "DELETE" // a deleted index whose folders were still to go
		if slices.ContainsFunc(h.indices, func(ix *index) bool { return ix.uuid == dangling.UUID }) {
			method = "POST"
		}
		h.must(method, "/_dangling/"+dangling.UUID+"?accept_data_loss=true", nil)
	}
}

// killAll cuts the network first, so that no node sees another leave.
func (h *history) killAll() {
	for _, m := range h.machines {
		m.sockets.Kill()
	}
	for _, m := range h.machines {
		m.node.Kill()
	}
}

func (h *history) repairState(m *machine, options cluster.RepairOptions) {
	options.AcceptDataLoss = true
	if _, err := cluster.Repair(m.disk, dataPath, options, h.note); err != nil {
		h.Fatalf("the repair of %s: %v", m.name, err)
	}
}
