package spark

import (
	"embed"
	"fmt"
	"strconv"
	"strings"
	"text/template"

	"github.com/covisit/covisit/service"
)

const (
	// tileSize is the side of the squares into which the pairs of a user with many items are cut, so that several
	// tasks can share that user.
	tileSize = 256
	// pairsPerTask keeps a task's table of counts within a few hundred MB.
	pairsPerTask  = 4_000_000
	maxPartitions = 50_000
)

//go:embed steps/*.sql
var stepFiles embed.FS

// stepTemplates has a statement for each table that a cluster fills. Only numbers are ever filled in, so nothing needs
// escaping.
var stepTemplates = template.Must(
	template.New("").Option("missingkey=error").Funcs(templateFuncs).ParseFS(stepFiles, "steps/*.sql"),
)

var templateFuncs = template.FuncMap{
	// double writes a literal that Spark SQL reads as exactly this float64, and not as a decimal.
	"double": func(x float64) string { return "(" + strconv.FormatFloat(x, 'E', -1, 64) + "D)" },
	"min":    func(a, b int) int { return min(a, b) },
}

// templateData is what a step's template can refer to.
type templateData struct {
	service.SparkStep
	// Partitions is how many tasks share a shuffle, and Writers how many write the result.
	Partitions, Writers int
	// Tile is tileSize.
	Tile int
	// Window is how far a word's neighbors reach, on the side where they reach further.
	Window int
}

// stepSpec describes the step that fills one table.
type stepSpec struct {
	// inputs are the tables that the step reads.
	inputs []string
	// stages is about how many stages Spark runs it in, for reporting progress.
	stages int
}

// stepSpecs has each step, by the table that it fills.
var stepSpecs = map[string]stepSpec{
	"items":     {inputs: []string{"baskets"}, stages: 3},
	"raters":    {inputs: []string{"baskets", "items"}, stages: 4},
	"neighbors": {inputs: []string{"baskets", "items"}, stages: 9},
	"words":     {inputs: []string{"runs"}, stages: 3},
	"pairs":     {inputs: []string{"runs", "words"}, stages: 9},
	"ranks":     {inputs: []string{"menus"}, stages: 3},
}

// shufflePartitions returns how many tasks are to share the counting of pairs: enough to bound each one's memory, and
// no fewer than may connect to Postgres at once.
func shufflePartitions(pairs int64, connections int) int {
	needed := max(pairs/pairsPerTask+1, int64(connections))
	return int(min(needed, maxPartitions))
}

// insertStatement returns the SQL that fills a step's table.
func insertStatement(step service.SparkStep, partitions, writers int) (string, error) {
	data := templateData{
		SparkStep:  step,
		Partitions: partitions,
		Writers:    writers,
		Tile:       tileSize,
		Window:     max(step.Left, step.Right),
	}

	var sql strings.Builder
	if err := stepTemplates.ExecuteTemplate(&sql, step.Output+".sql", data); err != nil {
		return "", fmt.Errorf("writing the statement that fills %s: %w", step.Output, err)
	}
	return sql.String(), nil
}
