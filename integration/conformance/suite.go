package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// suite is the cases to run. Its list alone decides which: "skip" and "requires" are not read.
type suite struct {
	tests string // the folder
	api   api
	cases []testCase
}

type testCase struct{ area, name string } // name is "FILE: TITLE"

type result struct {
	testCase
	failure error
}

func firstThatExists(paths ...string) string {
	for _, path := range paths {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return ""
}

func openSuite(folder, list, spec string) (s *suite, err error) {
	s = &suite{tests: firstThatExists(filepath.Join(folder, "tests"), folder)}
	if folder == "" || s.tests == "" {
		return nil, errors.New("give a folder of YAML tests: make conformance SUITE=DIR")
	}
	if s.api, err = readAPI(cmp.Or(spec, firstThatExists(filepath.Join(folder, "api.json"),
		filepath.Join(folder, "..", "api")))); err != nil {
		return nil, fmt.Errorf("cannot read the API's specification: %w", err)
	}
	list = cmp.Or(list, firstThatExists(filepath.Join(folder, "cases.tsv")))
	if list != "" {
		return s, s.readList(list)
	}
	return s, fs.WalkDir(os.DirFS(s.tests), ".", func(file string, _ fs.DirEntry, err error) error {
		if err == nil && filepath.Ext(file) == ".yml" {
			err = s.addFile(file)
		}
		return err
	})
}

// readList takes each name from a line's last column, and its area from the first, if there are several.
func (s *suite) readList(path string) error {
	text, err := os.ReadFile(path)
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		columns := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		c := testCase{"all", columns[len(columns)-1]}
		if len(columns) > 1 {
			c.area = columns[0]
		}
		if strings.Contains(c.name, ": ") {
			s.cases = append(s.cases, c)
		}
	}
	return err
}

func (s *suite) addFile(file string) error {
	sections, err := s.read(file)
	area, _, _ := strings.Cut(file, "/")
	for _, section := range sections {
		if !slices.Contains([]string{"setup", "teardown", "requires"}, section.key) {
			s.cases = append(s.cases, testCase{area, file + ": " + section.key})
		}
	}
	return err
}

// keep drops the cases that no word selects, as their area or the start of their name.
func (s *suite) keep(words []string) {
	s.cases = slices.DeleteFunc(s.cases, func(c testCase) bool {
		return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool {
			return word == c.area || strings.HasPrefix(c.name, word)
		})
	})
}

// read returns a file's lists of steps, by their titles.
func (s *suite) read(file string) (sections object, err error) {
	in, err := os.Open(filepath.Join(s.tests, file))
	if err != nil {
		return nil, err
	}
	defer in.Close()
	for decoder := yaml.NewDecoder(in); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return sections, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		for _, section := range members(fromYAML(&document)) {
			sections.set(section.key, section.value)
		}
	}
}

func (s *suite) run(url string) (results []result) {
	c := newClient(url)
	for _, next := range s.cases {
		results = append(results, result{next, s.runCase(c, next.name)})
	}
	return results
}

func (s *suite) runCase(c *client, name string) error {
	file, title, _ := strings.Cut(name, ": ")
	sections, err := s.read(file)
	if err != nil {
		return err
	} else if sections.index(title) < 0 {
		return errors.New("the file has no such case")
	} else if err := c.wipe(); err != nil {
		return err
	}
	session := &session{client: c, api: s.api, stash: object{{"body", nil}}}
	err = session.run(slices.Concat(elements(sections.get("setup")), elements(sections.get(title))))
	_ = session.run(elements(sections.get("teardown"))) // the next wipe makes up for it
	return err
}
