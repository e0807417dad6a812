package format

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// A file whose columns are not known is refused with a columns= that fits it. That is a guess from the columns' names and
// cells, which only the user can confirm, so nothing is ever stored by it.

// fittingColumns introduces such a guess in a message.
const fittingColumns = "what seems to fit is "

// adviseOnColumns returns the remedy for a file whose columns are not known. rows are its rows of data, if it is a table.
func (rs *readState) adviseOnColumns(columns []sampledColumn, rows []sampleRow) string {
	if rs.schema.itemLines != nil && holdsItemLines(columns, rows) {
		return adviseOnLayout(rows)
	}

	if rs.schema.itemLines != nil && isMatrix(columns) {
		return "reshape it, since it looks like a matrix with a column for each item or user, and each row must be " +
			"one user's record of one item"
	}

	guess := guessColumns(rs.schema, columns)
	if lacking := guess.lacking(); len(lacking) > 0 {
		if rs.schema.adviseOnOtherKind != nil {
			advice := rs.schema.adviseOnOtherKind(columns)
			if advice != "" {
				return advice
			}
		}

		return "say in columns= which column is which, by name or position; none looks like the " +
			strings.Join(lacking, " or the ") + ", so the file may hold something else"
	}
	return "say which column is which; " + fittingColumns + guess.parameters(rs)
}

// isMatrix reports whether there are many columns, and nearly all hold only marks or small numbers.
func isMatrix(columns []sampledColumn) bool {
	const manyColumns = 8

	isMark := func(text []byte) bool {
		v, ok := numberIn(text)
		return (ok && math.Abs(v) < 100) || isBoolean(text)
	}

	marked := 0
	for _, c := range columns {
		values := c.filled()
		marked += oneIf(len(c.cells) > 0 && (len(values) == 0 || nearlyAll(values, isMark)))
	}
	return len(columns) >= manyColumns && marked >= len(columns)-2
}

// noteItemsInOneCell points out lists in the item's column of a file with a known header.
func (t *table) noteItemsInOneCell(sample []sampleRow, rs *readState) {
	lines := rs.schema.itemLines
	if lines != nil && t.knownHeader && t.columns[lines.item] == 1 && hasItemsInOneCell(t.dataRows(sample)) {
		rs.note("The cells of %s seem to hold several items each, but each was read as one ID. To part them, give layout=lists.",
			quote(columnLabel(t.header, 1)))
	}
}

// noteUnreadFields points out a column that seems to hold the time or the rating which a file under a known header lacks.
func (t *table) noteUnreadFields(sample []sampleRow, rs *readState) {
	f := rs.schema.worthNoting
	if f == 0 || rs.choices != nil || t.export != nil || !t.knownHeader || t.columns[f] >= 0 || len(t.labels) == t.width {
		return
	}

	g := newColumnGuess(rs.schema, t.sampleColumns(sample, rs))
	for other, column := range t.columns {
		if column >= len(g.columns) {
			return
		}
		g.columnOf[other] = column
	}

	// A time can be told by its cells, but small numbers need not be ratings.
	g.placeEach(func(other, column int) int {
		if other != f {
			return 0
		}
		return g.scoreByHints(f, column) + oneIf(rs.schema.fields[f].holds == holdsTime && nearlyAll(g.values[column], isDate))
	})

	if g.has(f) {
		rs.note("The column %s was not read. If it is the %s, give %s",
			quote(g.columns[g.columnOf[f]].name), rs.schema.fields[f].name, g.parameters(rs))
	}
}

// A columnGuess gives some of a kind's fields the columns that seem to hold them.
type columnGuess struct {
	schema  *schema
	columns []sampledColumn
	// values are the cells that hold something, by column.
	values [][][]byte
	// columnOf is, by field, an index into columns, or -1.
	columnOf []int
}

func newColumnGuess(s *schema, columns []sampledColumn) *columnGuess {
	g := &columnGuess{schema: s, columns: columns, columnOf: slices.Repeat([]int{-1}, len(s.fields))}
	for _, c := range columns {
		g.values = append(g.values, c.filled())
	}
	return g
}

// guessColumns goes by the fields' names first, then by words in the columns' names, and last by the cells.
func guessColumns(s *schema, columns []sampledColumn) *columnGuess {
	g := newColumnGuess(s, columns)
	g.placeEach(g.scoreByName)
	g.placeEach(g.scoreByHints)

	// Times and types of events are placed before IDs, since their columns could pass for IDs too.
	for _, holds := range []content{holdsTime, holdsEventType, holdsID, holdsRating, holdsName} {
		g.placeEach(func(f, column int) int {
			if s.fields[f].holds != holds {
				return 0
			}
			return g.scoreByCells(f, column)
		})
	}
	return g
}

