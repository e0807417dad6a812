package cli

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/covisit/covisit/client"
)

// scenarioFlags describe a scenario: by a file of JSON, by flags, or by a file of which flags replace some parts.
type scenarioFlags struct {
	File   string   `arg:"" help:"The scenario, as JSON. - is standard input, as is none without --source." optional:""`
	Source []string `group:"Rules" help:"What fills the list, in turn: for-you, recommendations, up-next, again, similar, related, alike, bought-together, popular, trending, rising or newest."`
	ruleFlags
	Pin         []string `group:"Rules" help:"An item and its position, from 1. Repeatable." placeholder:"ITEM:N" sep:"none"`
	Explore     *float64 `group:"Rules" help:"The share of the places for seldom-shown items." placeholder:"SHARE"`
	Fatigue     string   `group:"Rules" help:"Drop an item that the user was shown so often in so many days without a click." placeholder:"SHOWN:DAYS"`
	IncludeSeen *bool    `group:"Rules" help:"Keep the items that the user has rated or played." negatable:""`
}

// scenario returns the members of the scenario that the file and the flags describe.
func (f scenarioFlags) scenario(s session) (members, error) {
	scenario, err := f.readFile(s)
	if err != nil {
		return nil, err
	}

	// One that was shown can then be saved under another name.
	delete(scenario, "name")

	if len(f.Source) > 0 {
		scenario["sources"] = toJSON(f.Source)
	}
	if f.Filter != "" {
		scenario["filter"] = toJSON(f.Filter)
	}
	if f.Boost != "" {
		scenario["boost"] = toJSON(f.Boost)
	}
	if len(f.Fields) > 0 {
		scenario["fields"] = toJSON(f.Fields)
	}
	if f.IncludeSeen != nil {
		scenario["include_seen"] = toJSON(*f.IncludeSeen)
	}

	if f.Explore != nil {
		scenario["explore"], err = json.Marshal(*f.Explore)
		if err != nil {
			return nil, exitErrorf(exitUsage, "--explore is %v, but must be from 0 to 1", *f.Explore)
		}
	}

	if len(f.MaxPer) > 0 {
		scenario["max_per"], err = f.maxPer()
		if err != nil {
			return nil, err
		}
	}

	if f.Fatigue != "" {
		scenario["fatigue"], err = f.fatigue()
		if err != nil {
			return nil, err
		}
	}

	if len(f.Pin) > 0 {
		scenario["pins"], err = f.pins()
		if err != nil {
			return nil, err
		}
	}

	return scenario, nil
}

func (f scenarioFlags) readFile(s session) (members, error) {
	switch {
	case f.File != "":
		return s.readObject(f.File)
	case len(f.Source) > 0:
		return members{}, nil
	case s.InIsTerminal:
		return nil, exitErrorf(exitUsage, "give the scenario's --source, or name a file of JSON, or pipe one in")
	default:
		return s.readObject(standardInput)
	}
}

func (f scenarioFlags) maxPer() (json.RawMessage, error) {
	most := map[string]int{}
	for _, flag := range f.MaxPer {
		property, rows, ok := cutNumber(flag)
		if !ok {
			return nil, exitErrorf(exitUsage, "--max-per is %q, but must be a property and a number, as in brand:2", flag)
		}

		// Of two for one property the lower holds, as it does in a list's request.
		if earlier, repeated := most[property]; repeated {
			rows = min(rows, earlier)
		}
		most[property] = rows
	}

	return toJSON(most), nil
}

func (f scenarioFlags) fatigue() (json.RawMessage, error) {
	times, days, ok := cutNumber(f.Fatigue)
	shown, err := strconv.Atoi(times)
	if !ok || err != nil {
		return nil, exitErrorf(exitUsage, "--fatigue is %q, but must be two whole numbers, as in 5:14 for five times in 14 days", f.Fatigue)
	}

	return toJSON(client.Fatigue{Shown: shown, Days: float64(days)}), nil
}

func (f scenarioFlags) pins() (json.RawMessage, error) {
	var pins []client.Pin
	for _, flag := range f.Pin {
		item, position, ok := cutNumber(flag)
		if !ok {
			return nil, exitErrorf(exitUsage, "--pin is %q, but must be an item and its position, as in i101:1", flag)
		}
		pins = append(pins, client.Pin{Item: item, Position: position})
	}

	return toJSON(pins), nil
}

// cutNumber splits NAME:N at its last colon, since the name may have colons too.
func cutNumber(text string) (name string, number int, ok bool) {
	colon := strings.LastIndex(text, ":")
	if colon < 1 {
		return "", 0, false
	}

	number, err := strconv.Atoi(text[colon+1:])
	return text[:colon], number, err == nil
}
