package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
)

const idleFields = 300

// measureIdle gives taut many indices of one document, starts it again, and shows what they cost at rest. It does so
// with one mapping for all of them, with mappings that share all but a few fields, and with mappings that share none.
func (b *bench) measureIdle(w io.Writer) error {
	s := b.servers[0]
	fmt.Fprintf(w, "| Fields that %d indices share, of %d | Restart (ms) | Its CPU (ms) | Anonymous memory (MB) | After searching all |\n"+
		"|--:|--:|--:|--:|--:|\n", b.Idle, idleFields)
	for _, shared := range []int{idleFields, idleFields - 10, 0} {
		rng := b.queries(ingesting)
		for i := range b.Idle {
			path := fmt.Sprint("/bench-idle-", i)
			err := s.sendAll(
				request{"PUT", path, `{"settings":{"number_of_replicas":0},"mappings":` + idleMapping(rng, i, shared) + `}`},
				request{"PUT", path + "/_doc/1", `{"message":"at rest"}`})
			if err != nil {
				return err
			}
		}
		if err := s.restart(); err != nil {
			return err
		}
		s.settle()
		cpu, rested := s.cpu(), memoryOf(s.processes)
		if _, err := s.send(request{"GET", "/bench-idle-*/_search?q=message:rest", ""}); err != nil {
			return err
		}
		fmt.Fprintf(w, "| %d | %d | %d | %.0f | %.0f |\n", shared, s.startup.Milliseconds(), cpu.Milliseconds(),
			megabytes(rested.anonymous), megabytes(memoryOf(s.processes).anonymous))
		for i := range b.Idle {
			if _, err := s.send(request{"DELETE", fmt.Sprint("/bench-idle-", i), ""}); err != nil {
				return err
			}
		}
	}
	return nil
}

// idleMapping returns a mapping with fields of the usual types, in objects of ten. All but the shared fields have names of their own.
func idleMapping(rng *rand.Rand, index, shared int) string {
	const perObject = 10
	types := []string{`"keyword","ignore_above":1024`, `"keyword"`, `"long"`, `"text"`, `"date"`, `"ip"`, `"float"`, `"boolean"`}
	objects := []string{`"message":{"type":"text"}`}
	for first := 0; first < idleFields; first += perObject {
		var fields []string
		for n := first; n < first+perObject; n++ {
			name := fmt.Sprint("field_", n)
			if n >= shared {
				name = fmt.Sprint(pick(rng, lexicon), "_", index, "_", n)
			}
			fields = append(fields, fmt.Sprintf(`%q:{"type":%s}`, name, types[n%len(types)]))
		}
		objects = append(objects, fmt.Sprintf(`"group_%d":{"properties":{%s}}`, first/perObject, strings.Join(fields, ",")))
	}
	return `{"properties":{` + strings.Join(objects, ",") + `}}`
}
