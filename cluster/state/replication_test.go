package state

import "testing"

func TestFullDiskUsesUpNoRetries(t *testing.T) {
	for noRoom, want := range map[bool]int{false: 5, true: maxDiskFullFailures} {
		sh := &Shard{Copies: []Copy{{ID: "c", Node: "n", Primary: true, Status: Initializing, Unassigned: &UnassignedInfo{Failures: 4}}}}
		(&FailCopy{CopyID: "c", DiskFull: noRoom}).fail(sh)
		if got := sh.Copies[0].Unassigned.Failures; got != want {
			t.Errorf("with NoRoom %v there are %d failures, want %d", noRoom, got, want)
		}
	}
}
