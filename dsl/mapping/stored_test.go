package mapping

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"
)

func TestStoredMappingRestsAndWakes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := Restore([]byte(`{"properties":{"resting":{"type":"long"}}}`), DefaultSettings())
		if s.held.Load() != nil || s.LoadErr() != nil {
			t.Fatal("a restored mapping is compiled before its first use:", s.LoadErr())
		}
		inUse := s.Compiled()
		time.Sleep(3 * restAfter)
		runtime.GC()
		if s.held.Load() != nil || s.Compiled() != inUse {
			t.Error("a mapping must rest, but stay the same for as long as anyone has it")
		}
		time.Sleep(3 * restAfter)
		runtime.GC()
		if s.last.Value() != nil || s.Compiled().Field("resting").Type != "long" {
			t.Error("a mapping at rest must be freed, and compile again")
		}
	})
}

func TestEqualMappingsAreStoredOnce(t *testing.T) {
	data, lenient := []byte(`{"properties":{"shared":{"type":"long"}}}`), DefaultSettings()
	lenient.IgnoreMalformed = true
	parsed, err := Parse(data, DefaultSettings())
	if err != nil {
		t.Fatal(err)
	}
	first := Store(parsed)
	if Restore(data, DefaultSettings()) != first || Restore(data, lenient) == first {
		t.Error("mappings must be shared exactly if their JSON and settings are equal")
	}
}
