package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/taut-search/taut/compat/settings"
)

// envPrefix marks a setting in the environment, where "_" stands for a dot and
// "__" for an underscore.
const envPrefix = "TAUT_SETTING_"

// settingFlags are shared by the commands that work on a node's own files.
type settingFlags struct {
	Settings []string `name:"set" short:"E" sep:"none" placeholder:"NAME=VALUE" help:"Give a setting. Repeatable."`
	Config   string   `short:"c" type:"existingfile" env:"TAUT_CONFIG" placeholder:"FILE" help:"Read settings from a YAML file."`
}

func (f *settingFlags) read() (settings.Values, error) {
	return readSettings(f.Config, os.Environ(), f.Settings)
}

// readSettings merges the sources of settings. Flags override the environment, which overrides the
// file.
func readSettings(file string, environment, flags []string) (settings.Values, error) {
	values := settings.Values{}
	if file != "" {
		text, err := os.ReadFile(file)
		if err == nil {
			values, err = settings.FromYAML(text)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	for _, variable := range environment {
		key, value, _ := strings.Cut(variable, "=")
		if name, ok := settingOfVariable(key); ok {
			values[name] = settings.Text(value)
		}
	}
	for _, flag := range flags {
		name, value, ok := strings.Cut(flag, "=")
		if !ok {
			return nil, fmt.Errorf("-E %s: a setting is written NAME=VALUE", flag)
		}
		values[name] = settings.Text(value)
	}
	return values, nil
}

// settingOfVariable returns the setting that an environment variable stands for. It also accepts a
// variable that is named exactly like a setting, as container files use them. A dotted name counts
// only if its first word starts a known setting.
func settingOfVariable(key string) (name string, ok bool) {
	if key == "ELASTIC_PASSWORD" {
		return settings.BootstrapPassword.Name, true
	}
	if coded, ok := strings.CutPrefix(key, envPrefix); ok {
		return strings.NewReplacer("__", "_", "_", ".").Replace(strings.ToLower(coded)), true
	}
	family, _, dotted := strings.Cut(key, ".")
	return key, dotted && slices.ContainsFunc(slices.Concat(settings.Node.Definitions(), settings.Cluster.Definitions()),
		func(d *settings.Definition) bool { return strings.HasPrefix(d.Name, family+".") })
}

// printHelp adds the settings to the help of serve.
func printHelp(options kong.HelpOptions, ctx *kong.Context) error {
	options.Compact = true
	if err := kong.DefaultHelpPrinter(options, ctx); err != nil || ctx.Selected() == nil || ctx.Selected().Name != "serve" {
		return err
	}
	var help strings.Builder
	fmt.Fprintf(&help, "\nA flag overrides the environment (%sHTTP_PORT=9201), which overrides the file.\n", envPrefix)
	list := func(title string, table *settings.Table) {
		fmt.Fprintf(&help, "\n%s:\n", title)
		for _, d := range table.Definitions() {
			fmt.Fprintf(&help, "  %s\n        %s\n", strings.TrimSuffix(d.Name+"="+d.Default, "="), d.Help)
		}
	}
	list("Node settings, with their defaults", settings.Node)
	list("Cluster settings, which PUT /_cluster/settings overrides", settings.Cluster)
	_, err := fmt.Fprint(ctx.Stdout, &help)
	return err
}
