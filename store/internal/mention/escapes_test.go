package mention

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTextIsFoundHoweverItIsEscaped(t *testing.T) {
	t.Parallel()
	for message, text := range map[string]string{
		`{"user": "张三"`:                "张三",
		`{"user": "\u5f20\u4E09`:       "张三",
		`\xE5\xBC\xA0\xE4\xB8\x89 GET`: "张三",
		`uid=%E5%BC%A0%e4%b8%89`:       "张三",
		`"a\"\ud83d\ude00\/"`:          `a"😀/`,
		`100%25\x22`:                   `100%25"`,
		`C:\new`:                       `C:\new`,
	} {
		t.Run(message, func(t *testing.T) {
			t.Parallel()
			assert.Equal(t, []string{text}, NewSet([]string{text, "李四"}).In(message))
		})
	}
}
