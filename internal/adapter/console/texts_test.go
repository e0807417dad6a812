package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/internal/testkit/apitest"
)

func TestFromWordsToTheirLines(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/texts?wait=true&columns=name:name,text:text,*", "name,text,year\n"+
		"old,the white whale sank. a gray whale rose. the white whale dived,1850\nnew,the engine hums. the engine stalls,1950\n").Is(t, 200)
	s.Post(t, "/v1/datasets/other/texts?wait=true", "the whale and the whale and a whale").Is(t, 200)
	b := openTab(t, s, "#/d/shop/words?word=whales")

	const marks = `document.querySelectorAll(".lines mark").length`

	b.Press("whale")
	b.Press("Lines with whale and gray")
	b.see("1 of 1 line", "a gray")
	b.Set("[name=near]", "")
	b.Until(marks + " === 3")
	b.FitsAPhone()

	b.Press("N-grams")
	b.Press("Lines with the white whale")
	b.see("2 of 2 lines")
	assert.Equal(t, "the white whale", b.Text(".lines mark"))

	b.Press("Keywords")
	b.Press("Add a condition")
	b.Set("[name=filter-0-value]", "1900")
	b.shows("tbody tr", "engine")
	b.FitsAPhone()

	b.Press("Remove condition 1")
	b.see("Compared with what?")
	b.Set("[name=reference]", "other")
	b.see("the others 8")
}

func TestRestaurantsByGroup(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/restaurants?wait=true", "dish_id,restaurant_id,rating,sales\n1,r1,4,50\n2,r2,5,50\n3,r3,3,50\n").Is(t, 200)
	s.Post(t, shop+"/shops", "restaurant_id,restaurant_name,city\nr1,The Inn,Aldport\nr2,The Mill,Corwick\nr3,The Quay,Aldport\n").Is(t, 200)

	b := openTab(t, s, "#/d/shop/restaurants")
	b.lists("main", "r2", "r1", "r3")

	b.Set("[name=group_by]", "city")
	b.lists(".group:first-child", "r1", "r3")
	b.shows(".group:last-child", "Corwick")
	b.FitsAPhone()

	b.Press("Add a condition")
	b.Set("[name=filter-0-value]", "Corwick")
	b.lists("main", "r2")

	b.enter("#restaurant", "quay")
	b.see("The Quay", "Aldport", "Dishes that count")
}
