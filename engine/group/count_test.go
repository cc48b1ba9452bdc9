package group

import (
	"math/rand/v2"
	"testing"
)

// inRuns returns numbers below a limit, which stay the same for stretches of any length.
func inRuns(rng *rand.Rand, count, limit int) []int64 {
	var numbers []int64
	for len(numbers) < count {
		number := rng.Int64N(int64(limit))
		for range 1 + rng.IntN(1<<rng.IntN(11)) {
			numbers = append(numbers, number)
		}
		// What a late document does.
		numbers[len(numbers)-1-rng.IntN(min(len(numbers), 100))] = rng.Int64N(int64(limit))
	}
	return numbers[:count]
}

func TestCountAgreesWithAMap(t *testing.T) {
	type member struct {
		owner ID
		key   int64
	}
	const ownerLimit = 3
	rng := rand.New(rand.NewPCG(1, 2))
	for round := range 400 {
		keyLimit := []int{2, 40, 600, 5000}[round%4]
		table, want := Table[int64]{Width: keyLimit * rng.IntN(2), Reserve: func(int) error { return nil }}, map[member]int64{}
		for range 3 {
			keys := inRuns(rng, 1+rng.IntN(4096), keyLimit)
			members, ids := make([]member, len(keys)), make([]ID, len(keys))
			var owners []ID
			if rng.IntN(2) == 0 {
				owners = ids
				for i, owner := range inRuns(rng, len(keys), ownerLimit) {
					owners[i] = ID(owner)
				}
			}
			for i, key := range keys {
				members[i] = member{ids[i], key}
				want[members[i]]++
			}
			if err := table.MakeRoom(ownerLimit, len(keys)); err != nil {
				t.Fatal(err)
			}
			table.Count(owners, keys, ids)
			for i, id := range ids {
				if owner, key := table.Entry(id); (member{owner, key}) != members[i] || table.Counts[id] != want[members[i]] {
					t.Fatalf("round %d: %v is counted %d times as %d/%d, and not %d times",
						round, members[i], table.Counts[id], owner, key, want[members[i]])
				}
			}
		}
	}
}
