// Command conformance runs cases from a folder of Elasticsearch's YAML REST tests
// against a taut that it starts on loopback. See docs/compatibility.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const startTimeout = time.Minute

func main() {
	binary := flag.String("server", "bin/taut", "the binary to start")
	folder := flag.String("suite", "", "the folder of YAML tests, or one that has it as tests/")
	list := flag.String("cases", "", "a file with a line \"FILE: TITLE\" for each case; by default SUITE/cases.tsv, or else every case")
	spec := flag.String("api", "", "the API's specification, as a file or folder; by default SUITE/api.json or SUITE/../api")
	passed := flag.String("passed", "", "a file to write the names of the passing cases to")
	verbose := flag.Bool("v", false, "say why each case failed")
	flag.Parse()
	s, err := openSuite(*folder, *list, *spec)
	if err == nil {
		s.keep(flag.Args())
		err = withServer(*binary, func(url string) error { return report(os.Stdout, s.run(url), *verbose, *passed) })
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func report(out io.Writer, results []result, verbose bool, passedFile string) error {
	var areas, passed []string
	passes, cases := map[string]int{}, map[string]int{}
	for _, r := range results {
		cases[r.area]++
		if !slices.Contains(areas, r.area) {
			areas = append(areas, r.area)
		}
		if r.failure == nil {
			passes[r.area], passed = passes[r.area]+1, append(passed, r.name+"\n")
		} else if verbose {
			fmt.Fprintf(out, "FAIL %s\n     %v\n", r.name, r.failure)
		}
	}
	for _, area := range areas {
		fmt.Fprintf(out, "%-14s%5d of %d\n", area, passes[area], cases[area])
	}
	fmt.Fprintf(out, "%d passed, %d failed\n", len(passed), len(results)-len(passed))
	if passedFile != "" {
		if err := os.WriteFile(passedFile, []byte(strings.Join(passed, "")), 0o600); err != nil {
			return err
		}
	}
	if len(passed) == 0 || len(passed) < len(results) {
		return errors.New("not every case passed")
	}
	return nil
}

// serverSettings are those that Elasticsearch's own tests assume.
var serverSettings = []string{"node.attr.testattr=test", "action.destructive_requires_name=false"}

// withServer runs a node on a folder of its own, as each case deletes all that is stored.
func withServer(binary string, use func(url string) error) error {
	folder, err := os.MkdirTemp("", "taut-conformance")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := free.Addr().(*net.TCPAddr)
	free.Close()
	server := exec.Command(binary, "-Epath.data="+filepath.Join(folder, "data"), "-Epath.repo="+filepath.Join(folder, "repo"),
		fmt.Sprint("-Ehttp.port=", address.Port), "-Etransport.port=0")
	for _, setting := range serverSettings {
		server.Args = append(server.Args, "-E"+setting)
	}
	server.Stderr = os.Stderr
	if server.Start() != nil {
		return fmt.Errorf("cannot start %s: run make build", binary)
	}
	defer func() { _, _ = server.Process.Kill(), server.Wait() }() // it has no more to say
	url := "http://" + address.String()
	for deadline := time.Now().Add(startTimeout); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if status, _, _ := newClient(url).send(request{method: http.MethodGet, target: "/_cluster/health"}); status == http.StatusOK {
			return use(url)
		}
	}
	return errors.New("the server did not start")
}
