package migrate

import (
	"encoding/json"
	"testing"
)

func TestOldVectorsStayUnindexed(t *testing.T) {
	var mappings object
	const given = `{"properties":{"a":{"properties":{"v":{"type":"dense_vector"}}},"b":{"index":true,"type":"dense_vector"}}}`
	const want = `{"properties":{"a":{"properties":{"v":{"index":false,"type":"dense_vector"}}},"b":{"index":true,"type":"dense_vector"}}}`
	if err := json.Unmarshal([]byte(given), &mappings); err != nil {
		t.Fatal(err)
	}
	keepVectorsUnindexed(mappings)
	if got, _ := json.Marshal(mappings); string(got) != want {
		t.Errorf("got %s", got)
	}
}
