// Command generate keeps the client's two interfaces as they were first released. It edits oapi-codegen's output.
//
// oapi-codegen lists every operation in ClientInterface and ClientWithResponsesInterface, and a new method there
// would break each type of a user's that implements them. This program takes the new methods out of both, which
// leaves them on Client and ClientWithResponses alone.
package main

import (
	_ "embed"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"log"
	"os"
	"slices"
	"strings"
)

const generatedFile = "client.gen.go"

// interfaceMethods lists the methods of ClientInterface. It never changes.
//
//go:embed interface_methods.txt
var interfaceMethods string

// forwarder gives ClientWithResponses a method that it cannot get by embedding ClientInterface.
// Its arguments are the method's name, its signature, and the names of its parameters.
const forwarder = `
// %[1]s calls [Client.%[1]s].
// It returns [errors.ErrUnsupported] if the embedded client has no such method.
func (c *ClientWithResponses) %[1]s%[2]s {
	embedded, supported := c.ClientInterface.(interface {
		%[1]s%[2]s
	})
	if !supported {
		return nil, fmt.Errorf("%%T has no method %[1]s: %%w", c.ClientInterface, errors.ErrUnsupported)
	}
	return embedded.%[1]s(%[3]s...)
}
`

func main() {
	source, err := os.ReadFile(generatedFile)
	if err != nil {
		log.Fatal(err)
	}
	edited, err := freezeInterfaces(string(source))
	if err != nil {
		log.Fatalf("editing %s: %v", generatedFile, err)
	}
	if err := os.WriteFile(generatedFile, edited, 0o600); err != nil { //nolint:gosec // The path is a constant.
		log.Fatal(err)
	}
}

func freezeInterfaces(source string) ([]byte, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, generatedFile, source, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	offset := files.File(file.Pos()).Offset

	var kept, forwarders strings.Builder
	copied := 0
	for _, method := range addedMethods(file) {
		start := method.Pos()
		if method.Doc != nil {
			start = method.Doc.Pos()
		}
		kept.WriteString(source[copied:offset(start)])
		copied = offset(method.End())

		if name := method.Names[0].Name; !strings.HasSuffix(name, "WithResponse") {
			signature := source[offset(method.Type.Pos()):offset(method.Type.End())]
			fmt.Fprintf(&forwarders, forwarder, name, signature, parameterNames(method.Type.(*ast.FuncType)))
		}
	}
	edited := kept.String() + source[copied:] + forwarders.String()

	// Formatting sorts these imports into place, and drops them if they were there already.
	if forwarders.Len() > 0 {
		edited = strings.Replace(edited, "import (\n", "import (\n\"errors\"\n\"fmt\"\n", 1)
	}
	return format.Source([]byte(edited))
}

// addedMethods returns the methods of the two interfaces that were not in the first release, in the file's order.
func addedMethods(file *ast.File) []*ast.Field {
	released := strings.Fields(interfaceMethods)

	var added []*ast.Field
	for node := range ast.Preorder(file) {
		spec, ok := node.(*ast.TypeSpec)
		if !ok || (spec.Name.Name != "ClientInterface" && spec.Name.Name != "ClientWithResponsesInterface") {
			continue
		}
		for _, method := range spec.Type.(*ast.InterfaceType).Methods.List {
			if !slices.Contains(released, strings.TrimSuffix(method.Names[0].Name, "WithResponse")) {
				added = append(added, method)
			}
		}
	}
	return added
}

func parameterNames(signature *ast.FuncType) string {
	var names []string
	for _, parameter := range signature.Params.List {
		for _, name := range parameter.Names {
			names = append(names, name.Name)
		}
	}
	return strings.Join(names, ", ")
}
