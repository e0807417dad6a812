package main

import (
	"bytes"
	"context"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
)

// A goModule reads the types of a module and of its dependencies from what the compiler has cached of them.
type goModule struct {
	root     string
	importer types.Importer
	// exportFiles maps an import path to the file that holds the compiler's export data.
	exportFiles map[string]string
}

func newGoModule(root string) *goModule {
	m := &goModule{root: root, exportFiles: map[string]string{}}
	m.importer = importer.ForCompiler(token.NewFileSet(), "gc", m.openExportData)
	return m
}

// stubs describes the packages that another module can import.
func (m *goModule) stubs() (string, error) {
	module, err := m.goList("-m")
	if err != nil {
		return "", err
	}
	paths, err := m.goList("-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...")
	if err != nil {
		return "", err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return strings.Contains(path+"/", "/internal/") })

	if err := m.compile(paths...); err != nil {
		return "", err
	}
	var public []*types.Package
	for _, path := range paths {
		pkg, err := m.importer.Import(path)
		if err != nil {
			return "", fmt.Errorf("importing %s: %w", path, err)
		}
		public = append(public, pkg)
	}
	return writeStubs(module[0], public), nil
}

// compareStubs returns the changes that apidiff finds incompatible.
func (m *goModule) compareStubs(released, current string) ([]string, error) {
	before, err := m.typeCheck(released)
	if err != nil {
		return nil, fmt.Errorf("reading the release's stubs: %w", err)
	}
	after, err := m.typeCheck(current)
	if err != nil {
		return nil, fmt.Errorf("reading the current stubs: %w", err)
	}

	var incompatible []string
	for _, change := range apidiff.Changes(before, after).Changes {
		if !change.Compatible {
			incompatible = append(incompatible, change.Message)
		}
	}
	return incompatible, nil
}

func (m *goModule) typeCheck(stubs string) (*types.Package, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "stubs", stubs, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}

	config := types.Config{Importer: m.importer, IgnoreFuncBodies: true}
	return config.Check("stubs", files, []*ast.File{file}, nil)
}

func (m *goModule) openExportData(path string) (io.ReadCloser, error) {
	// A release's stubs may import a package that the module has stopped using.
	if m.exportFiles[path] == "" {
		if err := m.compile(path); err != nil {
			return nil, err
		}
	}
	return os.Open(m.exportFiles[path])
}

// compile builds packages and their dependencies, and notes where their export data is.
func (m *goModule) compile(paths ...string) error {
	lines, err := m.goList(append([]string{"-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...)
	if err != nil {
		return err
	}

	for _, line := range lines {
		path, file, _ := strings.Cut(line, " ")
		m.exportFiles[path] = file
	}
	return nil
}

// goList runs "go list" in the module, and returns the lines that it prints.
func (m *goModule) goList(args ...string) ([]string, error) {
	var stderr bytes.Buffer
	command := exec.CommandContext(context.Background(), "go", "list")
	command.Args = append(command.Args, args...)
	command.Dir = m.root
	command.Stderr = &stderr

	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("listing the packages in %s: %w\n%s", m.root, err, &stderr)
	}
	return strings.FieldsFunc(string(output), func(r rune) bool { return r == '\n' }), nil
}
