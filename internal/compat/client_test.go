package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// growth adds to the real openapi.yaml in each way that docs/compatibility.md describes. Only the last edit
// leaves out the extension that keeps a struct comparable.
var growth = []edit{
	{spec, "\npaths:\n", `
paths:
  /v1/scratch/{id}:
    post:
      operationId: postScratch
      parameters:
        - $ref: "#/components/parameters/id_path"
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/Reason" } } }
      responses:
        "200":
          description: The request's body.
          content: { application/json: { schema: { $ref: "#/components/schemas/Reason" } } }
`},
	{spec, "summary: List datasets by name\n      parameters:\n", `summary: List datasets by name
      parameters:
        - name: scratch
          in: query
          schema: { type: array, items: { type: string } }
          x-go-type-skip-optional-pointer: false
`},
	{spec, "required: [item, contribution]\n      properties:\n", `required: [item, contribution]
      properties:
        scratch_list: { type: array, items: { type: string }, x-go-type-skip-optional-pointer: false }
        scratch_map: { type: object, additionalProperties: { type: string }, x-go-type-skip-optional-pointer: false }
`},
	{spec, "required: [item, rating, time]\n      properties:\n", `required: [item, rating, time]
      properties:
        scratch_list: { type: array, items: { type: string } }
`},
}

// usesTheNewOperation is a user's program. It answers its own requests, with their bodies.
const usesTheNewOperation = `package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/covisit/covisit/client"
)

type echo struct{}

func (echo) Do(r *http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: 200, Header: r.Header, Body: r.Body}, nil
}

func main() {
	c, _ := client.NewClientWithResponses("http://localhost", client.WithHTTPClient(echo{}))
	body := client.Reason{ScratchList: &[]string{"tea"}}
	answer, err := c.PostScratchWithResponse(context.Background(), "1", body)
	fmt.Println(*answer.JSON200.ScratchList, err)

	c.ClientInterface = struct{ client.ClientInterface }{}
	_, err = c.PostScratchWithResponse(context.Background(), "1", body)
	fmt.Println(errors.Is(err, errors.ErrUnsupported))
}
`

func TestTheGeneratedClientCanGrow(t *testing.T) {
	t.Parallel()
	repository := readFiles(t, "go.mod", "go.sum", spec, "client")
	root := repository.with(t, growth...).with(t, edit{"user/main.go", "", usesTheNewOperation}).onDisk(t)
	before, err := newGoModule(root).stubs()
	require.NoError(t, err)

	runGo(t, root, "generate", "./client")
	assert.Equal(t, "[tea] <nil>\ntrue\n", runGo(t, root, "run", "./user"))

	module := newGoModule(root)
	after, err := module.stubs()
	require.NoError(t, err)
	changes, err := module.compareStubs(before, after)
	require.NoError(t, err)
	assert.Equal(t, []string{"client_Rating: old is comparable, new is not"}, changes)
}

// readFiles reads files and folders of the real repository, without their tests.
func readFiles(t *testing.T, paths ...string) files {
	t.Helper()
	repository := os.DirFS(filepath.Join("..", ".."))
	read := files{}
	for _, path := range paths {
		require.NoError(t, fs.WalkDir(repository, path, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() || strings.HasSuffix(name, "_test.go") {
				return err
			}
			content, err := fs.ReadFile(repository, name)
			read[name] = string(content)
			return err
		}))
	}
	return read
}

func runGo(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir = dir
	command.Stderr = &stderr

	output, err := command.Output()
	require.NoError(t, err, stderr.String())
	return string(output)
}
