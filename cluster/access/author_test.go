package access

import (
	"encoding/json"
	"testing"
)

func rightsOn(pattern string, privileges ...string) *Rights {
	return &Rights{Layers: []Layer{Compile([]Role{{Indices: []IndexGrant{{Names: []string{pattern}, Privileges: privileges}}}})}}
}

func TestStoredAuthorKeepsEachPairOfPrivileges(t *testing.T) {
	for _, first := range IndexPrivileges {
		for _, second := range IndexPrivileges {
			stored, err := json.Marshal(rightsOn("a*", first.name, second.name).Author())
			if err != nil {
				t.Fatal(err)
			}
			var author Author
			if err := json.Unmarshal(stored, &author); err != nil {
				t.Fatal(err)
			}
			if rights := author.Rights(); rights.On("ab") != first.grants|second.grants || rights.On("b") != 0 {
				t.Errorf("%s and %s were stored as %s", first.name, second.name, stored)
			}
		}
	}
}

func TestLimitedAuthorMayDoWhatBothMay(t *testing.T) {
	other := rightsOn("*b", "read").Author()
	limited := rightsOn("a*", "all").Author().LimitedBy(other).LimitedBy(other)
	rights := limited.Rights()
	if rights.On("ab") != Read|Discover || rights.On("a") != 0 || rights.On("b") != 0 || len(limited.Layers) != 2 {
		t.Errorf("%+v", limited)
	}
}
