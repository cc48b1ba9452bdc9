package server_test

import (
	"testing"

	"github.com/taut-search/taut/server/nodetest"
)

func TestUsersFieldsDoNotMeetTheEngines(t *testing.T) {
	n := nodetest.Start(t)
	n.Must("PUT", "/a/_doc/1", `{"_child":"ben","_share":1000}`)
	n.Must("PUT", "/a/_doc/2", `{"_deleted_at":"2021-01-01"}`)
	n.Must("PUT", "/a/_doc/3", `{}`)
	n.Must("DELETE", "/a/_doc/3?version=10&version_type=external&refresh", "")
	n.Do("GET", "/a/_count", "").Expect(200, "count", "2")
	n.Do("GET", "/a/_count?q=_share:1000", "").Expect(200, "count", "1")
	n.Do("POST", "/_reindex?slices=2", `{"source":{"index":"a"},"dest":{"index":"b"}}`).Expect(200, "created", "2")
	n.Do("PUT", "/a/_doc/3?version=5&version_type=external", `{}`).Expect(409)

	for _, subobjects := range []string{"true", "false"} {
		n.Must("PUT", "/"+subobjects, `{"mappings":{"subobjects":`+subobjects+`}}`)
		n.Do("PUT", "/"+subobjects+"/_doc/1", `{".child":1}`).Expect(400)
		n.Do("PUT", "/"+subobjects+"/_mapping", `{"properties":{".share":{"type":"long"}}}`).Expect(400)
	}
}
