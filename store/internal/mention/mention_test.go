package mention

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnIDIsMentionedOnlyAsAWhole(t *testing.T) {
	t.Parallel()
	for message, id := range map[string]string{
		`1`:                      "1",
		`{"item": 11, "user": 1`: "1",
		`\x22ann\x22`:            "ann",
		`uid%3Dann`:              "ann",
		`a\nann`:                 "ann",
		`/v/7.mp4`:               "7",
		`"\u5f20\u4E09`:          "张三",
		`a%20b`:                  "a b",
		`10.0.0.1:80`:            "10.0.0.1",
	} {
		t.Run(message, func(t *testing.T) {
			t.Parallel()
			assert.True(t, In(message, id))
		})
	}
	for message, id := range map[string]string{
		`{"user": "u1", "time": 1700000001`: "1",
		`127.0.0.1 "GET / HTTP/1.1"`:        "1",
		`joanne`:                            "ann",
		`张三丰`:                               "张三",
		`10.0.0.12`:                         "10.0.0.1",
	} {
		t.Run(message, func(t *testing.T) {
			t.Parallel()
			assert.False(t, In(message, id))
		})
	}
}
