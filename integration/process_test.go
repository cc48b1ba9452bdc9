package integration

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/taut-search/taut/server/nodetest"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "taut-integration")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "taut")
	if output, err := exec.Command("go", "build", "-trimpath", "-pgo=off", "-o", binary, "../cmd/taut").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v: %s", err, output))
	}
	m.Run()
}

// process is one taut, which can be started again on the same data and ports.
type process struct {
	nodetest.Client
	t    *testing.T
	args []string
	cmd  *exec.Cmd

	binary string    // in place of the usual one
	log    io.Writer // in place of the test's output
}

// freePorts picks below the range of outgoing connections, so that none of those
// takes a port while its process is down.
func freePorts(count int) (ports []int) {
	for port := 20000 + os.Getpid()%10000; len(ports) < count; port++ {
		if l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			ports = append(ports, port)
			_ = l.Close()
		}
	}
	return ports
}

// newProcess prepares a lone node, with settings written name=value.
func newProcess(t *testing.T, settings ...string) *process {
	ports := freePorts(2)
	p := &process{Client: nodetest.NewClient(t, fmt.Sprint("127.0.0.1:", ports[0])), t: t}
	for _, setting := range append(settings, fmt.Sprint("http.port=", ports[0]), fmt.Sprint("transport.port=", ports[1]),
		"cluster.routing.allocation.disk.threshold_enabled=false") {
		p.args = append(p.args, "-E"+setting)
	}
	t.Cleanup(func() { _ = p.signal(syscall.SIGKILL) })
	return p
}

func startCluster(t *testing.T, size int, settings ...string) (nodes []*process) {
	ports := freePorts(2 * size)
	var names, seeds []string
	for i := range size {
		names, seeds = append(names, fmt.Sprint("n", i+1)), append(seeds, fmt.Sprint("127.0.0.1:", ports[size+i]))
	}
	for i, name := range names {
		p := &process{Client: nodetest.NewClient(t, fmt.Sprint("127.0.0.1:", ports[i])), t: t, args: []string{
			"-Enode.name=" + name, "-Epath.data=" + t.TempDir(), fmt.Sprint("-Ehttp.port=", ports[i]),
			fmt.Sprint("-Etransport.port=", ports[size+i]),
			"-Ediscovery.seed_hosts=" + strings.Join(seeds, ","), "-Ecluster.initial_master_nodes=" + strings.Join(names, ","),
			"-Ecluster.routing.allocation.disk.threshold_enabled=false",
		}}
		p.args = append(p.args, settings...)
		p.start()
		t.Cleanup(func() { _ = p.signal(syscall.SIGKILL) })
		nodes = append(nodes, p)
	}
	awaitGreen(nodes)
	return nodes
}

func (p *process) start() {
	p.launch()
	p.await()
}

func (p *process) launch() {
	p.cmd = exec.Command(cmp.Or(p.binary, binary), p.args...)
	p.cmd.Stderr = cmp.Or(p.log, p.t.Output())
	if err := p.cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
}

func (p *process) await() {
	for deadline := time.Now().Add(time.Minute); p.Do("HEAD", "/", "").Status != http.StatusOK; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatal("the node never answered")
		}
	}
}

// signal returns how the process ended.
func (p *process) signal(s os.Signal) error {
	if err := p.cmd.Process.Signal(s); err != nil {
		return err
	}
	return p.cmd.Wait()
}

func awaitGreen(nodes []*process) {
	for _, p := range nodes {
		p.Must("GET", fmt.Sprint("/_cluster/health?timeout=90s&wait_for_status=green&wait_for_no_relocating_shards&wait_for_nodes=",
			len(nodes)), "")
	}
}

func TestSecondProcessIsRefused(t *testing.T) {
	p := startCluster(t, 1)[0]
	output, err := exec.Command(binary, append(p.args, "-Ehttp.port=0", "-Etransport.port=0")...).CombinedOutput()
	if err == nil || !strings.Contains(string(output), "path.data") {
		t.Errorf("got %v: %s", err, output)
	}
	p.Must("PUT", "/a/_doc/1", "{}")
}
