package format

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A schema describes a kind's fields to the sources. Throughout the package, f is an index into its fields.
type schema struct {
	// fields are in the order in which a file without a header has them.
	fields []field

	// freeText says that some cells hold names or titles, in which any of the separators may well appear.
	freeText bool
	// takesProperties says that the columns and keys which are no field are kept, as properties.go describes.
	takesProperties bool
	// reservedNames are those that no property may have, beside the fields' own.
	reservedNames []string
	// documents says that a cell may be as long as a whole text.
	documents bool
	// smallNumbersAreUnix says that, in a file without a header, times such as 45000 and 20240301 are Unix seconds.
	// Otherwise they are refused as ambiguous.
	smallNumbersAreUnix bool
	// allowInvalidUTF8 says that only the cells which are used must be UTF-8. A log holds whatever clients sent.
	allowInvalidUTF8 bool
	// findsRequired says that the source finds the required fields by itself, so that columns= need not name them.
	findsRequired bool

	// openText, if set, replaces the usual choice of a source for a text file.
	openText func(*lineReader, *readState) (source, error)
	// key lists the fields that a later row must share to replace a record.
	key []int
	// ownID is the field by which a repeated record is dropped, or 0 if there is none.
	ownID int
	// itemLines is set for a kind that takes layout=.
	itemLines *itemLineFields
	// worthNoting is an optional field whose lack changes what a file means, or 0 if there is none.
	worthNoting int
	// exports are the files of other programs that the kind knows by their columns.
	exports []knownExport
	// adviseOnOtherKind, if set, returns the remedy for unknown columns that are another kind's, or else "".
	adviseOnOtherKind func([]sampledColumn) string
	// noteOnLayout, if set, may add notes on a file that has been read.
	noteOnLayout func(Layout, *readState)
}

// A field is one column of a kind.
type field struct {
	name string
	// aliases are the other names that a header or a JSON key may give it, as foldName spells them.
	aliases []string
	// weakAliases are those of its names that could also be data, such as "movie". One alone makes no header.
	weakAliases []string
	// fallbackAliases count only where no column or key has its name or an alias. They are listed best first.
	fallbackAliases []string
	// hints are words, best first, that suggest the field in a name which is none of those. They only go into advice.
	hints []string
	// holds says what its cells look like.
	holds content

	required bool
	// standIns are the fields that a file may have in place of this required one. The kind's decoder makes up for it.
	standIns []int
	// lenient says that it spoils neither a file nor a row, as lenient.go describes. Its aliases are listed best first.
	lenient bool
	// nameOnly says that it is read only where a header, a JSON key or columns= names it, and never by position.
	nameOnly bool
	// alwaysNamed says that a column with one of its names is read even if columns= leaves the field out.
	alwaysNamed bool
	// list says that it takes a JSON array or a Parquet list.
	list bool
	// boolean says that it takes JSON's true and false.
	boolean bool
	// typed says that not every text decodes, as for a number or a time. A cell that does decode is then evidence
	// that the file's layout was guessed right.
	typed bool
}

// A content is what a field's cells look like, as far as that helps to tell its column from others.
type content int

const (
	holdsID content = iota + 1
	holdsName
	holdsRating
	holdsAmount
	holdsTime
	holdsEventType
)

// hasName reports whether a folded name is the field's own or one of its aliases.
func (f *field) hasName(folded string) bool {
	return folded == foldName(f.name) || slices.Contains(f.aliases, folded)
}

// These are the ranks of a field's worst names.
const (
	rankWithUnit = 100 // one of its other names and a remark in parentheses, such as "Price (USD)"
	rankShipper  = 200 // a time that a log shipper has added
)

// shipperTime is the key under which Filebeat, Logstash and Fluent Bit put the time at which they read a line.
const shipperTime = "@timestamp"