// placeEach gives each field without a column the first of the free ones that score highest, if that is above 0.
func (g *columnGuess) placeEach(score func(f, column int) int) {
	for f := range g.schema.fields {
		if g.has(f) || g.schema.fields[f].nameOnly {
			continue
		}

		best, bestScore := -1, 0
		for column := range g.columns {
			if slices.Contains(g.columnOf, column) {
				continue
			}

			if s := score(f, column); s > bestScore {
				best, bestScore = column, s
			}
		}
		g.columnOf[f] = best
	}
}

func (g *columnGuess) has(f int) bool { return g.columnOf[f] >= 0 }

func (g *columnGuess) hasNames() bool {
	return slices.ContainsFunc(g.columns, func(c sampledColumn) bool { return c.name != "" })
}

// ownName returns a column's name without the path that leads to it in JSON.
func (g *columnGuess) ownName(column int) string {
	c := g.columns[column]
	if c.position > 0 {
		return c.name
	}
	return c.name[strings.LastIndexByte(c.name, '.')+1:]
}

func (g *columnGuess) scoreByName(f, column int) int {
	// An event's ID drops the events that share it, so it is never guessed.
	field := &g.schema.fields[f]
	if field.holds == holdsID && !field.required && !field.lenient {
		return 0
	}

	name := g.ownName(column)
	if g.schema.fieldByName(name) != f || !g.couldHold(f, column) {
		return 0
	}

	// Of user_id and session_id, which are both aliases, the better hint wins.
	const perRank = 1000
	return perRank*(rankShipper+1-field.rank(name)) + g.scoreByHints(f, column)
}

// idWords mark a column's name as that of an ID.
var idWords = []string{"id", "code", "key", "no", "number", "sku", "编号", "编码", "号"}

func (g *columnGuess) scoreByHints(f, column int) int {
	field := &g.schema.fields[f]
	words := wordsOfName(g.columns[column].name)

	i := slices.IndexFunc(field.hints, func(hint string) bool { return hasWord(words, hint) })
	if i < 0 || !g.couldHold(f, column) {
		return 0
	}

	// Of "Customer Name" and "Customer No", the second is the ID. Of two words, the better hint wins.
	score := 2 * (len(field.hints) - i)
	if hasAnyWord(words, idWords) == (field.holds == holdsID) {
		score += 2 * len(field.hints)
	}
	if len(words) <= 2 {
		score++
	}
	return score
}

// couldHold reports whether nothing in a column's cells speaks against a field. Parquet's cells are not sampled.
func (g *columnGuess) couldHold(f, column int) bool {
	cells, values := g.columns[column].cells, g.values[column]
	if len(cells) == 0 {
		return true
	}

	switch g.schema.fields[f].holds {
	case holdsID:
		return isMajority(len(values), len(cells)) && !atLeastHalf(values, isDate)
	case holdsRating, holdsAmount:
		return nearlyAll(values, hasDigit) && !atLeastHalf(values, isDate) && 10*len(values) >= 9*len(cells)
	case holdsTime:
		return nearlyAll(values, isRecentTime)
	default:
		return len(values) > 0
	}
}

// scoreByCells is above 0 if a column's cells look like a field's.
func (g *columnGuess) scoreByCells(f, column int) int {
	field := &g.schema.fields[f]
	values := g.values[column]
	if len(values) == 0 || !g.couldHold(f, column) {
		return 0
	}

	// Of a kind with many numbers and names, such as dishes, the cells do not say which is which.
	if g.schema.fieldHolding(holdsAmount) >= 0 {
		return 0
	}

	switch field.holds {
	case holdsTime:
		return g.scoreAsTime(column)
	case holdsEventType:
		return oneIf(atLeastHalf(values, isCommonEventType))
	case holdsID:
		return g.scoreAsID(f, column)
	case holdsRating:
		return g.scoreAsRating(column)
	case holdsName:
		return oneIf(!field.list && nearlyAll(values, isWording))
	default:
		return 0
	}
}

// scoreAsTime prefers a date to a number, and a later column to an earlier one, since IDs can look like Unix times.
func (g *columnGuess) scoreAsTime(column int) int {
	if atLeastHalf(g.values[column], isDate) {
		return len(g.columns) + 1
	}

	isNamedAsID := hasAnyWord(wordsOfName(g.columns[column].name), idWords)
	if isNamedAsID || len(g.columns) <= 2 {
		return 0
	}
	return column + 1
}

// scoreAsID puts the columns of small numbers last, since those are more likely ratings or types.
func (g *columnGuess) scoreAsID(f, column int) int {
	values := g.values[column]
	if !g.schema.lacksRequired(f, g.has) || !g.couldBeID(column) || (g.schema.fields[f].name == "user" && atLeastHalf(values, isASIN)) {
		return 0
	}

	// A name that tells of something else outweighs the cells.
	words := wordsOfName(g.columns[column].name)
	if hasAnyWord(words, attributeWords) || (g.schema.fields[f].name != "user" && hasAnyWord(words, userHints)) {
		return 0
	}

	if column > 1 && nearlyAll(values, isOnRatingScale) {
		return oneIf(len(words) == 0)
	}
	return 2
}

