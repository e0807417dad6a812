package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

const apiHeader = generatedNotice + `"""A method for each operation of the HTTP API."""

import os
from typing import Any, Unpack, cast

from covisit import types
from covisit._requests import Route
from covisit._session import Session
from covisit._uploads import Data


class API:
    """Every operation under its ID in openapi.yaml. Answers are plain dicts, and nothing here warns or polls a job."""

    def __init__(self, session: Session) -> None:
        self._session = session
`

const idempotencyHeader = "Idempotency-Key"

// repeatableWrites are the writes whose repeat changes nothing and gets the same answer, though their method does not
// say so. A DELETE is not among them, since its repeat would get 404.
var repeatableWrites = []string{"eraseUsers", "mergeUser", "patchSettings", "previewSettings", "stopExperiment"}

// optionTypes widens the text parameters that are more natural as other Python values. _requests.py encodes those.
var optionTypes = map[string]string{
	"columns": "str | Mapping[str, str | int]",
	"context": "str | Mapping[str, Any]",
	"exclude": "Iterable[ID]",
	"fields":  "str | Iterable[str]",
	"from":    "str | date",
	"item":    "Iterable[ID]",
	"max_per": "Iterable[str] | Mapping[str, int]",
	"until":   "str | date",
	"user":    "ID",
}

// typeName finds the names in an annotation that come from types.py.
var typeName = regexp.MustCompile(`\b[A-Z]\w*`)

// An operation is a route with one HTTP method.
type operation struct {
	*openapi3.Operation
	method, path string
}

// A signature collects a method's parameters, with the arguments that pass them on to the session.
type signature struct {
	parameters, arguments []string
}

func (s *signature) add(parameter, argument string) {
	s.parameters = append(s.parameters, parameter)
	s.arguments = append(s.arguments, argument)
}

// writeAPI returns the code of _api.py, and adds the types that it uses to types.py.
func writeAPI(document *openapi3.T, types *typesModule) (string, error) {
	var operations []operation
	for route, item := range document.Paths.Map() {
		for method, op := range item.Operations() {
			op.Parameters = slices.Concat(item.Parameters, op.Parameters)
			operations = append(operations, operation{op, method, route})
		}
	}
	slices.SortFunc(operations, func(a, b operation) int { return cmp.Compare(a.OperationID, b.OperationID) })

	var code strings.Builder
	code.WriteString(apiHeader)
	for _, op := range operations {
		method, err := op.pythonMethod(types)
		if err != nil {
			return "", fmt.Errorf("%s %s: %w", op.method, op.path, err)
		}
		code.WriteString(method)
	}
	return code.String(), nil
}

func (op operation) pythonMethod(types *typesModule) (string, error) {
	s := signature{parameters: []string{"self"}, arguments: []string{"route"}}
	op.addPath(&s)

	call, err := op.addBody(&s, types)
	if err != nil {
		return "", err
	}

	result := "None"
	if op.Extensions["x-streams"] == true {
		call = "download"
		s.add("to: str | os.PathLike[str]", "to=to")
	} else {
		result, err = op.result(types)
		if err != nil {
			return "", err
		}
	}

	if err := op.addOptions(&s, types); err != nil {
		return "", err
	}

	arguments := strings.Join(s.arguments, ", ")

	var statement string
	switch result {
	case "None":
		statement = fmt.Sprintf("self._session.%s(%s)", call, arguments)
	case "str":
		statement = fmt.Sprintf("return self._session.text(%s)", arguments)
	default:
		statement = fmt.Sprintf("return cast(%s, self._session.%s(%s))", result, call, arguments)
	}

	return fmt.Sprintf("\n    def %s(%s) -> %s:\n%s        route = %s\n        %s\n",
		snakeCase(op.OperationID), strings.Join(s.parameters, ", "), result,
		docstring("        ", op.Summary+".\n\n"+op.Description), op.route(), statement), nil
}

// addPath adds a positional parameter for each of the path's.
func (op operation) addPath(s *signature) {
	var entries []string
	for _, p := range op.parametersIn(openapi3.ParameterInPath) {
		annotation := "str"
		if op.isOverridable(p.Name) {
			annotation = "types.ID"
		}

		s.parameters = append(s.parameters, snakeCase(p.Name)+": "+annotation)
		entries = append(entries, fmt.Sprintf("%q: %s", p.Name, snakeCase(p.Name)))
	}
	s.arguments = append(s.arguments, "{"+strings.Join(entries, ", ")+"}")
}

