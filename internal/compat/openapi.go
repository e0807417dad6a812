package main

import (
	"fmt"
	"slices"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/oasdiff/oasdiff/checker"
	"github.com/oasdiff/oasdiff/diff"
	"github.com/oasdiff/oasdiff/load"
)

// severities lists where the project's promise differs from oasdiff's defaults. Whatever is above INFO fails.
var severities = map[string]checker.Level{
	// Clients are told to expect values that they do not know.
	"response-property-enum-value-added":  checker.INFO,
	"response-mediatype-enum-value-added": checker.INFO,

	// A client may rely on what an answer has only sometimes.
	"response-optional-property-removed": checker.ERR,
	"optional-response-header-removed":   checker.ERR,

	// A request that leaves a value out must keep its meaning.
	"request-parameter-default-value-changed": checker.ERR,
	"request-property-default-value-changed":  checker.ERR,

	// Deprecating something does not permit removing it.
	"api-path-removed-with-deprecation":                   checker.ERR,
	"api-removed-with-deprecation":                        checker.ERR,
	"request-parameter-removed-with-deprecation":          checker.ERR,
	"request-property-removed-with-deprecation":           checker.ERR,
	"response-required-property-removed-with-deprecation": checker.ERR,
}

// accessExtensions say which keys may call a route. oasdiff does not know their meaning.
var accessExtensions = []string{"x-role", "x-all-datasets"}

// compareOpenAPI returns the changes between two API descriptions that could break a client.
func compareOpenAPI(released, current string) ([]string, error) {
	before, err := loadOpenAPI(released)
	if err != nil {
		return nil, fmt.Errorf("reading the release's description: %w", err)
	}
	after, err := loadOpenAPI(current)
	if err != nil {
		return nil, fmt.Errorf("reading the current description: %w", err)
	}
	differences, sources, err := diff.GetWithOperationsSourcesMap(diff.NewConfig(), before, after)
	if err != nil {
		return nil, fmt.Errorf("running oasdiff: %w", err)
	}

	incompatible := accessChanges(before.Spec, after.Spec)
	config := checker.NewConfig(checker.GetAllChecks(), checker.WithSeverityLevels(severities))
	english := checker.NewDefaultLocalizer()
	for _, change := range checker.CheckBackwardCompatibility(config, differences, sources) {
		incompatible = append(incompatible, fmt.Sprintf("%s %s: %s [%s]",
			change.GetOperation(), change.GetPath(), change.GetUncolorizedText(english), change.GetId()))
	}
	slices.Sort(incompatible)
	return incompatible, nil
}

func loadOpenAPI(description string) (*load.SpecInfo, error) {
	return load.NewSpecInfoFromData(openapi3.NewLoader(), []byte(description), "openapi.yaml",
		load.WithFlattenAllOf(), load.WithFlattenParams())
}

// accessChanges finds the routes that take other keys than they did. Fewer keys would lock callers out, and more
// would give keys a power that their owners did not grant.
func accessChanges(before, after *openapi3.T) []string {
	var changes []string
	for path, item := range before.Paths.Map() {
		currentItem := after.Paths.Find(path)
		for method, released := range item.Operations() {
			if currentItem == nil || currentItem.GetOperation(method) == nil {
				continue // oasdiff reports removed routes.
			}

			for _, name := range accessExtensions {
				was := released.Extensions[name]
				is := currentItem.GetOperation(method).Extensions[name]
				if was != is {
					changes = append(changes, fmt.Sprintf("%s %s: %s changed from %v to %v", method, path, name, was, is))
				}
			}
		}
	}
	return changes
}
