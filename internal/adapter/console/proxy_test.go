package console_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/covisit/covisit/internal/testkit/apitest"
	"github.com/covisit/covisit/service"
)

func TestThePagesWorkUnderAProxyThatDoesNotNameItsSubPath(t *testing.T) {
	s := startServer(t, apitest.Options{})
	s.Post(t, "/v1/datasets/behind-a-proxy/items", "item\ntea\n").Is(t, 200)
	proxy := httptest.NewServer(http.StripPrefix("/a/b", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.Address()})))
	t.Cleanup(proxy.Close)

	b := openTab(t, s, "")
	b.Do(chromedp.Navigate(proxy.URL + "/a/b/"))
	b.see("behind-a-proxy")

	for _, page := range []string{"/a/b/docs", "/a/b/docs/"} {
		b.Do(chromedp.Navigate(proxy.URL + page + "#/Datasets/listDatasets"))
		b.Press("Try it out ")
		b.Press("Execute")
		b.Until(`document.querySelector(".live-responses-table")?.innerText.includes("behind-a-proxy")`)
		assert.Contains(t, b.Text(".request-url"), proxy.URL+"/a/b/v1/datasets")
	}
}

func TestADatasetShowsThatItsTopicIsAllBad(t *testing.T) {
	s := startServer(t, apitest.Options{})
	feed, err := s.Service.Feed(service.FeedOptions{Dataset: "tv", Topic: "plays"})
	require.NoError(t, err)
	require.NoError(t, feed.Store(t.Context(), []service.Message{{Value: []byte("no JSON")}}))

	b := openTab(t, s, "")
	b.see("Needs attention")
	b.Press("tv")
	b.see(`Every message of the Kafka topic "plays" is bad`)
}
