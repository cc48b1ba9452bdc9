package integration

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taut-search/taut/compat/settings"
	"github.com/taut-search/taut/server/node"
	"github.com/taut-search/taut/server/nodetest"
)

// cannotRun gives the reason why the commands that start so are not run.
// TestDocsNameWhatExists still looks for their targets and paths.
var cannotRun = map[string]string{
	"make ":      "it builds, installs or tests taut itself",
	"go test ":   "likewise",
	"docker ":    "it needs Docker",
	"useradd ":   "it changes the machine",
	"systemctl ": "likewise",

	"mkdir -p /etc/":            "likewise",
	"cp packaging/taut.service": "likewise",
}

// standIns replace what a test cannot have.
var standIns = []string{
	"/var/lib/taut", "data",
	"network.host=0.0.0.0", "xpack.security.enabled=true", // the same, on loopback
	"-u elastic ", "-u elastic:" + nodetest.Password + " ", // or curl would ask
	"some-program", `echo '{"level": "info"}'`,
	"go tool pprof", "curl -o cpu.prof", // pprof is interactive
	"seconds=10", "seconds=1",
}

// given is a shell script that makes what a page takes its reader to have.
var given = map[string]string{
	"api.md":   `echo 'cluster.name: logs' > taut.yml`,
	"load.md":  `printf 'title,year\nKindred,1979\n' > books.csv; echo '{"title": "Dawn"}' | gzip > more.ndjson.gz`,
	"query.md": `echo '{"level": "info", "message": "hello"}' | taut load logs; echo 'FROM logs' > report.esql`,
	"migrate.md": `for index in logs-1 shop; do echo '{"n": 1}' | taut load --url http://old:9200 $index; done; curl -XPOST ` +
		`old:9200/_refresh`,
}

// refusals are the answers to requests that need a broken cluster, once they have been understood.
var refusals = map[string]string{"/_cluster/reroute": "logs"}

// TestDocsExamples runs each page's examples in order, on a node of its own.
func TestDocsExamples(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("the examples need curl")
	}
	for _, page := range readPages(t) {
		t.Run(filepath.Base(page.path), func(t *testing.T) {
			s := newStage(t, page)
			for _, b := range page.blocks {
				s.runBlock(b)
			}
			for _, span := range page.spans {
				if requestLine.MatchString(span) {
					s.findEndpoint(parseRequests(span)[0])
				}
			}
		})
	}
}

// stage is a folder that looks like a built checkout, with a node running in it.
type stage struct {
	t        *testing.T
	node     *process
	baseArgs []string
	hosts    []string // that a command may name
	replacer *strings.Replacer
	pitID    string
}

func newStage(t *testing.T, p docPage) *stage {
	t.Chdir(t.TempDir())
	check(t, os.Mkdir("bin", 0o700))
	for link, target := range map[string]string{"bin/taut": binary, "taut": binary, "docs": filepath.Join(root, "docs")} {
		check(t, os.Symlink(target, link))
	}
	s := &stage{t: t, node: newProcess(t, "path.repo=backups", "bootstrap.password="+nodetest.Password)}
	s.baseArgs = s.node.args
	s.node.start()
	address := strings.TrimPrefix(s.node.URL, "http://")
	s.hosts = []string{address, strings.Replace(address, "127.0.0.1", "localhost", 1)}
	pairs := append([]string{"127.0.0.1:9200", s.hosts[0], "localhost:9200", s.hosts[1]}, standIns...)
	if strings.Contains(p.text, "old:9200") {
		old := newProcess(t, "path.data=old")
		old.start()
		s.hosts = append(s.hosts, strings.TrimPrefix(old.URL, "http://"))
		pairs = append(pairs, "old:9200", s.hosts[2])
	}
	s.replacer = strings.NewReplacer(pairs...)
	s.shell(s.replacer.Replace(given[filepath.Base(p.path)]))
	return s
}

func (s *stage) runBlock(b block) {
	firstLine, _, _ := strings.Cut(b.text, "\n")
	switch {
	case b.language == "text": // a picture or a command's output
	case b.language == "go":
		if !strings.Contains(readFile(s.t, filepath.Join(root, "server/tauttest/example_test.go")), b.text) {
			s.t.Errorf("this Go is not that of server/tauttest/example_test.go:\n%s", b.text)
		}
	case requestLine.MatchString(firstLine):
		for _, r := range parseRequests(b.text) {
			s.send(r)
		}
	default:
		for _, command := range splitCommands(b.text) {
			s.runCommand(s.replacer.Replace(command))
		}
	}
}

// inVain finds the failures that come with status 200, and searches that find nothing.
var inVain = regexp.MustCompile(
	`"errors" ?: ?true|"failed" ?: ?[1-9]|"failures" ?: ?\[\s*\{|"total" ?: ?(0\b|\{\s*"value" ?: ?0\b)|"count" ?: ?0,\s*"_shards"`)

