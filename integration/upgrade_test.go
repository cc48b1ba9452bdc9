package integration

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

const novelMapping = `{"properties":{"f":{"type":"novel"}}}`

// buildNextRelease builds a taut with one more field type. Its feature level comes from the environment.
func buildNextRelease(t *testing.T) string {
	dir, replaced := t.TempDir(), map[string]string{}
	for file, change := range map[string]*strings.Replacer{
		"../cluster/state/level.go": strings.NewReplacer(
			"import (", `import ("os"`, "const FeatureLevel =", `var FeatureLevel = len(os.Getenv("NEXT_LEVEL")) +`),
		"../dsl/mapping/field.go": strings.NewReplacer(
			"types = []*fieldType{", `novel := *keywordType; novel.name = "novel"; types = []*fieldType{&novel,`),
	} {
		original, err := filepath.Abs(file)
		check(t, err)
		replaced[original] = filepath.Join(dir, filepath.Base(file))
		check(t, os.WriteFile(replaced[original], []byte(change.Replace(readFile(t, file))), 0o600))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replaced})
	check(t, err)
	next, overlayFile := filepath.Join(dir, "taut"), filepath.Join(dir, "overlay.json")
	check(t, os.WriteFile(overlayFile, overlay, 0o600))
	build := exec.Command("go", "build", "-trimpath", "-pgo=off", "-overlay", overlayFile, "-o", next, "../cmd/taut")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return next
}

func TestUpgrades(t *testing.T) {
	next := buildNextRelease(t)
	t.Run("rolling", func(t *testing.T) { upgradeOneByOne(t, next) })
	t.Run("without a new level", func(t *testing.T) { mixBuildsOfOneLevel(t, next) })
}

func upgradeOneByOne(t *testing.T, next string) {
	t.Setenv("NEXT_LEVEL", "+")
	nodes := startCluster(t, 3)
	nodes[0].Must("PUT", "/a", `{"settings":{"number_of_shards":3}}`)
	awaitGreen(nodes)
	var written atomic.Int64
	for i, p := range nodes {
		via := nodes[(i+1)%len(nodes)]
		var upgraded atomic.Bool
		var load sync.WaitGroup
		load.Go(func() {
			for !upgraded.Load() && !t.Failed() {
				n := written.Add(1)
				via.Do("PUT", fmt.Sprint("/a/_doc/", n), fmt.Sprintf(`{"field%d":1}`, n%200)).Expect(http.StatusCreated)
			}
		})
		check(t, p.signal(syscall.SIGTERM))
		p.binary = next
		p.start()
		awaitGreen(nodes)
		upgraded.Store(true)
		load.Wait()
		if i == len(nodes)-1 {
			break
		}
		p.Do("PUT", "/a/_mapping", novelMapping).ExpectError(http.StatusBadRequest, "illegal_argument_exception", "must be upgraded")
		nodes[2].Do("PUT", "/a/_mapping", novelMapping).ExpectError(http.StatusBadRequest, "mapper_parsing_exception", "novel")
		p.Must("PUT", fmt.Sprint("/b", i), `{"mappings":{"properties":{"f":{"type":"keyword"}}}}`)
	}
	nodes[0].Must("PUT", "/a/_mapping", novelMapping)
	nodes[0].Must("PUT", "/a/_doc/novel?refresh", `{"f":"x"}`)
	nodes[0].Must("POST", "/a/_refresh", "")
	for _, p := range nodes {
		p.Do("GET", "/a/_count?preference=_local", "").Expect(http.StatusOK, "count", fmt.Sprint(written.Load()+1))
		p.Do("GET", "/a/_count?q=f:x", "").Expect(http.StatusOK, "count", "1")
	}
}

func mixBuildsOfOneLevel(t *testing.T, next string) {
	nodes := startCluster(t, 3)
	nodes[0].Must("PUT", "/a", "")
	for _, p := range nodes[:2] {
		check(t, p.signal(syscall.SIGTERM))
		p.binary = next
		p.start()
		awaitGreen(nodes)
	}
	old := nodes[2]
	check(t, old.signal(syscall.SIGTERM)) // so that it is not the master, which would refuse the mapping
	var log strings.Builder
	old.log = &log
	old.start()
	awaitGreen(nodes)

	nodes[0].Must("PUT", "/a/_mapping", novelMapping)
	if err := old.cmd.Wait(); err == nil || !strings.Contains(log.String(), "the master accepted the command [put_mapping]") {
		t.Errorf("the node ended with %v: %s", err, log.String())
	}
	old.binary = next
	old.start()
	awaitGreen(nodes)
	old.Do("GET", "/a/_mapping", "").Expect(http.StatusOK, "a.mappings.properties.f.type", "novel")
}
