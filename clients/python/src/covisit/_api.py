# Code generated from openapi.yaml by `make generate`. DO NOT EDIT.
"""A method for each operation of the HTTP API."""

import os
from typing import Any, Unpack, cast

from covisit import types
from covisit._requests import Route
from covisit._session import Session
from covisit._uploads import Data


class API:
    """Every operation under its ID in openapi.yaml. Answers are plain dicts, and nothing here warns or polls a job."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def cancel_job(self, id: str) -> types.Job:
        """Cancel a job.

        The data stays, and the previous results serve until the next change. A finished job gives 409, and so does an erasure.
        """
        route = Route("DELETE", "/v1/jobs/{id}", "unsafe")
        return cast(types.Job, self._session.call(route, {"id": id}))

    def create_key(self, body: types.KeyRequest) -> types.Key:
        """Make a key.

        The first must be an `admin` of all datasets. From then on every request needs a key.
        """
        route = Route("POST", "/v1/keys", "unsafe")
        return cast(types.Key, self._session.call(route, {}, body=body))

    def create_token(self, dataset: str, body: types.TokenRequest | None = None) -> types.Token:
        """Make a token for one user's browser.

        Without `user`, the token is for a new anonymous visitor. A `public` key may ask for that, and for nothing else.
        A visitor's own token gets a new one for the same visitor, for up to a year from the first.
        A token ends when its key is revoked, its user merged into another or erased, or its dataset deleted.
        """
        route = Route("POST", "/v1/datasets/{dataset}/tokens", "unsafe")
        return cast(types.Token, self._session.call(route, {"dataset": dataset}, body=body))

    def delete_dataset(self, dataset: str) -> None:
        """Delete a dataset with its data, settings, results and jobs."""
        route = Route("DELETE", "/v1/datasets/{dataset}", "unsafe")
        self._session.call(route, {"dataset": dataset})

    def delete_experiment(self, dataset: str, name: str) -> None:
        """Delete an experiment with its report."""
        route = Route("DELETE", "/v1/datasets/{dataset}/experiments/{name}", "unsafe")
        self._session.call(route, {"dataset": dataset, "name": name})

    def delete_scenario(self, dataset: str, name: str) -> None:
        """Delete a scenario."""
        route = Route("DELETE", "/v1/datasets/{dataset}/scenarios/{name}", "unsafe")
        self._session.call(route, {"dataset": dataset, "name": name})

    def erase_item(self, dataset: str, item: types.ID, **options: Unpack[types.EraseItemOptions]) -> types.Job:
        """Erase an item.

        That is its catalog record, its ratings, its events and its pins in scenarios. To keep those, hide it.
        """
        route = Route("DELETE", "/v1/datasets/{dataset}/items/{item}", "unsafe", overridable=["item"])
        return cast(types.Job, self._session.call(route, {"dataset": dataset, "item": item}, options=options))

    def erase_rating(self, dataset: str, user: types.ID, item: types.ID, **options: Unpack[types.EraseRatingOptions]) -> types.Job:
        """Erase one rating."""
        route = Route("DELETE", "/v1/datasets/{dataset}/users/{user}/ratings/{item}", "unsafe", overridable=["user", "item"])
        return cast(types.Job, self._session.call(route, {"dataset": dataset, "user": user, "item": item}, options=options))

    def erase_restaurant(self, dataset: str, id: types.ID, **options: Unpack[types.EraseRestaurantOptions]) -> types.Job:
        """Erase a restaurant with its dishes and its shop."""
        route = Route("DELETE", "/v1/datasets/{dataset}/restaurants/{id}", "unsafe", overridable=["id"])
        return cast(types.Job, self._session.call(route, {"dataset": dataset, "id": id}, options=options))

    def erase_text(self, dataset: str, name: types.ID, **options: Unpack[types.EraseTextOptions]) -> types.Job:
        """Erase a text."""
        route = Route("DELETE", "/v1/datasets/{dataset}/texts/{name}", "unsafe", overridable=["name"])
        return cast(types.Job, self._session.call(route, {"dataset": dataset, "name": name}, options=options))

    def erase_user(self, dataset: str, user: types.ID, **options: Unpack[types.EraseUserOptions]) -> types.Job:
        """Erase a user.

        That is the user's ratings and events, and any kept bad message that may name the user. IDs that merges have
        joined go together, whichever of them is named.
        """
        route = Route("DELETE", "/v1/datasets/{dataset}/users/{user}", "unsafe", overridable=["user"])
        return cast(types.Job, self._session.call(route, {"dataset": dataset, "user": user}, options=options))

    def erase_users(self, dataset: str, body: types.BulkErasure, **options: Unpack[types.EraseUsersOptions]) -> types.Job:
        """Erase many users.

        Erases each as the route for one user does, in one job. Repeats and unknown users are no error, even if nobody
        is found, so the request can safely be sent again. The job's `result` has `users_found`.
        """
        route = Route("POST", "/v1/datasets/{dataset}/erasures", "safe")
        return cast(types.Job, self._session.call(route, {"dataset": dataset}, body=body, options=options))

    def evaluate(self, dataset: str, **options: Unpack[types.EvaluateOptions]) -> types.Job:
        """Score the current settings on held-out ratings.

        The job's `result` is an `Evaluation`. Nothing that is served changes.
        """
        route = Route("POST", "/v1/datasets/{dataset}/evaluate", "unsafe")
        return cast(types.Job, self._session.call(route, {"dataset": dataset}, options=options))

    def export_table(self, dataset: str, table: str, to: str | os.PathLike[str], **options: Unpack[types.ExportTableOptions]) -> None:
        """Download a whole table.

        Streams data or results as of one moment. Data has its upload column names, and as `jsonl` or `parquet` uploads
        again to the same data. Results name no hidden item. A kind that the dataset does not hold has no rows.

        An export that fails midway ends with a broken connection, never as a shorter file. `HEAD` only checks the request.
        """
        route = Route("GET", "/v1/datasets/{dataset}/export/{table}", "safe")
        self._session.download(route, {"dataset": dataset, "table": table}, to=to, options=options)

    def get_dataset(self, dataset: str) -> types.Dataset:
        """Show what a dataset holds, and how fresh its results are."""
        route = Route("GET", "/v1/datasets/{dataset}", "safe")
        return cast(types.Dataset, self._session.call(route, {"dataset": dataset}))

    def get_experiment(self, dataset: str, name: str) -> types.Experiment:
        """Show an experiment."""
        route = Route("GET", "/v1/datasets/{dataset}/experiments/{name}", "safe")
        return cast(types.Experiment, self._session.call(route, {"dataset": dataset, "name": name}))

    def get_experiment_report(self, dataset: str, name: str) -> types.ExperimentReport:
        """Compare an experiment's variants.

        The intervals are 95%, take the user as the unit, and stay valid however often the report is read.
        """
        route = Route("GET", "/v1/datasets/{dataset}/experiments/{name}/report", "safe")
        return cast(types.ExperimentReport, self._session.call(route, {"dataset": dataset, "name": name}))

    def get_health(self) -> types.Status:
        """Say that the process is alive."""
        route = Route("GET", "/healthz", "safe")
        return cast(types.Status, self._session.call(route, {}))

    def get_item(self, dataset: str, item: types.ID) -> types.CatalogItem:
        """Show an item's catalog record."""
        route = Route("GET", "/v1/datasets/{dataset}/items/{item}", "safe", overridable=["item"])
        return cast(types.CatalogItem, self._session.call(route, {"dataset": dataset, "item": item}))

    def get_job(self, id: str) -> types.Job:
        """Show a job."""
        route = Route("GET", "/v1/jobs/{id}", "safe")
        return cast(types.Job, self._session.call(route, {"id": id}))

    def get_metrics(self) -> str:
        """Give metrics for Prometheus."""
        route = Route("GET", "/metrics", "safe")
        return self._session.text(route, {})

    def get_readiness(self) -> types.Status:
        """Say whether requests can be served."""
        route = Route("GET", "/readyz", "safe")
        return cast(types.Status, self._session.call(route, {}))

    def get_restaurant(self, dataset: str, id: types.ID) -> types.Restaurant:
        """Show a restaurant with its dishes."""
        route = Route("GET", "/v1/datasets/{dataset}/restaurants/{id}", "safe", overridable=["id"])
        return cast(types.Restaurant, self._session.call(route, {"dataset": dataset, "id": id}))

    def get_scenario(self, dataset: str, name: str) -> types.Scenario:
        """Show a scenario."""
        route = Route("GET", "/v1/datasets/{dataset}/scenarios/{name}", "safe")
        return cast(types.Scenario, self._session.call(route, {"dataset": dataset, "name": name}))

    def get_scenario_report(self, dataset: str, name: str, **options: Unpack[types.GetScenarioReportOptions]) -> types.ScenarioReport:
        """Show how often a scenario's lists were seen, clicked and bought from.

        It counts the events that have the `list_id` of one of the scenario's answers, and the purchases that are credited to those clicks.
        The totals are kept by day in UTC, so a span is widened to whole days.
        """
        route = Route("GET", "/v1/datasets/{dataset}/scenarios/{name}/report", "safe")
        return cast(types.ScenarioReport, self._session.call(route, {"dataset": dataset, "name": name}, options=options))

    def get_settings(self, dataset: str) -> types.Settings:
        """Show a dataset's settings."""
        route = Route("GET", "/v1/datasets/{dataset}/settings", "safe")
        return cast(types.Settings, self._session.call(route, {"dataset": dataset}))

    def get_word_pair(self, dataset: str, word: types.ID, neighbor: types.ID, **options: Unpack[types.GetWordPairOptions]) -> types.Collocation:
        """Show one neighbor of a word."""
        route = Route("GET", "/v1/datasets/{dataset}/words/{word}/neighbors/{neighbor}", "safe", overridable=["word", "neighbor"])
        return cast(types.Collocation, self._session.call(route, {"dataset": dataset, "word": word, "neighbor": neighbor}, options=options))

    def inspect_file(self, data: Data, **options: Unpack[types.InspectFileOptions]) -> types.Inspection:
        """Find out what a file holds, and how it would be read.

        Send a file, or only its first 256 KiB, which may end anywhere. xlsx, Parquet and zip files must be whole, or
        every kind has the problem `invalid_file`. Of a zip archive, the largest file is looked at. Nothing is stored.
        The parameters are those of an upload. A kind that cannot take one of them has that as its `problem`.
        """
        route = Route("POST", "/v1/inspect", "unsafe")
        return cast(types.Inspection, self._session.upload(route, {}, data=data, options=options))

    def list_again(self, dataset: str, user: types.ID, **options: Unpack[types.ListAgainOptions]) -> types.DueItems:
        """List what a user is due to buy again.

        What the user has bought and not returned, the most due first, as of the user's newest event.
        """
        route = Route("GET", "/v1/datasets/{dataset}/users/{user}/again", "safe", overridable=["user"])
        return cast(types.DueItems, self._session.call(route, {"dataset": dataset, "user": user}, options=options))

    def list_alike_items(self, dataset: str, item: types.ID, **options: Unpack[types.ListAlikeItemsOptions]) -> types.ScoredItems:
        """List the items that resemble an item.

        The score is the cosine of TF-IDF vectors over title words, categories and properties. It needs no ratings.
        """
        route = Route("GET", "/v1/datasets/{dataset}/items/{item}/alike", "safe", overridable=["item"])
        return cast(types.ScoredItems, self._session.call(route, {"dataset": dataset, "item": item}, options=options))

    def list_bad_messages(self, dataset: str, **options: Unpack[types.ListBadMessagesOptions]) -> types.BadMessages:
        """List the Kafka messages that could not be read.

        The newest 1,000 are kept, for a week. Offsets that the broker had lost are listed here too.
        """
        route = Route("GET", "/v1/datasets/{dataset}/bad-messages", "safe")
        return cast(types.BadMessages, self._session.call(route, {"dataset": dataset}, options=options))

    def list_bought_together(self, dataset: str, item: types.ID, **options: Unpack[types.ListBoughtTogetherOptions]) -> types.BoughtTogetherItems:
        """List the items that are bought with one.

        Exact counts over all the orders of the last training. Purchases without an `order` make one for each session.
        `events.min_support` and `events.max_basket` apply.
        """
        route = Route("GET", "/v1/datasets/{dataset}/items/{item}/bought-together", "safe", overridable=["item"])
        return cast(types.BoughtTogetherItems, self._session.call(route, {"dataset": dataset, "item": item}, options=options))

    def list_concordance(self, dataset: str, **options: Unpack[types.ListConcordanceOptions]) -> types.Concordance:
        """List the lines in which a word or a phrase occurs.

        A phrase is consecutive tokens of one text, whatever punctuation or line ends stand between them. Stop words are found too.
        """
        route = Route("GET", "/v1/datasets/{dataset}/concordance", "safe")
        return cast(types.Concordance, self._session.call(route, {"dataset": dataset}, options=options))

    def list_datasets(self, **options: Unpack[types.ListDatasetsOptions]) -> types.Datasets:
        """List datasets by name."""
        route = Route("GET", "/v1/datasets", "safe")
        return cast(types.Datasets, self._session.call(route, {}, options=options))

    def list_dishes(self, dataset: str, **options: Unpack[types.ListDishesOptions]) -> types.Dishes:
        """List the dishes, or those that the cleaning removes."""
        route = Route("GET", "/v1/datasets/{dataset}/dishes", "safe")
        return cast(types.Dishes, self._session.call(route, {"dataset": dataset}, options=options))

    def list_experiments(self, dataset: str, **options: Unpack[types.ListExperimentsOptions]) -> types.Experiments:
        """List the experiments by name."""
        route = Route("GET", "/v1/datasets/{dataset}/experiments", "safe")
        return cast(types.Experiments, self._session.call(route, {"dataset": dataset}, options=options))

    def list_for_you(self, dataset: str, user: types.ID, **options: Unpack[types.ListForYouOptions]) -> types.ScoredItems:
        """List what a user is likely to want next.

        The items most likely to get the user's next goal event, from their events as of this request. An item whose last
        event from the user is negative is never listed. Scores are above 0. Before the first training, the list comes from
        `up-next`, `recommendations`, `trending` and `popular`.
        """
        route = Route("GET", "/v1/datasets/{dataset}/users/{user}/for-you", "safe", overridable=["user"])
        return cast(types.ScoredItems, self._session.call(route, {"dataset": dataset, "user": user}, options=options))

    def list_for_you_with_events(self, dataset: str, body: types.ForYouRequest, **options: Unpack[types.ListForYouWithEventsOptions]) -> types.ScoredItems:
        """List what a visitor is likely to want after some events.

        The same as for a user with these events, after the user's own if there is a `user`. Nothing is stored.
        """
        route = Route("POST", "/v1/datasets/{dataset}/for-you", "safe")
        return cast(types.ScoredItems, self._session.call(route, {"dataset": dataset}, body=body, options=options))

    def list_items(self, dataset: str, **options: Unpack[types.ListItemsOptions]) -> types.CatalogItems:
        """List or search the catalog.

        Hidden items are listed too. Without `q` or `sort`, items go by ID.
        """
        route = Route("GET", "/v1/datasets/{dataset}/items", "safe")
        return cast(types.CatalogItems, self._session.call(route, {"dataset": dataset}, options=options))

    def list_jobs(self, **options: Unpack[types.ListJobsOptions]) -> types.Jobs:
        """List jobs, newest first.

        A finished job is kept for a week.
        """
        route = Route("GET", "/v1/jobs", "safe")
        return cast(types.Jobs, self._session.call(route, {}, options=options))

    def list_keys(self, **options: Unpack[types.ListKeysOptions]) -> types.Keys:
        """List the keys, oldest first."""
        route = Route("GET", "/v1/keys", "safe")
        return cast(types.Keys, self._session.call(route, {}, options=options))

    def list_keywords(self, dataset: str, **options: Unpack[types.ListKeywordsOptions]) -> types.Keywords:
        """List the words that set some texts apart from others.

        It takes `reference`, `filter` or both. With `filter` alone, the texts that pass are compared with the rest.
        """
        route = Route("GET", "/v1/datasets/{dataset}/keywords", "safe")
        return cast(types.Keywords, self._session.call(route, {"dataset": dataset}, options=options))

    def list_ngrams(self, dataset: str, **options: Unpack[types.ListNGramsOptions]) -> types.NGrams:
        """List the commonest sequences of words.

        An n-gram lies within one `scope`, and has no stop word. Ties go by their words.
        """
        route = Route("GET", "/v1/datasets/{dataset}/ngrams", "safe")
        return cast(types.NGrams, self._session.call(route, {"dataset": dataset}, options=options))

    def list_newest_items(self, dataset: str, **options: Unpack[types.ListNewestItemsOptions]) -> types.ScoredItems:
        """List the newest items.

        Items go by the time property that `items.released` names, or else by their first upload. The score is
        1 / (1 + the days between an item and the newest), and 0 for an item without that time.
        """
        route = Route("GET", "/v1/datasets/{dataset}/newest", "safe")
        return cast(types.ScoredItems, self._session.call(route, {"dataset": dataset}, options=options))

    def list_popular_items(self, dataset: str, **options: Unpack[types.ListPopularItemsOptions]) -> types.ScoredItems:
        """List items by the number of users who rated them."""
        route = Route("GET", "/v1/datasets/{dataset}/popular", "safe")
        return cast(types.ScoredItems, self._session.call(route, {"dataset": dataset}, options=options))

    def list_related_items(self, dataset: str, item: types.ID, **options: Unpack[types.ListRelatedItemsOptions]) -> types.RelatedItems:
        """List the items that are played with an item.

        A basket is the set of items that one user played in one window. The figures are over the windows of the horizon.
        """
        route = Route("GET", "/v1/datasets/{dataset}/items/{item}/related", "safe", overridable=["item"])
        return cast(types.RelatedItems, self._session.call(route, {"dataset": dataset, "item": item}, options=options))

    def list_restaurants(self, dataset: str, **options: Unpack[types.ListRestaurantsOptions]) -> types.FoundRestaurants:
        """List the restaurants, or find one by name.

        Every restaurant that has a dish or a shop is listed, ranked or not. Without `q` they go by ID.
        """
        route = Route("GET", "/v1/datasets/{dataset}/restaurants", "safe")
        return cast(types.FoundRestaurants, self._session.call(route, {"dataset": dataset}, options=options))

    def list_scenario_items(self, dataset: str, name: str, **options: Unpack[types.ListScenarioItemsOptions]) -> types.ScenarioItems:
        """List a scenario's items.

        A token gets its own user's list, from a scenario that is `public`, and without `explain`.
        """
        route = Route("GET", "/v1/datasets/{dataset}/scenarios/{name}/items", "safe")
        return cast(types.ScenarioItems, self._session.call(route, {"dataset": dataset, "name": name}, options=options))

    def list_scenario_items_for_request(self, dataset: str, name: str, body: types.ScenarioRequest, **options: Unpack[types.ListScenarioItemsForRequestOptions]) -> types.ScenarioItems:
        """List a scenario's items, or put candidates in its order.

        Nothing is stored, unless `record` asks for it.
        A token gets its own user's list, from a scenario that is `public`, and without `explain` or `candidates`.
        """
        route = Route("POST", "/v1/datasets/{dataset}/scenarios/{name}/items", "safe")
        return cast(types.ScenarioItems, self._session.call(route, {"dataset": dataset, "name": name}, body=body, options=options))

    def list_scenarios(self, dataset: str, **options: Unpack[types.ListScenariosOptions]) -> types.Scenarios:
        """List the scenarios by name."""
        route = Route("GET", "/v1/datasets/{dataset}/scenarios", "safe")
        return cast(types.Scenarios, self._session.call(route, {"dataset": dataset}, options=options))

    def list_similar_items(self, dataset: str, item: types.ID, **options: Unpack[types.ListSimilarItemsOptions]) -> types.ScoredItems:
        """List the items that go with an item.

        By default the score is the number of users who rated both. An item that nobody rated gets the popular items of its categories.
        """
        route = Route("GET", "/v1/datasets/{dataset}/items/{item}/similar", "safe", overridable=["item"])
        return cast(types.ScoredItems, self._session.call(route, {"dataset": dataset, "item": item}, options=options))

    def list_texts(self, dataset: str, **options: Unpack[types.ListTextsOptions]) -> types.Texts:
        """List the texts by name."""
        route = Route("GET", "/v1/datasets/{dataset}/texts", "safe")
        return cast(types.Texts, self._session.call(route, {"dataset": dataset}, options=options))

    def list_top_restaurants(self, dataset: str, **options: Unpack[types.ListTopRestaurantsOptions]) -> types.TopRestaurants:
        """Rank restaurants by the ratings of their dishes.

        A dish counts if its restaurant is not excluded, its rating is not 0, and its sales reach `min_sales`. Means compare
        exactly; ties go to the higher sales, and then by ID.
        """
        route = Route("GET", "/v1/datasets/{dataset}/top-restaurants", "safe")
        return cast(types.TopRestaurants, self._session.call(route, {"dataset": dataset}, options=options))

    def list_trending_items(self, dataset: str, **options: Unpack[types.ListTrendingItemsOptions]) -> types.TrendingItems:
        """List items by their plays, or by the growth of those.

        The plays are those of the horizon, or of a span of its newest windows. Only items with a play there are listed.
        """
        route = Route("GET", "/v1/datasets/{dataset}/trending", "safe")
        return cast(types.TrendingItems, self._session.call(route, {"dataset": dataset}, options=options))

    def list_up_next(self, dataset: str, user: types.ID, **options: Unpack[types.ListUpNextOptions]) -> types.ScoredItems:
        """List what a user might play next.

        Walks start at each item that the user played, and step to one of an item's 20 most related by its share of their
        relatedness. An unplayed item scores the sum of the walks that reach it, halved for each step after the first.
        """
        route = Route("GET", "/v1/datasets/{dataset}/users/{user}/up-next", "safe", overridable=["user"])
        return cast(types.ScoredItems, self._session.call(route, {"dataset": dataset, "user": user}, options=options))

    def list_user_events(self, dataset: str, user: types.ID, **options: Unpack[types.ListUserEventsOptions]) -> types.UserEvents:
        """List a user's events, newest first.

        Of equal times, the event that came later is the newer. Impressions and hidden items are left out.
        """
        route = Route("GET", "/v1/datasets/{dataset}/users/{user}/events", "safe", overridable=["user"])
        return cast(types.UserEvents, self._session.call(route, {"dataset": dataset, "user": user}, options=options))

    def list_user_impressions(self, dataset: str, user: types.ID, **options: Unpack[types.ListUserImpressionsOptions]) -> types.UserEvents:
        """List a user's impressions, newest first."""
        route = Route("GET", "/v1/datasets/{dataset}/users/{user}/impressions", "safe", overridable=["user"])
        return cast(types.UserEvents, self._session.call(route, {"dataset": dataset, "user": user}, options=options))

    def list_user_ratings(self, dataset: str, user: types.ID, **options: Unpack[types.ListUserRatingsOptions]) -> types.Ratings:
        """List a user's ratings, highest first."""
        route = Route("GET", "/v1/datasets/{dataset}/users/{user}/ratings", "safe", overridable=["user"])
        return cast(types.Ratings, self._session.call(route, {"dataset": dataset, "user": user}, options=options))

    def list_users(self, dataset: str, **options: Unpack[types.ListUsersOptions]) -> types.Users:
        """List the users by ID.

        These are all who have a rating, a stored event or an impression.
        """
        route = Route("GET", "/v1/datasets/{dataset}/users", "safe")
        return cast(types.Users, self._session.call(route, {"dataset": dataset}, options=options))

    def list_word_neighbors(self, dataset: str, word: types.ID, **options: Unpack[types.ListWordNeighborsOptions]) -> types.WordNeighbors:
        """List a word's neighbors.

        The default `sort` is `relative_frequency`. An unknown word is 404, with `suggestions`. With `filter`, `window` or
        `direction`, the neighbors are counted for this query alone.
        """
        route = Route("GET", "/v1/datasets/{dataset}/words/{word}/neighbors", "safe", overridable=["word"])
        return cast(types.WordNeighbors, self._session.call(route, {"dataset": dataset, "word": word}, options=options))

    def list_word_pairs(self, dataset: str, **options: Unpack[types.ListWordPairsOptions]) -> types.WordPairs:
        """List the corpus's strongest pairs.

        The default `sort` is `llr`.
        """
        route = Route("GET", "/v1/datasets/{dataset}/word-pairs", "safe")
        return cast(types.WordPairs, self._session.call(route, {"dataset": dataset}, options=options))

    def list_words(self, dataset: str, **options: Unpack[types.ListWordsOptions]) -> types.Words:
        """List words, commonest first."""
        route = Route("GET", "/v1/datasets/{dataset}/words", "safe")
        return cast(types.Words, self._session.call(route, {"dataset": dataset}, options=options))

    def merge_user(self, dataset: str, user: types.ID, body: types.Merge, **options: Unpack[types.MergeUserOptions]) -> types.Job:
        """Merge a visitor into a user.

        From the answer on, events and ratings that come under this ID are stored under `into`. The job moves the earlier
        ones, and several merges may share it. A repeat changes nothing. An ID that is merged into somebody else is 409.
        """
        route = Route("POST", "/v1/datasets/{dataset}/users/{user}/merge", "safe", overridable=["user"])
        return cast(types.Job, self._session.call(route, {"dataset": dataset, "user": user}, body=body, options=options))

    def patch_settings(self, dataset: str, body: dict[str, Any], **options: Unpack[types.PatchSettingsOptions]) -> types.Settings:
        """Change a dataset's settings.

        Results are recomputed from the stored data, and the old ones serve meanwhile. Any patch, `{}` included,
        also restarts a build that was cancelled. With `wait=true` the status is 202 unless every build is done.
        """
        route = Route("PATCH", "/v1/datasets/{dataset}/settings", "safe")
        return cast(types.Settings, self._session.call(route, {"dataset": dataset}, body=body, options=options))

    def preview_settings(self, dataset: str, body: dict[str, Any]) -> types.SettingsPreview:
        """Show what a change of the settings would do.

        The patch is checked as a real one is, and nothing is changed.
        """
        route = Route("POST", "/v1/datasets/{dataset}/settings/preview", "safe")
        return cast(types.SettingsPreview, self._session.call(route, {"dataset": dataset}, body=body))

    def put_experiment(self, dataset: str, name: str, body: types.ExperimentRequest) -> types.Experiment:
        """Start an experiment.

        Requests for `scenario` then get the scenario of their user's variant. A repeat changes nothing while it runs. Any other
        change to an experiment is 409, and so is a second running experiment on one scenario.
        """
        route = Route("PUT", "/v1/datasets/{dataset}/experiments/{name}", "safe")
        return cast(types.Experiment, self._session.call(route, {"dataset": dataset, "name": name}, body=body))

    def put_scenario(self, dataset: str, name: str, body: types.Scenario) -> types.Scenario:
        """Save a scenario.

        It replaces any of the same name, builds nothing, and applies to the next answer on every server.
        One that a running experiment uses can be neither changed nor deleted, which gives 409.
        """
        route = Route("PUT", "/v1/datasets/{dataset}/scenarios/{name}", "safe")
        return cast(types.Scenario, self._session.call(route, {"dataset": dataset, "name": name}, body=body))

    def rank(self, dataset: str, body: types.RankRequest, **options: Unpack[types.RankOptions]) -> types.ScoredItems:
        """List the items of a scenario that is not saved.

        Nothing is stored. Only an `admin` key may name private properties here.
        """
        route = Route("POST", "/v1/datasets/{dataset}/rank", "safe")
        return cast(types.ScoredItems, self._session.call(route, {"dataset": dataset}, body=body, options=options))

    def recommend_for_basket(self, dataset: str, body: types.Basket, **options: Unpack[types.RecommendForBasketOptions]) -> types.ScoredItems:
        """Recommend items for a visitor's basket.

        The same as for a user with these ratings. Nothing is stored.
        """
        route = Route("POST", "/v1/datasets/{dataset}/recommendations", "safe")
        return cast(types.ScoredItems, self._session.call(route, {"dataset": dataset}, body=body, options=options))

    def recommend_for_user(self, dataset: str, user: types.ID, **options: Unpack[types.RecommendForUserOptions]) -> types.ScoredItems:
        """Recommend items to a user.

        By default the score of item i is Σ C[i][j] × rating(user, j), where C[i][j] is the number of users who
        rated both. C is as of the last build, and the user's ratings are as of this request.
        """
        route = Route("GET", "/v1/datasets/{dataset}/users/{user}/recommendations", "safe", overridable=["user"])
        return cast(types.ScoredItems, self._session.call(route, {"dataset": dataset, "user": user}, options=options))

    def recommend_for_users(self, dataset: str, body: types.Batch, **options: Unpack[types.RecommendForUsersOptions]) -> types.UserLists:
        """Recommend items to many users.

        Each user's list is the one that the user's own route gives, and all come from one build.
        """
        route = Route("POST", "/v1/datasets/{dataset}/recommendations/batch", "safe")
        return cast(types.UserLists, self._session.call(route, {"dataset": dataset}, body=body, options=options))

    def revoke_key(self, id: str) -> None:
        """Revoke a key.

        Every server refuses it within a second. The last `admin` of all datasets gives 409.
        """
        route = Route("DELETE", "/v1/keys/{id}", "unsafe")
        self._session.call(route, {"id": id})

    def rewind_topic(self, dataset: str, body: types.Rewind) -> types.Rewind:
        """Read a Kafka topic again from its start.

        The servers that follow the topic go back within a few seconds. Nothing is removed, so an event that is stored already
        counts twice unless its `id` is still remembered, and erased events come back. A topic that the dataset has never read is 404.
        """
        route = Route("POST", "/v1/datasets/{dataset}/kafka/rewind", "unsafe")
        return cast(types.Rewind, self._session.call(route, {"dataset": dataset}, body=body))

    def stop_experiment(self, dataset: str, name: str) -> types.Experiment:
        """End an experiment, and keep its report.

        Requests get the scenario that they name again. An event that arrives afterwards counts only if its time is before the end.
        A repeat changes nothing.
        """
        route = Route("POST", "/v1/datasets/{dataset}/experiments/{name}/stop", "safe")
        return cast(types.Experiment, self._session.call(route, {"dataset": dataset, "name": name}))

    def train(self, dataset: str, **options: Unpack[types.TrainOptions]) -> types.Job:
        """Train the for-you model.

        Learns from the events, the ratings and the catalog. The job's `result` is a `Training`. From then on the dataset
        trains again by itself, after new data, every `for_you.retrain_seconds`.
        """
        route = Route("POST", "/v1/datasets/{dataset}/train", "unsafe")
        return cast(types.Job, self._session.call(route, {"dataset": dataset}, options=options))

    def tune(self, dataset: str, **options: Unpack[types.TuneOptions]) -> types.Job:
        """Find the measure and parameters that recommend best.

        Candidates are compared by NDCG plus recall on held-out ratings. The job's `result` is a `Tuning`, which grows as it runs.
        The job is `done` once the results that it applied are serving; until then the old ones serve.
        """
        route = Route("POST", "/v1/datasets/{dataset}/tune", "unsafe")
        return cast(types.Job, self._session.call(route, {"dataset": dataset}, options=options))

    def upload_dishes(self, dataset: str, data: Data, **options: Unpack[types.UploadDishesOptions]) -> types.Report:
        """Upload restaurants' dishes.

        The columns are `dish_id`, `dish_name`, `restaurant_id`, `restaurant_name`, `price`, `rating` and `sales`; the names
        and the price are optional. A row replaces the stored one for its restaurant and dish. `on_error` defaults to `skip`.
        """
        route = Route("POST", "/v1/datasets/{dataset}/restaurants", "keyed")
        return cast(types.Report, self._session.upload(route, {"dataset": dataset}, data=data, options=options))

    def upload_events(self, dataset: str, data: Data, **options: Unpack[types.UploadEventsOptions]) -> types.Report:
        """Upload events, or an access log.

        The columns are `user`, `item`, `time` (absent: now), and optionally `id` (a repeat counts once), `type`, `value`,
        `session`, `order` and `list_id`. A cell of those five that cannot be read is left unset, and counted in `notes`.
        In a file without a user, the session is the user; otherwise a row without one belongs to `session:ID`, or else `order:ID`.
        In an nginx log, `columns` names the variables for those five. An event more than five minutes ahead of the clock is a bad row.
        Events show in the live lists at once; the job copies those to SQL.
        `on_error` defaults to `skip`.

        A token may send up to 100 events of its own user, as JSON or as CSV with a header. They may have only `item`, `type`
        (one of `events.browser_types`) and `list_id`, and the only query parameter is `type`. Its report has no `job`.
        """
        route = Route("POST", "/v1/datasets/{dataset}/events", "keyed")
        return cast(types.Report, self._session.upload(route, {"dataset": dataset}, data=data, options=options))

    def upload_items(self, dataset: str, data: Data, **options: Unpack[types.UploadItemsOptions]) -> types.Report:
        """Upload catalog records.

        The columns are `item`, `title`, `categories` (`a|b`, or an array) and `hidden`. Every other column is a property.
        An absent column keeps its stored value, and an empty cell clears it.
        A change applies to the very next answer, so there is no job. `on_error` defaults to `fail`.
        """
        route = Route("POST", "/v1/datasets/{dataset}/items", "keyed")
        return cast(types.Report, self._session.upload(route, {"dataset": dataset}, data=data, options=options))

    def upload_ratings(self, dataset: str, data: Data, **options: Unpack[types.UploadRatingsOptions]) -> types.Report:
        """Upload ratings.

        The columns are `user`, `item`, `rating` (absent: 1) and `time` (optional), in that order where there is
        no header. A row replaces the stored one for its user and item. `on_error` defaults to `fail`.
        """
        route = Route("POST", "/v1/datasets/{dataset}/ratings", "keyed")
        return cast(types.Report, self._session.upload(route, {"dataset": dataset}, data=data, options=options))

    def upload_shops(self, dataset: str, data: Data, **options: Unpack[types.UploadShopsOptions]) -> types.Report:
        """Upload restaurants' names and properties.

        The columns are `restaurant_id` and, if there is one, `restaurant_name`. Every other column is a property.
        An absent column keeps its stored value, and an empty cell clears it.
        A change applies to the very next answer, so there is no job. `on_error` defaults to `fail`.
        """
        route = Route("POST", "/v1/datasets/{dataset}/shops", "keyed")
        return cast(types.Report, self._session.upload(route, {"dataset": dataset}, data=data, options=options))

    def upload_texts(self, dataset: str, data: Data, **options: Unpack[types.UploadTextsOptions]) -> types.Report:
        """Upload texts.

        The body is one text, and so is each file of a form or a zip archive. It is records of `name`, `text` and properties
        instead if it is Parquet, if `columns` is given, or if its `Content-Type` is JSON's or, without `name`, CSV's. A text replaces the stored one
        of its name, whose properties stay unless the record has them. `on_error` defaults to `fail`.
        """
        route = Route("POST", "/v1/datasets/{dataset}/texts", "keyed")
        return cast(types.Report, self._session.upload(route, {"dataset": dataset}, data=data, options=options))
