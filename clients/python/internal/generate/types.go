package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

const typesHeader = generatedNotice + `"""The types of the API's bodies, answers and options. At run time each object is a plain dict."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Annotated, Any, Literal, NotRequired, TypeAlias, TypedDict

Time: TypeAlias = Annotated[str, "time"]
"""A date or a time in RFC 3339."""

ID: TypeAlias = str | int | float
"""An ID in a request. A whole number stands for its digits, so 7 and 7.0 are both "7"."""
`

// A typesModule collects the code of types.py. It writes a type on its first use, and so after those that it refers to.
type typesModule struct {
	code    strings.Builder
	schemas openapi3.Schemas
	// written has the schema behind each name in use.
	written map[string]*openapi3.Schema
}

// A field is a key of a TypedDict.
type field struct {
	name, annotation, description string
	required                      bool
}

func newTypesModule(schemas openapi3.Schemas) *typesModule {
	m := &typesModule{schemas: schemas, written: map[string]*openapi3.Schema{"Time": nil, "ID": nil}}
	m.code.WriteString(typesHeader)
	return m
}

// addRemaining writes the schemas that no operation refers to, such as those of jobs' results.
func (m *typesModule) addRemaining() error {
	for _, name := range slices.Sorted(maps.Keys(m.schemas)) {
		if _, err := m.named(name, m.schemas[name].Value); err != nil {
			return err
		}
	}
	return nil
}

// annotation returns a schema's Python type. An object that has no name of its own gets inlineName.
func (m *typesModule) annotation(schema *openapi3.SchemaRef, inlineName string) (string, error) {
	switch {
	case schema.Ref != "":
		name := path.Base(schema.Ref)
		return m.named(name, m.schemas[name].Value) // The reference's own value may be a copy with another description.
	case len(schema.Value.Properties) > 0:
		return m.named(inlineName, schema.Value)
	default:
		return m.union(schema.Value, inlineName)
	}
}

// named writes a schema as a TypedDict or an alias unless that has been done, and returns what refers to it.
func (m *typesModule) named(name string, schema *openapi3.Schema) (string, error) {
	isObject := len(schema.Properties) > 0

	reference := name
	if isObject && schema.Type.IncludesNull() {
		reference += " | None"
	}

	earlier, isTaken := m.written[name]
	if isTaken && earlier != schema {
		return "", fmt.Errorf("two types would be named %s", name)
	}
	if isTaken {
		return reference, nil
	}
	m.written[name] = schema

	write := m.writeAlias
	if isObject {
		write = m.writeObject
	}
	if err := write(name, schema); err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return reference, nil
}

func (m *typesModule) writeAlias(name string, schema *openapi3.Schema) error {
	annotation, err := m.union(schema, name)
	if err != nil {
		return err
	}

	fmt.Fprintf(&m.code, "\n\n%s: TypeAlias = %s\n%s", name, annotation, docstring("", schema.Description))
	return nil
}

func (m *typesModule) writeObject(name string, schema *openapi3.Schema) error {
	if len(schema.AllOf)+len(schema.AnyOf)+len(schema.OneOf) > 0 {
		return errors.New("properties beside allOf, anyOf or oneOf are not supported")
	}

	var fields []field
	for _, key := range inWrittenOrder(schema.Properties) {
		property := schema.Properties[key]
		annotation, err := m.annotation(property, name+pascalCase(key))
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}

		required := slices.Contains(schema.Required, key)
		fields = append(fields, field{key, annotation, property.Value.Description, required})
	}

	m.writeTypedDict(name, schema.Description, fields)
	return nil
}

func (m *typesModule) writeTypedDict(name, description string, fields []field) {
	// A class cannot have a key such as "from".
	if slices.ContainsFunc(fields, func(f field) bool { return !isIdentifier(f.name) }) {
		fmt.Fprintf(&m.code, "\n\n%s = TypedDict(%q, {\n", name, name)
		for _, f := range fields {
			fmt.Fprintf(&m.code, "    %q: %s,\n", f.name, f.qualified())
		}
		fmt.Fprintf(&m.code, "})\n%s", docstring("", description))
		return
	}

	fmt.Fprintf(&m.code, "\n\nclass %s(TypedDict):\n", name)
	if description != "" {
		m.code.WriteString(docstring("    ", description) + "\n")
	}
	for _, f := range fields {
		fmt.Fprintf(&m.code, "    %s: %s\n%s", f.name, f.qualified(), docstring("    ", f.description))
	}
}

func (f field) qualified() string {
	if f.required {
		return f.annotation
	}
	return "NotRequired[" + f.annotation + "]"
}

// union returns the type of a schema without properties, which may have several alternatives.
func (m *typesModule) union(schema *openapi3.Schema, inlineName string) (string, error) {
	if len(schema.AllOf) > 0 {
		return "", errors.New("allOf is not supported")
	}

	var alternatives []string
	for i, alternative := range slices.Concat(schema.OneOf, schema.AnyOf) {
		annotation, err := m.annotation(alternative, fmt.Sprint(inlineName, i+1))
		if err != nil {
			return "", err
		}
		alternatives = append(alternatives, annotation)
	}

	for _, jsonType := range schema.Type.Slice() {
		annotation, err := m.ofJSONType(jsonType, schema, inlineName)
		if err != nil {
			return "", err
		}
		alternatives = append(alternatives, annotation)
	}

	return cmp.Or(strings.Join(alternatives, " | "), "Any"), nil
}

func (m *typesModule) ofJSONType(jsonType string, schema *openapi3.Schema, inlineName string) (string, error) {
	switch jsonType {
	case openapi3.TypeNull:
		return "None", nil
	case openapi3.TypeBoolean:
		return "bool", nil
	case openapi3.TypeInteger:
		return "int", nil
	case openapi3.TypeNumber:
		return "float", nil
	case openapi3.TypeString:
		return stringType(schema), nil
	case openapi3.TypeArray:
		element, err := m.member(schema.Items, inlineName)
		return "list[" + element + "]", err
	case openapi3.TypeObject:
		value, err := m.member(schema.AdditionalProperties.Schema, inlineName)
		return "dict[str, " + value + "]", err
	default:
		return "", fmt.Errorf("the type %q is not supported", jsonType)
	}
}

// member returns the type of an array's elements or of a map's values.
func (m *typesModule) member(schema *openapi3.SchemaRef, inlineName string) (string, error) {
	if schema == nil {
		return "Any", nil
	}
	return m.annotation(schema, inlineName+"Member")
}

func stringType(schema *openapi3.Schema) string {
	var values []string
	for _, value := range schema.Enum {
		if text, ok := value.(string); ok { // The type has any null.
			values = append(values, text)
		}
	}

	switch {
	case len(values) > 0:
		return "Literal[" + quoted(values) + "]"
	case schema.Format == "date-time" || schema.Format == "date":
		return "Time"
	default:
		return "str"
	}
}

// inWrittenOrder returns the names of properties as openapi.yaml orders them.
func inWrittenOrder(properties openapi3.Schemas) []string {
	position := func(name string) *openapi3.Location {
		property := properties[name]
		if property.Ref != "" {
			return property.Origin.Key
		}
		return property.Value.Origin.Key
	}

	return slices.SortedFunc(maps.Keys(properties), func(a, b string) int {
		first, second := position(a), position(b)
		return cmp.Or(cmp.Compare(first.Line, second.Line), cmp.Compare(first.Column, second.Column))
	})
}
