package state

import "time"

// Color is a summary of health. A greater one is worse.
type Color uint8

// The colours.
const (
	Green  Color = iota // every copy is active
	Yellow              // every write is served, but a replica is missing
	Red                 // a primary is missing
)

func (c Color) String() string { return [...]string{"green", "yellow", "red"}[c] }

// Health counts the copies of a shard, an index or a cluster.
type Health struct {
	Status                          Color
	ActivePrimaries, Active         int
	Relocating, Initializing        int
	UnassignedPrimaries, Unassigned int
	Delayed                         int // unassigned replicas that wait for their node to return
}

// Add counts other's copies too.
func (h *Health) Add(other Health) {
	h.Status = max(h.Status, other.Status)
	h.ActivePrimaries += other.ActivePrimaries
	h.Active += other.Active
	h.Relocating += other.Relocating
	h.Initializing += other.Initializing
	h.UnassignedPrimaries += other.UnassignedPrimaries
	h.Unassigned += other.Unassigned
	h.Delayed += other.Delayed
}

// Health returns the health of all indices together.
func (s *State) Health(now time.Time) (h Health) {
	for ix := range s.Indices.All() {
		h.Add(ix.Health(now))
	}
	return h
}

// Health returns the health of the index.
func (ix *Index) Health(now time.Time) (h Health) {
	for number := range ix.Shards {
		h.Add(ix.ShardHealth(number, now))
	}
	return h
}

// ShardHealth returns the health of one shard.
func (ix *Index) ShardHealth(number int, now time.Time) (h Health) {
	sh := ix.Shards[number]
	for i, c := range sh.Copies {
		switch {
		case c.Status == Started:
			h.Active++
		case c.Replaces != "":
			h.Relocating++
		case c.Status == Initializing:
			h.Initializing++
		default:
			h.Unassigned++
		}
		if ix.Delay(&sh.Copies[i], now) > 0 {
			h.Delayed++
		}
	}
	if h.Initializing+h.Unassigned > 0 {
		h.Status = Yellow
	}
	primary := sh.Primary()
	if primary.Status == Started {
		h.ActivePrimaries = 1
		return h
	}
	if primary.Status == Unassigned {
		h.UnassignedPrimaries = 1
	}
	// A new primary that has not started yet has lost nothing, so it is red only if it was refused
	// or has failed.
	if info := primary.Unassigned; !sh.IsNew() || info.Refused || info.Reason == AllocationFailed {
		h.Status = Red
	}
	return h
}
