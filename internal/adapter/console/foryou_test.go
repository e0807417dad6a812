package console_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

func TestATrainedDatasetShowsItsModelJobsAndSettings(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/events", "user,item,type\nann,tea,view\nann,cup,purchase\nguest,tea,view\nguest,jam,impression\n").Is(t, 200)
	s.Post(t, shop+"/users/guest/merge?wait=true", `{"into": "ann"}`).Is(t, 200)
	s.Patch(t, shop+"/settings", `{"for_you": {"goal": ["purchase"]}}`).Is(t, 200)
	s.Post(t, shop+"/train?wait=true", "").Is(t, 200)

	b := openTab(t, s, "#/d/shop")
	b.see("For-you model", "Serving", "1 impression")
	b.FitsAPhone()

	b.visit("#/d/shop/jobs")
	b.see("Train the for-you model", "3 events", "too little data", "Merge users")
	b.FitsAPhone()

	b.visit("#/d/shop/settings")
	b.see("Purchase types")
	assert.Contains(t, evaluate[string](b, `document.querySelector("[name=negative_types]").value`), "return\nrefund")

	b.Run(`{
		const form = document.querySelector("#settings-for_you");
		form.goal.value = "";
		form.retrain_seconds.value = "";
		form.requestSubmit();
	}`)
	b.see("Saved")

	saved := apitest.OK[service.Settings](t, s.Get(t, shop+"/settings")).ForYou
	assert.Nil(t, saved.Goal, "an empty goal is any type")
	assert.Nil(t, saved.RetrainSeconds, "an empty interval turns retraining off")
}
