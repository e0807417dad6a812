package console_test

import (
	"fmt"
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

	b.visit("#/d/shop/for-you?user=ann")
	b.see("Their timeline", "Due again", "In 1 order")
	assert.Regexp(t, `(?s)tea\s+view.*cup\s+purchase.*tea\s+view`, evaluate[string](b, `document.querySelector(".timeline").innerText`))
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

func TestTrainingShowsItsScoresAgainstTheBaselines(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, shop+"/events", madeUpRows(6000, func(i int) string {
		user := i / 6
		return fmt.Sprintf("u%d,i%d,%d", user, (7*user+i%6)%60, 1700000000+i)
	})).Is(t, 200)

	b := openTab(t, s, "#/d/shop/training")
	b.see("Not trained yet")
	b.Press("Train now")
	b.see("Done", "The model", "Followers", "Trained on 6,000 events")
	b.FitsAPhone()

	type accuracy struct{ NDCG float64 }
	training := apitest.OK[struct {
		Result struct {
			Model     accuracy
			Baselines struct{ Popular accuracy }
		}
	}](t, s.Get(t, fmt.Sprintf("/v1/jobs/%v", holdingsOf(t, s).ForYou.JobID))).Result

	b.shows(`[data-key="For you"]`, fmt.Sprintf("%.3f", training.Model.NDCG))
	b.shows(`[data-key="Popular"]`, fmt.Sprintf("%.3f", training.Baselines.Popular.NDCG))
	assert.Greater(t, training.Model.NDCG, training.Baselines.Popular.NDCG+0.01, "so the two rows cannot be mixed up")
}