// couldBeID rules out measurements, flags, sentences and the numbers of the rows.
func (g *columnGuess) couldBeID(column int) bool {
	const manyRows, maxIDLength = 20, 100

	values := g.values[column]
	isShort := func(text []byte) bool { return len(text) <= maxIDLength }
	if atLeastHalf(values, isFraction) || !nearlyAll(values, isShort) {
		return false
	}

	// The first column of a file with names has none if it is a data frame's index.
	isIndex := column == 0 && g.hasNames() && g.columns[column].name == ""

	// Two columns beside the numbers of the rows are the IDs, and with fewer each user has one row.
	isNumbering := column == 0 && len(values) >= manyRows && countsUp(values) && g.countPossibleIDs() > 2

	isFlag := len(values) >= manyRows && hasFewValues(values, column)
	return !isFlag && !isIndex && !isNumbering && !nearlyAll(values, isCommonEventType)
}

// hasFewValues reports whether a column has too few different values for IDs. The first two columns get the benefit of the
// doubt, since the start of a file that is sorted by user or by item has few of those.
func hasFewValues(values [][]byte, column int) bool {
	distinct := countDistinct(values)

	switch column {
	case 0:
		return distinct <= 2 && nearlyAll(values, isBoolean)
	case 1:
		return distinct <= 2
	default:
		return distinct <= 3
	}
}

// countsUp reports whether cells are 0, 1, 2…
func countsUp(cells [][]byte) bool {
	for i, text := range cells {
		if string(text) != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

// countPossibleIDs counts the columns that hold neither ratings nor times.
func (g *columnGuess) countPossibleIDs() int {
	count := 0
	for _, values := range g.values {
		count += oneIf(len(values) > 0 && !nearlyAll(values, isOnRatingScale) && !nearlyAll(values, isRecentTime))
	}
	return count
}

func isBoolean(text []byte) bool {
	_, ok := parseBoolean(string(text))
	return ok
}

// attributeWords mark the name of a column that is neither an ID nor a rating, whatever its cells.
var attributeWords = []string{
	"position", "rank", "index", "seq", "step", "type", "category", "status", "day", "days", "dow", "hour", "month", "week",
	"year", "age", "gender", "reordered", "behavior", "action", "price", "amount", "title", "description", "genres", "类型", "价格",
}

// scoreAsRating prefers the scale from 1 to 5, since a wider one may as well be a category.
func (g *columnGuess) scoreAsRating(column int) int {
	values := g.values[column]
	words := wordsOfName(g.columns[column].name)
	if !nearlyAll(values, isOnRatingScale) || hasAnyWord(words, slices.Concat(attributeWords, idWords, userHints)) {
		return 0
	}

	isOneToFive := func(text []byte) bool {
		v, _ := numberIn(text)
		return v > 0 && v <= 5
	}
	if nearlyAll(values, isOneToFive) {
		return 2
	}
	return oneIf(countDistinct(values) > 2)
}

// lacking returns the names of the required fields that have no column.
func (g *columnGuess) lacking() []string {
	var names []string
	for f, field := range g.schema.fields {
		if g.schema.lacksRequired(f, g.has) {
			names = append(names, field.name)
		}
	}
	return names
}

// isComplete reports whether each required field has a column.
func (g *columnGuess) isComplete() bool { return len(g.lacking()) == 0 }

// isAnotherOrder reports whether the guess is complete, and has some field in another column than the table does.
func (g *columnGuess) isAnotherOrder(t *table) bool {
	if !g.isComplete() {
		return false
	}

	for f, column := range g.columnOf {
		if column >= 0 && column != t.columns[f] {
			return true
		}
	}
	return false
}

// parameters returns the guess as columns=, in the order of the file, and with the time_format= that it needs.
func (g *columnGuess) parameters(rs *readState) string {
	var entries []string
	for column := range g.columns {
		if f := slices.Index(g.columnOf, column); f >= 0 {
			entries = append(entries, g.schema.fields[f].name+":"+reference(g.columns, column))
		}
	}

	if g.schema.takesProperties && g.hasNames() {
		entries = append(entries, "*")
	}
	parameters := "columns=" + strings.Join(entries, ",")

	f := g.schema.fieldHolding(holdsTime)
	if f < 0 || !g.has(f) || rs.TimeFormat != "" {
		return parameters
	}

	pattern := evidentTimeFormat(g.values[g.columnOf[f]])
	if pattern == "" {
		return parameters
	}
	return parameters + " with time_format=" + pattern + " " + percentInURL
}
