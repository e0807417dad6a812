package settings

import (
	"encoding/json"
	"strings"

	"github.com/covisit/covisit/internal/format"
	"github.com/covisit/covisit/service/internal/problem"
	"github.com/covisit/covisit/service/internal/sliceutil"
)

// maxEventTypes is the most types that one setting may name.
const maxEventTypes = 32

var (
	defaultPurchaseTypes = newEventTypes("purchase", "buy", "transaction", "order", "orders")
	defaultNegativeTypes = newEventTypes("dislike", "return", "refund", "remove_from_cart")
	defaultBrowserTypes  = newEventTypes("impression", "click", "view", "cart")
)

// EventTypes is a list of types of event, in lower case as events have them. Unlike a slice, it can be compared with ==,
// and so can the settings that hold one.
type EventTypes struct {
	// joined has each type followed by endOfType.
	joined string
}

// endOfType is a byte that no valid UTF-8 has.
const endOfType = "\xff"

func newEventTypes(names ...string) EventTypes {
	normalized := sliceutil.Map(names, func(name string) string { return format.FoldEventType(name) + endOfType })

	return EventTypes{joined: strings.Join(normalized, "")}
}

// All returns the types.
func (t EventTypes) All() []string {
	names := strings.Split(t.joined, endOfType)

	return names[:len(names)-1]
}

// MarshalJSON implements json.Marshaler.
func (t EventTypes) MarshalJSON() ([]byte, error) { return json.Marshal(t.All()) }

// UnmarshalJSON implements json.Unmarshaler.
func (t *EventTypes) UnmarshalJSON(array []byte) error {
	var names []string
	if err := json.Unmarshal(array, &names); err != nil {
		return err
	}

	*t = newEventTypes(names...)

	return nil
}

// DescribeJSON implements strictjson.Described.
func (EventTypes) DescribeJSON() string { return `an array of types, such as ["purchase"]` }

func (t EventTypes) check(setting string) error {
	names := t.All()
	if len(names) > maxEventTypes {
		return problem.BadParameter("%s has %d types; the most is %d.", setting, len(names), maxEventTypes)
	}

	return allIDs(setting, names)
}