func (s *stage) send(r *request) {
	reply := s.node.Do(r.method, r.path, strings.ReplaceAll(r.body, "PIT_ID", s.pitID))
	if mention, ok := refusals[r.path]; ok {
		reply.ExpectError(http.StatusNotFound, "index_not_found_exception", mention)
	} else if reply.Status != http.StatusOK && reply.Status != http.StatusCreated || inVain.MatchString(reply.Body) {
		s.t.Fatal(reply)
	} else if strings.Contains(r.path, "/_pit?") {
		s.pitID = reply.Get("id")
	}
}

// findEndpoint checks a request that a sentence mentions, whose index or body is left to the reader.
func (s *stage) findEndpoint(r *request) {
	reply := s.node.Do(r.method, r.path, r.body)
	if reply.Status == 0 || reply.Status == http.StatusMethodNotAllowed || strings.Contains(reply.Body, "no handler") ||
		strings.Contains(reply.Body, "unrecognized parameter") || strings.Contains(reply.Body, "not supported by taut") {
		s.t.Error(reply)
	}
}

var (
	startsNode = regexp.MustCompile(`^(?:bin/|\./)?taut(?: serve)?((?: +(?:-E|--config) \S+)*) *&?$`)
	runsTool   = regexp.MustCompile(
		`^(curl|echo|printf|(bin/|\./)?taut (load|query|migrate|check|repair|reset-password|new-cluster-key|version|(\w+ )?--help))( |$)`)
	namesHost   = regexp.MustCompile(`https?://([^/'" ]+)|\b([a-z][a-z.]*:\d{4,5}|\d+(?:\.\d+){3}:\d+)\b`)
	newPassword = regexp.MustCompile(`new password of the user elastic is:\s+(\S+)`)
)

func (s *stage) runCommand(command string) {
	for prefix := range cannotRun {
		if strings.HasPrefix(command, prefix) {
			return
		}
	}
	if match := startsNode.FindStringSubmatch(command); match != nil {
		s.restart(strings.Fields(match[1]))
		return
	}
	hosts := namesHost.FindAllStringSubmatch(command, -1)
	foreign := slices.ContainsFunc(hosts, func(m []string) bool { return !slices.Contains(s.hosts, m[1]+m[2]) })
	if !runsTool.MatchString(command) || foreign || strings.HasPrefix(command, "curl") && len(hosts) == 0 {
		s.t.Fatalf("there is no known way to check this example: %s", command)
	}
	if strings.Contains(command, "taut check") {
		check(s.t, s.node.signal(syscall.SIGTERM))
		defer s.node.start()
	}
	output := s.shell(command)
	if inVain.MatchString(output) {
		s.t.Fatalf("%s\ngave %s", command, output)
	} else if match := newPassword.FindStringSubmatch(output); match != nil {
		s.node.Client = s.node.As("elastic", match[1])
	}
}

func (s *stage) shell(script string) string {
	cmd := exec.CommandContext(s.t.Context(), "sh", "-ec", `curl() { command curl --fail --silent --show-error "$@"; }; `+script)
	cmd.Env = []string{"PATH=bin:" + os.Getenv("PATH"), "TAUT_URL=" + s.node.URL}
	output, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s\n%v: %s", script, err, output)
	}
	return string(output)
}

// restart gives the node an example's arguments, but its own ports. The settings of
// a node with other addresses are only validated.
func (s *stage) restart(args []string) {
	values := settings.Values{}
	for _, arg := range args {
		if name, value, ok := strings.Cut(arg, "="); ok {
			values[name] = settings.Text(value)
		}
	}
	if settings.NetworkHost.IsSet(values) || settings.SeedHosts.IsSet(values) {
		_, err := node.Resolve(values)
		check(s.t, err)
		return
	}
	check(s.t, s.node.signal(syscall.SIGTERM))
	s.node.args = slices.Concat(args, s.baseArgs)
	s.node.launch()
	if slices.Contains(args, "xpack.security.enabled=true") {
		const certificate = "data/security/http_ca.crt"
		for deadline := time.Now().Add(time.Minute); !exists(certificate) && time.Now().Before(deadline); {
			time.Sleep(10 * time.Millisecond)
		}
		s.node.Client = s.node.Trusting(certificate).As("elastic", nodetest.Password)
	}
	s.node.await()
}

var trailingComment = regexp.MustCompile(` +# .*`)

// splitCommands joins the lines that a backslash or an open quote continues.
func splitCommands(text string) (commands []string) {
	var command string
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		command += trailingComment.ReplaceAllString(line, "")
		if strings.Count(command, "'")%2 == 0 {
			commands, command = append(commands, strings.TrimSpace(command)), ""
		}
	}
	return slices.DeleteFunc(append(commands, command), func(c string) bool { return c == "" || c[0] == '#' })
}
