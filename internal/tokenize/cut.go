package tokenize

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// nextCut returns the first offset, at or after from, at which text may be tokenized in two halves with the same
// result. If there is none, or the search is stopped, that is the length of text. from must be positive.
func (o Options) nextCut(text []byte, from int, stop *stopper) int {
	for at := from; at < len(text) && stop.goesOn(); at++ {
		if utf8.RuneStart(text[at]) && o.canCut(text[:at], text[at:]) {
			return at
		}
	}
	return len(text)
}

// canCut reports whether two halves of a text give the same tokens and scopes apart as together.
func (o Options) canCut(before, after []byte) bool {
	last, _ := utf8.DecodeLastRune(before)
	next, _ := utf8.DecodeRune(after)
	if !o.startsWordAfterSeparator(last, next) || o.UserDictionary.hasCharacter(last) {
		return false
	}

	if o.Scope == scopeSentence && (!isLetter(next) || !endsMidSentence(before)) {
		return false
	}
	if o.Tokenizer == tokenizerHadoop && last == ' ' {
		return hasTwoFieldsEachSide(before, after)
	}
	return true
}

// startsWordAfterSeparator reports whether last surely ends a token and next surely starts one. Such a place is never
// within a token, a combining sequence, a CRLF or a blank line.
func (o Options) startsWordAfterSeparator(last, next rune) bool {
	switch last {
	case ' ', '\n', '\r':
		return isLetter(next) || unicode.IsDigit(next)
	case '\t':
		return o.Tokenizer != tokenizerHadoop && isLetter(next)
	case ',', '，', '、', '。':
		return o.Tokenizer == tokenizerUnicode && isLetter(next)
	default:
		return false
	}
}

// endsMidSentence reports whether a letter stands between the end of text and any full stop. UAX #29's rules for
// sentences look neither back nor ahead past a letter.
func endsMidSentence(text []byte) bool {
	text = bytes.TrimRightFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n,，、0123456789", r) })
	last, _ := utf8.DecodeLastRune(text)
	return isLetter(last)
}

// hasTwoFieldsEachSide reports whether a line that is cut between before and after keeps two space-separated fields in
// each half. The hadoop tokenizer skips a line with fewer, so any other cut would lose words.
func hasTwoFieldsEachSide(before, after []byte) bool {
	const maxBytes = 128 // of each half that are looked at

	before = before[max(len(before)-maxBytes, 0):]
	lineStart := bytes.LastIndexAny(before, "\r\n") + 1

	after = after[:min(len(after), maxBytes)]
	lineEnd := bytes.IndexAny(after, "\r\n")
	if lineEnd < 0 {
		lineEnd = len(after)
	}

	return hasTwoFields(before[lineStart:]) && hasTwoFields(after[:lineEnd])
}

// isLetter is unicode.IsLetter without the title-case and modifier letters. Some of the latter join the character
// before them.
func isLetter(r rune) bool {
	if r < utf8.RuneSelf {
		return asciiClasses[r] == asciiLetter
	}
	return unicode.In(r, unicode.Lo, unicode.Ll, unicode.Lu)
}

// StreamCuts finds where a text that arrives in parts can be given to two calls of [Read], with the same tokens.
// It is stricter than nextCut, because the caller must also know whether a scope goes on across the cut.
type StreamCuts struct {
	// In pattern, an empty group marks the cut. It is named "within" inside a scope, and "between" at the end of one.
	pattern *regexp.Regexp
}

// NewStreamCuts returns the cuts that are safe under these options.
func NewStreamCuts(o Options) StreamCuts {
	const within, between = `(?P<within>)`, `(?P<between>)`

	letter := `[\p{Lu}\p{Ll}\p{Lo}0-9]`
	if o.Scope == scopeSentence { // Whether a full stop ends a sentence can depend on what follows a number.
		letter = `[\p{Lu}\p{Ll}\p{Lo}]`
	}

	// A cut inside a line needs two words on each side, or the hadoop tokenizer would skip a half as too short.
	twoWordsBefore := letter + ` ` + letter + `+`
	twoWordsAfter := letter + `+ ` + letter

	// A word of the user's dictionary may have any character but a line end.
	var alternatives []string
	if !o.UserDictionary.hasCharacter(' ') {
		alternatives = append(alternatives, twoWordsBefore+` `+within+twoWordsAfter)
	}
	for _, comma := range "，、" {
		if o.Tokenizer == tokenizerUnicode && !o.UserDictionary.hasCharacter(comma) {
			alternatives = append(alternatives, `\p{Han}`+string(comma)+within+`\p{Han}`)
		}
	}

	switch o.Scope {
	case scopeLine:
		alternatives = append(alternatives, `\n`+between+letter)
	case scopeDocument:
		alternatives = append(alternatives, `\n`+within+letter)
	default:
		alternatives = append(alternatives, `\n\r?\n`+between+letter, twoWordsBefore+`\r?\n`+within+twoWordsAfter)
	}
	return StreamCuts{pattern: regexp.MustCompile(strings.Join(alternatives, "|"))}
}

// Find returns the first safe cut or -1, and whether a scope goes on across it.
func (c StreamCuts) Find(text []byte) (at int, within bool) {
	match := c.pattern.FindSubmatchIndex(text)

	// Only the group of the alternative that matched has an offset.
	for group := 1; 2*group < len(match); group++ {
		offset := match[2*group]
		if offset >= 0 {
			return offset, c.pattern.SubexpNames()[group] == "within"
		}
	}
	return -1, false
}