// addBody adds the parameter for the request's body, if there is one. It returns the session's method that sends it.
func (op operation) addBody(s *signature, types *typesModule) (string, error) {
	if op.RequestBody == nil {
		return "call", nil
	}

	body := op.RequestBody.Value
	if body.Content["*/*"] != nil {
		s.add("data: Data", "data=data")
		return "upload", nil
	}

	content := cmp.Or(body.Content["application/json"], body.Content["application/merge-patch+json"])
	if content == nil {
		return "", errors.New("a body must be JSON or a file")
	}

	annotation, err := types.annotation(content.Schema, pascalCase(op.OperationID)+"Body")
	if err != nil {
		return "", fmt.Errorf("its body: %w", err)
	}
	if !body.Required {
		annotation += " | None = None"
	}

	s.add("body: "+fromTypes(annotation), "body=body")
	return "call", nil
}

// addOptions adds the keyword parameters, as a TypedDict that the hand-written methods share.
func (op operation) addOptions(s *signature, types *typesModule) error {
	var fields []field
	for _, ref := range op.Parameters {
		p := ref.Value
		if op.Parameters.GetByInAndName(openapi3.ParameterInPath, p.Name) != nil {
			continue
		}
		if p.In != openapi3.ParameterInQuery && p.Name != idempotencyHeader {
			return fmt.Errorf("the %s parameter %s is not supported", p.In, p.Name)
		}

		annotation, err := types.annotation(p.Schema, pascalCase(op.OperationID)+pascalCase(p.Name))
		if err != nil {
			return fmt.Errorf("its parameter %s: %w", p.Name, err)
		}

		annotation = cmp.Or(optionTypes[p.Name], strings.Replace(annotation, "list[", "Iterable[", 1))
		if !p.Required {
			annotation += " | None"
		}
		fields = append(fields, field{snakeCase(p.Name), annotation, p.Description, p.Required})
	}

	if len(fields) > 0 {
		name := pascalCase(op.OperationID) + "Options"
		types.writeTypedDict(name, "", fields)
		s.add("**options: Unpack[types."+name+"]", "options=options")
	}
	return nil
}

// result returns the type that all of the operation's successful answers have.
func (op operation) result(types *typesModule) (string, error) {
	results := map[string]bool{}
	for _, status := range slices.Sorted(maps.Keys(op.Responses.Map())) {
		if !strings.HasPrefix(status, "2") {
			continue
		}

		result, err := op.answerType(op.Responses.Value(status), types)
		if err != nil {
			return "", fmt.Errorf("its answer %s: %w", status, err)
		}
		results[result] = true
	}

	return strings.Join(slices.Sorted(maps.Keys(results)), " | "), nil
}

func (op operation) answerType(response *openapi3.ResponseRef, types *typesModule) (string, error) {
	content := response.Value.Content
	if len(content) == 0 {
		return "None", nil
	}
	if content["application/json"] == nil {
		return "str", nil
	}

	inlineName := pascalCase(op.OperationID) + "Answer"
	if response.Ref != "" {
		inlineName = path.Base(response.Ref)
	}

	annotation, err := types.annotation(content["application/json"].Schema, inlineName)
	return fromTypes(annotation), err
}

// route returns the expression that describes the operation to the session.
func (op operation) route() string {
	arguments := quoted([]string{op.method, op.path, op.repeat()})

	var overridable []string
	for _, p := range op.parametersIn(openapi3.ParameterInPath) {
		if op.isOverridable(p.Name) {
			overridable = append(overridable, p.Name)
		}
	}
	if len(overridable) > 0 {
		arguments += ", overridable=[" + quoted(overridable) + "]"
	}

	return "Route(" + arguments + ")"
}

// repeat says whether a request whose outcome is unknown may be sent again. A new write is taken to be unsafe.
func (op operation) repeat() string {
	onlyReads := op.method == http.MethodGet || op.Extensions["x-role"] == "read"

	switch {
	case op.Parameters.GetByInAndName(openapi3.ParameterInHeader, idempotencyHeader) != nil:
		return "keyed"
	case onlyReads || op.method == http.MethodPut || slices.Contains(repeatableWrites, op.OperationID):
		return "safe"
	default:
		return "unsafe"
	}
}

func (op operation) parametersIn(place string) []*openapi3.Parameter {
	var found []*openapi3.Parameter
	for _, ref := range op.Parameters {
		if ref.Value.In == place {
			found = append(found, ref.Value)
		}
	}
	return found
}

// isOverridable reports whether the query can carry a parameter of the path.
func (op operation) isOverridable(name string) bool {
	return op.Parameters.GetByInAndName(openapi3.ParameterInQuery, name) != nil
}

// fromTypes rewrites an annotation of types.py for use in _api.py.
func fromTypes(annotation string) string {
	return typeName.ReplaceAllStringFunc(annotation, func(name string) string {
		if name == "Any" || name == "None" {
			return name
		}
		return "types." + name
	})
}
