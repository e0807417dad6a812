package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/covisit/covisit/client"
)

// covisitTimeout bounds how long a customer can be kept waiting by one call to covisit.
const covisitTimeout = 10 * time.Second

// config says where covisit is. The pages get all of it but the write key.
type config struct {
	Server    string `json:"server"`
	Dataset   string `json:"dataset"`
	PublicKey string `json:"key"`
	WriteKey  string `json:"-"`
}

// A recommender makes the calls to covisit that a page may not.
type recommender struct {
	config
	api *client.ClientWithResponses
}

func newRecommender(c config) (recommender, error) {
	api, err := client.New(c.Server, client.Options{HTTPClient: &http.Client{Timeout: covisitTimeout}})
	return recommender{c, api}, err
}

// as makes a request with a key or a token.
func as(secret string) client.RequestEditorFn {
	return func(_ context.Context, request *http.Request) error {
		if secret != "" {
			request.Header.Set("Authorization", "Bearer "+secret)
		}
		return nil
	}
}

// userToken returns a token with which a page acts for a user who is logged in.
func (r recommender) userToken(ctx context.Context, user string) (string, error) {
	answer, err := r.api.CreateTokenWithResponse(ctx, r.Dataset, client.TokenRequest{User: &user}, as(r.WriteKey))
	if err != nil {
		return "", fmt.Errorf("make a user's token: %w", err)
	}
	return answer.JSON200.Token, nil
}

// visitorOf returns the ID of the visitor who holds a token. A page's word for the ID would not do, since it could
// name any customer. Only a visitor's valid token can renew itself, and the answer says whose it is.
func (r recommender) visitorOf(ctx context.Context, token string) (string, error) {
	answer, err := r.api.CreateTokenWithResponse(ctx, r.Dataset, client.TokenRequest{}, as(token))
	if err != nil {
		return "", fmt.Errorf("check a visitor's token: %w", err)
	}
	return answer.JSON200.User, nil
}

// merge gives a visitor's history to the user who has just logged in.
func (r recommender) merge(ctx context.Context, visitorToken, user string) error {
	visitor, err := r.visitorOf(ctx, visitorToken)
	if err != nil {
		return err
	}

	// Waiting lets the very next list have the history. A large shop would not wait, so that its merges share a job.
	params := &client.MergeUserParams{Wait: new(true), Timeout: new(client.Timeout(5))}
	_, err = r.api.MergeUserWithResponse(ctx, r.Dataset, visitor, params, client.MergeUserJSONRequestBody{Into: user}, as(r.WriteKey))
	if err != nil {
		return fmt.Errorf("merge a visitor: %w", err)
	}
	return nil
}

// reportOrder sends an order's lines as purchases. The buyer is the user, or else the visitor who holds the token.
// With neither, the order belongs to nobody, and still counts for what is bought together.
func (r recommender) reportOrder(ctx context.Context, o order, user, visitorToken string) error {
	if user == "" && visitorToken != "" {
		// An ended token leaves the buyer unknown. If covisit is down, the upload below says so.
		user, _ = r.visitorOf(ctx, visitorToken)
	}

	type purchase struct {
		ID    string  `json:"id"`
		User  string  `json:"user"`
		Item  string  `json:"item"`
		Type  string  `json:"type"`
		Value float64 `json:"value"`
		Order string  `json:"order"`
	}
	var purchases []purchase
	for i, line := range o.Lines {
		// With an ID, an event counts once if a retry sends it again.
		id := fmt.Sprintf("%s-%d", o.ID, i)
		purchases = append(purchases, purchase{ID: id, User: user, Item: line.Item, Type: "purchase", Value: line.Price, Order: o.ID})
	}

	body, err := json.Marshal(purchases)
	if err != nil {
		return fmt.Errorf("encode the purchases: %w", err)
	}
	_, err = r.api.UploadEventsWithBodyWithResponse(ctx, r.Dataset, nil, "application/json", bytes.NewReader(body), as(r.WriteKey))
	if err != nil {
		return fmt.Errorf("upload the purchases: %w", err)
	}
	return nil
}

// checkAsPage asks for each list as a page at the origin would, so that a wrong setup shows at the start.
func (r recommender) checkAsPage(ctx context.Context, origin string) error {
	fromPage := func(_ context.Context, request *http.Request) error {
		request.Header.Set("Origin", origin)
		return nil
	}

	visitor, err := r.api.CreateTokenWithResponse(ctx, r.Dataset, client.TokenRequest{}, as(r.PublicKey), fromPage)
	if err != nil {
		return fmt.Errorf("get a visitor's token: %w", err)
	}

	for _, scenario := range []string{"home", "product", "cart"} {
		if _, err := r.api.ListScenarioItemsWithResponse(ctx, r.Dataset, scenario, nil, as(visitor.JSON200.Token)); err != nil {
			return fmt.Errorf("get the list of the scenario %s: %w", scenario, err)
		}
	}
	return nil
}

// products reads the catalog. A real shop has its own, and it is covisit that gets a copy.
func (r recommender) products(ctx context.Context) ([]product, error) {
	var products []product
	for offset := 0; ; {
		params := &client.ListItemsParams{Limit: new(1000), Offset: &offset}
		page, err := r.api.ListItemsWithResponse(ctx, r.Dataset, params, as(r.WriteKey))
		if err != nil {
			return nil, fmt.Errorf("read the catalog: %w", err)
		}
		if len(page.JSON200.Results) == 0 {
			return products, nil
		}

		offset += len(page.JSON200.Results)
		for _, item := range page.JSON200.Results {
			if !item.Hidden {
				products = append(products, newProduct(item))
			}
		}
	}
}

func newProduct(item client.CatalogItem) product {
	p := product{Item: item.Item, Title: item.Item, Categories: item.Categories}
	if item.Title != nil {
		p.Title = *item.Title
	}

	if item.Properties != nil {
		// A property that the item lacks leaves its field empty.
		properties := *item.Properties
		_ = json.Unmarshal(properties["brand"], &p.Brand)
		_ = json.Unmarshal(properties["price"], &p.Price)
		_ = json.Unmarshal(properties["stock"], &p.Stock)
	}
	return p
}
