// Command generate writes the parts of the Python package that openapi.yaml can give: types.py, with a type for each
// schema and for each operation's options, and _api.py, with a method for each operation.
//
// It knows only as much of OpenAPI as that file uses, and fails on anything else rather than guess.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/getkin/kin-openapi/openapi3"
)

//go:generate go run . ../../../../openapi.yaml ../../src/covisit

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: generate OPENAPI_FILE PACKAGE_FOLDER")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(source, folder string) error {
	description, err := os.ReadFile(source) //nolint:gosec // The caller names the file.
	if err != nil {
		return fmt.Errorf("reading the API's description: %w", err)
	}

	modules, err := generate(description)
	if err != nil {
		return fmt.Errorf("generating Python from %s: %w", source, err)
	}

	for name, code := range modules {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(code), 0o644); err != nil { //nolint:gosec // It is source code.
			return fmt.Errorf("writing the package: %w", err)
		}
	}
	return nil
}

// generate returns the code of each module by its file's name.
func generate(description []byte) (map[string]string, error) {
	loader := openapi3.NewLoader()
	loader.IncludeOrigin = true // Positions give the order of an object's fields, and so of a DataFrame's columns.

	document, err := loader.LoadFromData(description)
	if err != nil {
		return nil, err
	}

	types := newTypesModule(document.Components.Schemas)
	api, err := writeAPI(document, types)
	if err != nil {
		return nil, err
	}
	if err := types.addRemaining(); err != nil {
		return nil, err
	}

	return map[string]string{"_api.py": api, "types.py": types.code.String()}, nil
}
