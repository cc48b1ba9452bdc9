// Command taut runs one node of an Elasticsearch-compatible search server, and
// holds the tools that go with it.
package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/alecthomas/kong"
)

// commands is the command line. A command is a file that holds a struct of its
// flags with a Run method, and one line here.
type commands struct {
	Serve         serveCommand         `cmd:"" default:"withargs" help:"Run a node. This is the default."`
	Load          loadCommand          `cmd:"" help:"Load NDJSON, JSON or CSV files into an index."`
	Query         queryCommand         `cmd:"" help:"Ask in ES|QL or SQL: one query, or a shell."`
	Migrate       migrateCommand       `cmd:"" help:"Copy indices from Elasticsearch or OpenSearch."`
	NewClusterKey newClusterKeyCommand `cmd:"" help:"Make the file by which the nodes of a cluster know each other."`
	ResetPassword resetPasswordCommand `cmd:"" help:"Give the user elastic a new password, from a node's machine."`
	Check         checkCommand         `cmd:"" help:"Verify every checksum in a data folder."`
	Repair        repairCommand        `cmd:"" help:"Save what can be read of a damaged data folder."`
	Version       versionCommand       `cmd:"" help:"Print the version."`
}

const description = `An Elasticsearch-compatible search server.

With no arguments it serves http://127.0.0.1:9200 from ./data. Change that with settings, as in "taut -E http.port=9201 -E path.data=DIR". "taut serve --help" lists them all.`

func main() {
	command := kong.Parse(grammar(os.Args[1:]), kong.Name("taut"), kong.Description(description), kong.Help(printHelp))
	if err := command.Run(); err != nil {
		fmt.Fprintln(os.Stderr, "taut:", err)
		os.Exit(1)
	}
}

// grammar returns the commands for kong to parse. For a plain start it leaves out all but serve,
// because describing their flags would add a megabyte to an idle node.
func grammar(args []string) any {
	if len(args) == 0 || slices.Contains([]string{"-E", "-c", "--config"}, args[0]) {
		return new(struct {
			Serve serveCommand `cmd:"" default:"withargs"`
		})
	}
	return new(commands)
}
