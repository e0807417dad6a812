package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The Python tests run what is generated from the real description. This one has routes that it does not have yet.
const description = `
openapi: 3.1.0
info: { title: made up, version: "1" }
paths:
  /v1/shelves/{shelf}/books:
    post:
      operationId: addBook
      summary: Add a "book"
      x-role: write
      parameters:
        - { name: shelf, in: path, required: true, schema: { type: string } }
        - { name: for, in: query, required: true, schema: { type: array, items: { type: string } } }
      requestBody:
        required: true
        content:
          application/json:
            schema: { $ref: "#/components/schemas/Book" }
      responses:
        "201":
          description: Added.
          content:
            application/json:
              schema: { type: object, required: [id], properties: { id: { type: integer } } }
components:
  schemas:
    Book:
      type: object
      required: [title]
      properties:
        title: { type: string, description: 'Such as "C:\new"' }
        author: { $ref: "#/components/schemas/Author" }
    Author:
      type: [object, "null"]
      properties:
        from: { type: [string, "null"], format: date }
`

func TestANewRouteGetsAMethodThatIsNotRetried(t *testing.T) {
	t.Parallel()

	modules, err := generate([]byte(description))
	require.NoError(t, err)

	assert.Contains(t, modules["_api.py"],
		"def add_book(self, shelf: str, body: types.Book, **options: Unpack[types.AddBookOptions]) -> types.AddBookAnswer:")
	assert.Contains(t, modules["_api.py"], `Route("POST", "/v1/shelves/{shelf}/books", "unsafe")`)

	assert.Equal(t, `

Author = TypedDict("Author", {
    "from": NotRequired[Time | None],
})


class Book(TypedDict):
    title: str
    """Such as "C:\\new"
    """
    author: NotRequired[Author | None]


class AddBookAnswer(TypedDict):
    id: int


class AddBookOptions(TypedDict):
    for_: Iterable[str]
`, strings.TrimPrefix(modules["types.py"], typesHeader))
}

func TestWhatIsNotSupportedFails(t *testing.T) {
	t.Parallel()

	for name, c := range map[string]struct{ old, replacement, message string }{
		"allOf":       {"id: { type: integer }", "id: { allOf: [{ type: integer }] }", "id: allOf is not supported"},
		"a header":    {"name: for, in: query", "name: X-For, in: header", "the header parameter X-For is not supported"},
		"an XML body": {"application/json", "application/xml", "a body must be JSON or a file"},
		"a taken name": {
			"    Author:\n", "    AddBookAnswer: { type: string }\n    Author:\n", "two types would be named AddBookAnswer",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()

			_, err := generate([]byte(strings.Replace(description, c.old, c.replacement, 1)))
			assert.ErrorContains(t, err, c.message)
		})
	}
}
