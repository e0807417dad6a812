package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const spec = "openapi.yaml"

var releasedSpec = files{spec: `
openapi: 3.1.0
info: { title: shop, version: "1" }
paths:
  /health:
    get: { responses: { "204": { description: Alive. } } }
  /items:
    get:
      x-role: read
      parameters:
        - { name: limit, in: query, schema: { type: integer, default: 10 } }
        - { name: sort, in: query, schema: { type: string, enum: [name, price] } }
      responses:
        "200":
          description: An item.
          content: { application/json: { schema: { $ref: "#/components/schemas/Item" } } }
components:
  schemas:
    Item:
      type: object
      required: [id]
      properties:
        id: { type: string }
        title: { type: string }
        source: { type: string, enum: [model, popular] }
`}

func TestChangesToTheHTTPAPI(t *testing.T) {
	t.Parallel()
	const parameters = "parameters:\n"
	for _, c := range []struct{ name, old, new, want string }{
		{"a new route", "paths:\n", "paths:\n  /new: { get: { responses: { '204': { description: New. } } } }\n", ""},
		{"a new answer field", "properties:\n", "properties:\n        price: { type: number }\n", ""},
		{"a new value in an answer's enum", "[model, popular]", "[model, popular, pinned]", ""},
		{"a new optional parameter", parameters, parameters + "        - { name: q, in: query, schema: {} }\n", ""},
		{"a removed route", "/health:", "/healthz:", "api-path-removed"},
		{"a removed required answer field", "[id]\n      properties:\n        id:", "[key]\n      properties:\n        key:", "response-required-property-removed"},
		{"a removed optional answer field", "title: { type: string }", "", "response-optional-property-removed"},
		{"an answer field of another type", "id: { type: string }", "id: { type: integer }", "response-property-type-changed"},
		{"a new required parameter", parameters, parameters + "        - { name: q, in: query, required: true, schema: {} }\n", "new-required-request-parameter"},
		{"a removed parameter", "name: limit", "name: count", "request-parameter-removed"},
		{"a value removed from a parameter's enum", "[name, price]", "[name]", "request-parameter-enum-value-removed"},
		{"another default", "default: 10", "default: 20", "request-parameter-default-value-changed"},
		{"another role", "x-role: read", "x-role: admin", "x-role changed from read to admin"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			current := releasedSpec.with(t, edit{spec, c.old, c.new})

			changes, err := compareOpenAPI(releasedSpec[spec], current[spec])
			require.NoError(t, err)
			requireVerdict(t, c.want, changes)
		})
	}
}
