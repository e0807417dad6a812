package textindex

import "strings"

// These lists are of English. In other languages, how common a word is in the catalog alone decides its weight.

// titleWordKinds has the words that count for less in a title than its others.
var titleWordKinds = func() map[string]kind {
	kinds := map[string]kind{}

	for w := range strings.FieldsSeq(`a an and at by for from in is it of on or the to with
		aka das de del der des di die du el en et il la le les los un une und`) {
		kinds[w] = fillerWord
	}

	// A red mug is more like a blue mug than like a red hat.
	//nolint:misspell // Titles have British spellings too.
	for w := range strings.FieldsSeq(`beige black blue brown cream dark gold gray green grey ivory lilac navy orange pale
		pink purple red silver turquoise violet white yellow color colour assorted design
		big giant large medium mini small tall xs xl xxl xxxl size
		pack pc pcs piece set cm mm inch ml oz kg lb`) {
		kinds[w] = variantWord
	}

	for w := range strings.FieldsSeq(`ii iii iv vi vii viii ix part vol volume`) {
		kinds[w] = numberWord
	}

	return kinds
}()

// endsHead reports whether what follows a word only adds details to a product's name.
func endsHead(text []byte) bool {
	switch string(text) {
	case "with", "w", "for", "in":
		return true
	default:
		return false
	}
}

// stem returns what a word shares with its plural, which need not be a word: "story" and "stories" give "stori". It may
// change the word's bytes.
func stem(text []byte) []byte {
	const shortest = 3

	if len(text) > shortest && text[len(text)-1] == 's' && strings.IndexByte("su", text[len(text)-2]) < 0 {
		text = text[:len(text)-1]
	}

	last := len(text) - 1
	switch {
	case len(text) <= shortest:
	case text[last] == 'y':
		text[last] = 'i'
	case text[last] == 'e' && takesES(text[:last]):
		text = text[:last]
	}

	return text
}

// takesES reports whether a word that ends like this would have "es" in its plural.
func takesES(text []byte) bool {
	switch string(text[len(text)-2:]) {
	case "ch", "sh", "ss":
		return true
	default:
		return strings.IndexByte("iox", text[len(text)-1]) >= 0
	}
}

// These are looked for among the words of a property's name.
var (
	// noiseNames mark what says nothing of what an item is: its stock, its traffic, its addresses and its own codes.
	noiseNames = strings.Fields(`stock instock inventory quantity qty availability available sold sales views clicks
		updated modified url uri link href image images img thumbnail slug sku barcode ean upc gtin isbn asin uuid`)
	// codeNames mark a number that is a name, so that one near it is no more alike than any other.
	codeNames = strings.Fields(`id code zip`)
)
