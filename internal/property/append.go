package property

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendJSON appends what MarshalJSON returns, without allocating.
func (v Value) AppendJSON(to []byte) []byte {
	switch v.kind {
	case Number:
		return jsontext.AppendFloat(to, v.Number(), 64)

	case Text:
		return appendString(to, v.text)

	case Boolean:
		if v.Boolean() {
			return append(to, "true"...)
		}

		return append(to, "false"...)

	case Time:
		return append(v.Time().AppendFormat(append(to, '"'), time.RFC3339Nano), '"')

	case List:
		to = append(to, '[')
		start := len(to)

		for element := range v.Elements() {
			if len(to) > start {
				to = append(to, ',')
			}
			to = appendString(to, element)
		}

		return append(to, ']')

	default:
		return append(to, "null"...)
	}
}

func appendString(to []byte, text string) []byte {
	to, _ = jsontext.AppendQuote(to, text) // It objects only to invalid UTF-8, which no upload lets in.

	return to
}
