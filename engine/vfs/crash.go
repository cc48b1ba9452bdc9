package vfs

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
)

// sectorSize is the unit that a disk writes whole or not at all.
const sectorSize = 512

// Crash returns a file system with what a power loss at this moment could leave, and does not
// change m. With a nil rng, exactly the synced state survives. Otherwise each unsynced name, length
// and sector may also survive, at random.
func (m *Mem) Crash(rng *rand.Rand) *Mem {
	m.mu.Lock()
	defer m.mu.Unlock()
	survival := 0.0
	if rng != nil {
		survival = []float64{0, 0.5, 0.9, 1}[rng.IntN(4)]
	}
	survives := func() bool { return survival > 0 && rng.Float64() < survival }

	after := NewMem()
	maps.Copy(after.dirs, m.dirs)
	paths := maps.Clone(m.durable)
	maps.Copy(paths, m.names)
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		n := m.durable[path]
		if survives() {
			n = m.names[path]
		}
		if n != nil {
			data := n.afterCrash(survives)
			after.names[path] = &inode{data: data, synced: bytes.Clone(data)}
		}
	}
	maps.Copy(after.durable, after.names)
	return after
}

func (n *inode) afterCrash(survives func() bool) []byte {
	left := inode{data: bytes.Clone(n.synced)}
	if survives() {
		left.resize(len(n.data))
	}
	both := min(len(left.data), len(n.data))
	for at := 0; at < both; at += sectorSize {
		if survives() {
			copy(left.data[at:], n.data[at:min(at+sectorSize, both)])
		}
	}
	return left.data
}