// rank orders the names that stand for the field: the lowest is read. Only a lenient field ranks its aliases.
func (f *field) rank(name string) int {
	folded := foldName(name)

	switch {
	case folded == shipperTime:
		return rankShipper
	case !f.hasName(folded) && !slices.Contains(f.fallbackAliases, folded):
		return rankWithUnit
	case f.lenient:
		return slices.Index(f.aliases, folded) + 1
	default:
		return slices.Index(f.fallbackAliases, folded) + 1
	}
}

// isFallbackName reports whether a name that stands for the field is neither its own nor an alias.
func (f *field) isFallbackName(name string) bool { return !f.hasName(foldName(name)) }

// yieldsToStandIn reports whether a column with only a fallback name of the field is to be left out. It is if the file
// has the field's first stand-in, which earlier releases read in its place.
func (f *field) yieldsToStandIn(has func(f int) bool) bool {
	return len(f.standIns) > 0 && has(f.standIns[0])
}

// hasOwnName reports whether a header cell or a JSON key is the field's name, and not merely an alias.
func (f *field) hasOwnName(name string) bool { return foldName(name) == foldName(f.name) }

// foldName removes what column names may differ in: case, spaces, hyphens, underscores, a stray BOM and a declared type.
func foldName(name string) string {
	name, _ = cutDeclaredType(name)

	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == '\ufeff' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// declaredTypes are what RecBole, BigQuery, Neo4j and others write after a colon in a header, as in user_id:token.
var declaredTypes = []string{
	"token", "token_seq", "float", "float_seq", "string", "str", "text", "int", "integer", "long", "double", "number",
	"numeric", "int32", "int64", "float32", "float64", "bool", "boolean", "date", "datetime", "timestamp",
}

// cutDeclaredType splits a header's cell into the column's name and its type in lower case, which is "" if it has none.
func cutDeclaredType(cell string) (name, declared string) {
	colon := strings.LastIndexByte(cell, ':')
	if colon <= 0 {
		return cell, ""
	}

	declared = strings.ToLower(strings.TrimSpace(cell[colon+1:]))
	if !slices.Contains(declaredTypes, declared) {
		return cell, ""
	}
	return cell[:colon], declared
}

// fieldByName returns the index of the field that a header cell or a JSON key stands for, or -1. Where a lenient field
// shares a name with another, as an event's session does with its user, the name is the lenient field's.
func (s *schema) fieldByName(name string) int {
	folded := foldName(name)

	found := -1
	for f := range s.fields {
		field := &s.fields[f]
		isNamed := field.hasName(folded) || slices.Contains(field.fallbackAliases, folded)
		if isNamed && (found < 0 || field.lenient) {
			found = f
		}
	}

	if found < 0 {
		return s.fieldByNameWithUnit(folded)
	}
	return found
}

// fieldByNameWithUnit finds the field of a number or a time in a name such as "价格（元）" or "Rating (1-5)", once folded.
func (s *schema) fieldByNameWithUnit(folded string) int {
	start := strings.IndexAny(folded, "(（")
	if start <= 0 || (!strings.HasSuffix(folded, ")") && !strings.HasSuffix(folded, "）")) {
		return -1
	}

	return slices.IndexFunc(s.fields, func(f field) bool { return f.typed && !f.boolean && f.hasName(folded[:start]) })
}

// fieldHolding returns the index of the first field with such cells, or -1.
func (s *schema) fieldHolding(c content) int {
	return slices.IndexFunc(s.fields, func(f field) bool { return f.holds == c })
}

func (s *schema) idFields() []int {
	var ids []int
	for f := range s.fields {
		if s.fields[f].holds == holdsID {
			ids = append(ids, f)
		}
	}
	return ids
}

// fieldByTellingName is fieldByName for the names that tell a header from data. Those of lenient fields do not, since
// "order" or "action" may well be an item, and neither do fallback aliases.
func (s *schema) fieldByTellingName(name string) int {
	folded := foldName(name)
	return slices.IndexFunc(s.fields, func(f field) bool { return !f.lenient && f.hasName(folded) })
}

func (s *schema) isRequiredOrStandIn(f int) bool {
	return s.fields[f].required || slices.ContainsFunc(s.fields, func(other field) bool { return slices.Contains(other.standIns, f) })
}

// lacksRequired reports whether field f is required, and neither it nor a stand-in passes a test.
func (s *schema) lacksRequired(f int, has func(f int) bool) bool {
	return s.fields[f].required && !has(f) && !slices.ContainsFunc(s.fields[f].standIns, has)
}

func (s *schema) fieldNames() []string {
	names := make([]string, len(s.fields))
	for f, field := range s.fields {
		names[f] = field.name
	}
	return names
}

// A columnChoice is the column that columns= gives a field, by name or by position. The zero value is no column.
type columnChoice struct {
	name     string
	position int // 1-based
}

func (c columnChoice) isSet() bool { return c != columnChoice{} }

// isNamed reports whether the choice is of a header cell or a JSON key with that name.
func (c columnChoice) isNamed(name string) bool {
	return c.name != "" && foldName(c.name) == foldName(name)
}

// chosenColumns is the parsed columns=.
type chosenColumns struct {
	choices         []columnChoice // by field; nil if the parameter is absent
	propertyChoices []propertyChoice
	// takesSpareColumns says that the columns which are not chosen, and are no field, are properties.
	takesSpareColumns bool
}

// parseColumns parses columns=, such as "user:SessionId,item:2" or "item:sku,price:UnitPrice,*".
func (s *schema) parseColumns(list string) (chosenColumns, error) {
	if list == "" || s.isWildcard(list) {
		return chosenColumns{takesSpareColumns: s.takesProperties}, nil
	}

	chosen := chosenColumns{choices: make([]columnChoice, len(s.fields))}
	for entry := range strings.SplitSeq(list, ",") {
		if err := s.parseColumnEntry(entry, &chosen); err != nil {
			return chosenColumns{}, err
		}
	}

	isChosen := func(f int) bool { return chosen.choices[f].isSet() }
	for f, field := range s.fields {
		if s.lacksRequired(f, isChosen) && !chosen.takesSpareColumns && !s.findsRequired {
			return chosenColumns{}, s.invalidColumns("leaves out " + field.name + ", and only the columns that it names are read")
		}
	}
	return chosen, nil
}

func (s *schema) isWildcard(entry string) bool {
	return s.takesProperties && strings.TrimSpace(entry) == "*"
}

// parseColumnEntry adds one entry of columns= to those before it.
func (s *schema) parseColumnEntry(entry string, chosen *chosenColumns) error {
	if s.isWildcard(entry) {
		chosen.takesSpareColumns = true
		return nil
	}

	name, column, _ := strings.Cut(entry, ":")
	choice := parseColumnChoice(strings.TrimSpace(column))
	f := s.fieldByName(name)

	switch {
	case f < 0 && !s.takesProperties:
		return s.invalidColumns("names the unknown field " + quote(name))
	case f >= 0 && chosen.choices[f].isSet():
		return s.invalidColumns("names " + quote(name) + " twice")
	case !choice.isSet():
		return s.invalidColumns("has no column in " + quote(entry))
	case f >= 0:
		chosen.choices[f] = choice
		return nil
	}

	name, err := s.propertyName(name)

	switch {
	case err != nil:
		return s.invalidColumns("cannot make a property of " + quote(entry) + ": " + err.Error())
	case slices.ContainsFunc(chosen.propertyChoices, func(c propertyChoice) bool { return c.property == name }):
		return s.invalidColumns("names " + quote(name) + " twice")
	case len(chosen.propertyChoices) == MaxPropertyColumns:
		return s.invalidColumns("names more than " + strconv.Itoa(MaxPropertyColumns) + " properties")
	}

	chosen.propertyChoices = append(chosen.propertyChoices, propertyChoice{property: name, columnChoice: choice})
	return nil
}

// parseColumnChoice takes a number for a position and anything else for a name. A number below 1 is no column.
func parseColumnChoice(column string) columnChoice {
	position, err := strconv.Atoi(column)
	if err != nil {
		return columnChoice{name: column}
	}
	return columnChoice{position: max(position, 0)}
}

func (s *schema) invalidColumns(cause string) error {
	return badOption("invalid_columns",
		"columns= %s; write it like %s, with a header name or a position from 1 for each of %s",
		cause, s.exampleColumns(), quoteAll(s.fieldNames()))
}

// exampleColumns returns a columns= parameter for messages. It has the required fields, and the one after each.
func (s *schema) exampleColumns() string {
	var entries []string
	for f, field := range s.fields {
		if field.required || (f > 0 && s.fields[f-1].required) {
			entries = append(entries, field.name+":"+strconv.Itoa(f+1))
		}
	}
	return "columns=" + strings.Join(entries, ",")
}

// choice returns what columns= says about field f, which is the zero value if the parameter is absent.
func (rs *readState) choice(f int) columnChoice {
	if rs.choices == nil {
		return columnChoice{}
	}
	return rs.choices[f]
}

// chooses reports whether columns= gives any field or property a column that passes a test.
func (rs *readState) chooses(test func(columnChoice) bool) bool {
	return slices.ContainsFunc(rs.choices, test) ||
		slices.ContainsFunc(rs.propertyChoices, func(c propertyChoice) bool { return test(c.columnChoice) })
}

// choosesByName reports whether columns= gives any column by its name.
func (rs *readState) choosesByName() bool {
	return rs.chooses(func(c columnChoice) bool { return c.name != "" })
}

// namesField reports whether a header cell or a JSON key stands for field f. With columns=, aliases do not count.
// But a * in it lets the fields that it leaves out be found as usual, among the columns that it does not name.
func (rs *readState) namesField(name string, f int) bool {
	switch {
	case rs.choices == nil:
		return rs.schema.fieldByName(name) == f
	case rs.choices[f].isSet() || (!rs.takesSpareColumns && !rs.schema.fields[f].alwaysNamed):
		return rs.choices[f].isNamed(name)
	case rs.chooses(func(c columnChoice) bool { return c.isNamed(name) }):
		return false
	default:
		return rs.schema.fieldByName(name) == f
	}
}

// fieldsNamedBy returns the fields that a header cell or a JSON key stands for. Only columns= can make those several.
func (rs *readState) fieldsNamedBy(name string) []int {
	if rs.choices == nil {
		if f := rs.schema.fieldByName(name); f >= 0 {
			return []int{f}
		}
		return nil
	}

	var fields []int
	for f := range rs.schema.fields {
		if rs.namesField(name, f) {
			fields = append(fields, f)
		}
	}
	return fields
}

// takesOnlyLoneAlias reports whether several aliases of field f are all properties, where they would otherwise be refused
// as ambiguous. That is so for an optional field that columns= leaves to its *.
func (rs *readState) takesOnlyLoneAlias(f int) bool {
	return rs.choices != nil && rs.takesSpareColumns && !rs.choices[f].isSet() && !rs.schema.fields[f].required
}

// canSuggestColumns reports whether suggestColumns suits the upload. It would drop what the user has chosen.
func (rs *readState) canSuggestColumns() bool { return rs.schema.takesProperties && rs.choices == nil }

// suggestColumns returns a columns= for each of the names or positions that could be a field's column.
func suggestColumns(field string, columns ...string) string {
	const maxColumns, maxNameBytes = 5, 40

	var suggestions []string
	for _, column := range columns[:min(len(columns), maxColumns)] {
		// A folded name chooses the same column, and can go into a URL as it is.
		if len(column) > maxNameBytes || strings.ContainsFunc(column, unicode.IsSpace) {
			column = foldName(column)
		}
		suggestions = append(suggestions, "columns="+field+":"+column+",*")
	}
	return strings.Join(suggestions, " or ")
}

// positionOf returns the 0-based column of field f in a file whose header, if any, is not used. It is -1 for none.
func (rs *readState) positionOf(f int) int {
	switch {
	case rs.choices != nil:
		return rs.choices[f].position - 1
	case rs.schema.fields[f].nameOnly || rs.schema.fields[f].lenient:
		return -1
	default:
		return f
	}
}
