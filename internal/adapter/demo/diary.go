package demo

import (
	"regexp"
	"strings"
)

const (
	diaryLines   = 3000
	stopListJSON = `["a", "an", "and", "as", "at", "by", "for", "from", "in", "into",
		"of", "on", "over", "the", "to", "was", "we", "with"]`
)

// The diary's lines are these sentences, with a phrase drawn for each placeholder. A | separates the phrases.
var (
	sentences = []string{
		"The {boat} left the {harbor} {time}.",
		"{time} a {wind} blew over the {sea}.",
		"The {person} carried {food} to the {place}.",
		"We watched the {boat} {move} into the {harbor}.",
		"A {weather} lay on the {sea} {time}.",
		"The {person} {work} by the {place}.",
		"{bird} circled the {boat} in the {wind}.",
		"The {person} sold {food} at the {place} {time}.",
		"The {sea} {swell} as the {weather} cleared.",
		"{time} the {person} {work} and waited for the {boat}.",
	}
	phrases = map[string]string{
		"boat":    "fishing boat|mail boat|little ferry|pilot boat|old trawler|rowing boat|coal barge|last ferry|narrow boat",
		"harbor":  "quiet harbor|inner harbor|crowded harbor|sheltered bay|outer harbor|river mouth|frozen harbor",
		"time":    "at dawn|before sunrise|at high tide|after dark|at low tide|early in the morning|late in the evening|at noon",
		"wind":    "cold wind|north wind|steady breeze|bitter wind|warm breeze|west wind|sudden gale|salt wind",
		"sea":     "open sea|gray sea|calm sea|dark water|rough sea|shallow water|cold sea|green sea|winter sea|shining sea",
		"person":  "harbor master|lighthouse keeper|old fisherman|young deckhand|ferry captain|net maker|village baker|boat builder",
		"food":    "fresh bread|smoked herring|hot tea|salt cod|fresh mackerel|warm bread|strong coffee|sea salt",
		"place":   "fish market|stone pier|sea wall|customs house|boat yard|old lighthouse|market square",
		"move":    "drift slowly|sail home|turn sharply|creep back|glide quietly",
		"weather": "thick fog|light rain|sea mist|heavy rain|low cloud|morning fog",
		"work":    "mended nets|coiled rope|painted oars|counted crates|mended sails|lit lanterns",
		"bird":    "hungry gulls|white terns|noisy gulls|black cormorants",
		"swell":   "rose slowly|grew calm|turned silver|fell silent|grew rough",
	}
	placeholder = regexp.MustCompile(`\{\w+\}`)
)

// diaryText returns a text in which some pairs of words recur, one sentence a line.
func diaryText() []byte {
	r := newRand(diarySeed)

	// A placeholder is a name in braces. It is replaced by one of the phrases of that name.
	drawPhrase := func(match string) string {
		name := strings.Trim(match, "{}")
		return pickSkewed(r, strings.Split(phrases[name], "|"))
	}

	var text []byte
	for range diaryLines {
		sentence := placeholder.ReplaceAllStringFunc(pickUniform(r, sentences), drawPhrase)
		capitalized := strings.ToUpper(sentence[:1]) + sentence[1:]
		text = append(text, capitalized+"\n"...)
	}

	return text
}
