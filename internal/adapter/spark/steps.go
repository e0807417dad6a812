package spark

import (
	"embed"
	"strconv"
	"strings"
	"text/template"

	"github.com/covisit/covisit/service"
)

const (
	// tile is the side of the square of pairs into which a heavy user is cut.
	tile = 256
	// pairsPerTask keeps a task's table of counts within a few hundred MB.
	pairsPerTask  = 4_000_000
	maxPartitions = 50_000
)

//go:embed steps/*.sql
var stepFiles embed.FS

// statements has a template for each table that a cluster fills. Only numbers are ever filled in.
var statements = template.Must(template.New("").Option("missingkey=error").Funcs(template.FuncMap{
	"double": func(x float64) string { return "(" + strconv.FormatFloat(x, 'E', -1, 64) + "D)" },
	"min":    func(a, b int) int { return min(a, b) },
}).ParseFS(stepFiles, "steps/*.sql"))

// stepShapes has the tables that each step reads, and about how many stages it takes.
var stepShapes = map[string]struct {
	reads  []string
	stages int
}{
	"items":     {[]string{"baskets"}, 3},
	"raters":    {[]string{"baskets", "items"}, 4},
	"neighbors": {[]string{"baskets", "items"}, 9},
	"words":     {[]string{"runs"}, 3},
	"pairs":     {[]string{"runs", "words"}, 9},
	"ranks":     {[]string{"menus"}, 3},
}

// statement returns the SQL that fills a step's table.
func statement(step service.SparkStep, partitions, writers int) (string, error) {
	var sql strings.Builder
	err := statements.ExecuteTemplate(&sql, step.Output+".sql", struct {
		service.SparkStep
		Partitions, Writers, Tile, Window int
	}{step, partitions, writers, tile, max(step.Left, step.Right)})
	return sql.String(), err
}
