"""A dataset's operations, in DataFrames. The options of each method are the parameters of its route."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypedDict, TypeVar, Unpack, cast

import httpx
import pandas as pd

from covisit import _exports, _frames, types
from covisit._api import API
from covisit._errors import AccessError, Error, describe_rows
from covisit._jobs import Waiter
from covisit._requests import Route, as_id, as_ids, one_or_many
from covisit._responses import read_value
from covisit._session import Session
from covisit._uploads import Data, path_of
from covisit._warnings import DataWarning, warn, warn_of_notes
from covisit.types import ID

Options = TypeVar("Options", bound=Mapping[str, Any])

# The most users that one request for recommendations may name.
BATCH_USERS = 1000

JOB_LINK = re.compile(r"/v1/jobs/(\d+)>")


class Dataset:
    """One dataset on a server, from `Client.dataset`.

    A method that starts a job waits until it is done, or for `timeout` seconds, unless it is given `wait=False`.
    A list is a DataFrame, with the rest of the answer in its `attrs`.
    """

    def __init__(self, name: str, session: Session, waiter: Waiter) -> None:
        self.name = name
        self._session = session
        self._api = API(session)
        self._waiter = waiter

    def __repr__(self) -> str:
        return f"<covisit.Dataset {self.name} at {self._session.url}>"

    # Uploads

    def upload_ratings(self, data: Data, **options: Unpack[types.UploadRatingsOptions]) -> types.Report:
        """Uploads `user` and `item`, with an optional `rating` and `time`."""
        return self._upload(self._api.upload_ratings, data, options)

    def upload_events(self, data: Data, **options: Unpack[types.UploadEventsOptions]) -> types.Report:
        """Uploads `user` and `item`, with an optional `time`, `id`, `type`, `value`, `session`, `order` and `list_id`."""
        return self._upload(self._api.upload_events, data, options)

    def upload_items(self, data: Data, **options: Unpack[types.UploadItemsOptions]) -> types.Report:
        """Uploads the catalog: `item`, with an optional `title`, `categories` and `hidden`. Other columns are properties."""
        return self._upload(self._api.upload_items, data, options)

    def upload_dishes(self, data: Data, **options: Unpack[types.UploadDishesOptions]) -> types.Report:
        """Uploads `dish_id`, `restaurant_id`, `rating` and `sales`, with optional names and a `price`."""
        return self._upload(self._api.upload_dishes, data, options)

    def upload_shops(self, data: Data, **options: Unpack[types.UploadShopsOptions]) -> types.Report:
        """Uploads `restaurant_id`, with an optional `restaurant_name`. Other columns are properties."""
        return self._upload(self._api.upload_shops, data, options)

    def upload_texts(self, data: Data, **options: Unpack[types.UploadTextsOptions]) -> types.Report:
        """Uploads records of `name`, `text` and properties, or one text, which by default is named after its file.

        Each file of a zip archive is a text, under its path there.
        """
        path = path_of(data)
        suffixes = {suffix.lower() for suffix in path.suffixes} if path else set()
        if path is not None and not suffixes & {".zip", ".csv", ".tsv"} and not options.get("properties_only"):
            options["name"] = options.get("name") or path.name
        return self._upload(self._api.upload_texts, data, options)

    # Lists for a user

    def recommendations(self, user: ID, **options: Unpack[types.RecommendForUserOptions]) -> pd.DataFrame:
        """Lists the items that go with those that a user has rated."""
        return self._list(types.ScoredItems, self._api.recommend_for_user, options, user)

    def recommendations_for_users(self, users: Iterable[ID], **options: Unpack[types.RecommendForUsersOptions]) -> pd.DataFrame:
        """Lists the recommendations of any number of users, one after another, with the column `user`."""
        names = as_ids(users, "user")
        options = _reusable(options)

        answers = []
        for start in range(0, max(len(names), 1), BATCH_USERS):
            answers.append(self._api.recommend_for_users(self.name, {"users": names[start : start + BATCH_USERS]}, **options))

        rows = [{"user": each["user"], **row} for answer in answers for each in answer["results"] for row in each["results"]]
        notes = list(dict.fromkeys(note for answer in answers for note in answer.get("notes", [])))
        return self._frame(_UserItems, {**answers[-1], "results": rows, "notes": notes}, options)

    def for_you(self, user: ID, **options: Unpack[types.ListForYouOptions]) -> pd.DataFrame:
        """Lists what a user is likely to want next, by the model that `train` makes."""
        return self._list(types.ScoredItems, self._api.list_for_you, options, user)

    def again(self, user: ID, **options: Unpack[types.ListAgainOptions]) -> pd.DataFrame:
        """Lists what a user is due to buy again."""
        return self._list(types.DueItems, self._api.list_again, options, user)

    def up_next(self, user: ID, **options: Unpack[types.ListUpNextOptions]) -> pd.DataFrame:
        """Lists what a user might play next, by the live counts."""
        return self._list(types.ScoredItems, self._api.list_up_next, options, user)

    def ratings(self, user: ID, **options: Unpack[types.ListUserRatingsOptions]) -> pd.DataFrame:
        """Lists a user's ratings, highest first."""
        return self._list(types.Ratings, self._api.list_user_ratings, options, user)

    def events(self, user: ID, **options: Unpack[types.ListUserEventsOptions]) -> pd.DataFrame:
        """Lists a user's events, newest first."""
        return self._list(types.UserEvents, self._api.list_user_events, options, user)

    def impressions(self, user: ID, **options: Unpack[types.ListUserImpressionsOptions]) -> pd.DataFrame:
        """Lists what a user was shown, newest first."""
        return self._list(types.UserEvents, self._api.list_user_impressions, options, user)

    # Lists for an item

    def similar(self, item: ID, **options: Unpack[types.ListSimilarItemsOptions]) -> pd.DataFrame:
        """Lists the items that are rated with an item."""
        return self._list(types.ScoredItems, self._api.list_similar_items, options, item)

    def related(self, item: ID, **options: Unpack[types.ListRelatedItemsOptions]) -> pd.DataFrame:
        """Lists the items that are played with an item."""
        return self._list(types.RelatedItems, self._api.list_related_items, options, item)

    def bought_together(self, item: ID, **options: Unpack[types.ListBoughtTogetherOptions]) -> pd.DataFrame:
        """Lists the items that are bought with an item, as of the last training."""
        return self._list(types.BoughtTogetherItems, self._api.list_bought_together, options, item)

    def alike(self, item: ID, **options: Unpack[types.ListAlikeItemsOptions]) -> pd.DataFrame:
        """Lists the items that resemble an item in the catalog."""
        return self._list(types.ScoredItems, self._api.list_alike_items, options, item, without=["source"])

    # Lists for the whole dataset

    def popular(self, **options: Unpack[types.ListPopularItemsOptions]) -> pd.DataFrame:
        """Lists items by the number of users who rated them."""
        return self._list(types.ScoredItems, self._api.list_popular_items, options, without=["source"])

    def trending(self, **options: Unpack[types.ListTrendingItemsOptions]) -> pd.DataFrame:
        """Lists items by their plays or, with `sort="rising"`, by the growth of those."""
        without = [] if options.get("sort") == "rising" else ["earlier_plays", "expected_plays", "growth"]
        return self._list(types.TrendingItems, self._api.list_trending_items, options, without=without)

    def newest(self, **options: Unpack[types.ListNewestItemsOptions]) -> pd.DataFrame:
        """Lists the newest items of the catalog."""
        return self._list(types.ScoredItems, self._api.list_newest_items, options, without=["source"])

    def items(self, **options: Unpack[types.ListItemsOptions]) -> pd.DataFrame:
        """Lists or searches the catalog, a page at a time. `export("items")` gives all of it."""
        if options.get("fields") is None:
            options["fields"] = "*"
        return self._list(types.CatalogItems, self._api.list_items, options)

    # Words

    def texts(self, **options: Unpack[types.ListTextsOptions]) -> pd.DataFrame:
        """Lists the texts' names, sizes and properties."""
        return self._list(types.Texts, self._api.list_texts, options)

    def words(self, **options: Unpack[types.ListWordsOptions]) -> pd.DataFrame:
        """Lists the words of the texts, commonest first."""
        return self._list(types.Words, self._api.list_words, options)

    def neighbors(self, word: str, **options: Unpack[types.ListWordNeighborsOptions]) -> pd.DataFrame:
        """Lists the words that occur near a word."""
        return self._list(types.WordNeighbors, self._api.list_word_neighbors, options, word, without=["neighbor"])

    def word_pairs(self, **options: Unpack[types.ListWordPairsOptions]) -> pd.DataFrame:
        """Lists the strongest pairs of words."""
        return self._list(types.WordPairs, self._api.list_word_pairs, options)

    def concordance(self, **options: Unpack[types.ListConcordanceOptions]) -> pd.DataFrame:
        """Lists the lines in which the word or phrase `q` occurs. Their `total` is in `attrs`."""
        return self._list(types.Concordance, self._api.list_concordance, options)

    def ngrams(self, **options: Unpack[types.ListNGramsOptions]) -> pd.DataFrame:
        """Lists the commonest sequences of `n` words."""
        return self._list(types.NGrams, self._api.list_ngrams, options)

    def keywords(self, **options: Unpack[types.ListKeywordsOptions]) -> pd.DataFrame:
        """Lists the words that set the texts apart from those of a `reference`, or those that pass a `filter` from the rest."""
        return self._list(types.Keywords, self._api.list_keywords, options)

    # Restaurants

    def top_restaurants(self, **options: Unpack[types.ListTopRestaurantsOptions]) -> pd.DataFrame:
        """Ranks restaurants by the ratings of their dishes."""
        without = [] if options.get("group_by") else ["group"]
        return self._list(types.TopRestaurants, self._api.list_top_restaurants, options, without=without)

    def restaurants(self, **options: Unpack[types.ListRestaurantsOptions]) -> pd.DataFrame:
        """Lists the restaurants, or finds them by name with `q`."""
        if options.get("fields") is None:
            options["fields"] = "*"
        return self._list(types.FoundRestaurants, self._api.list_restaurants, options)

    def dishes(self, **options: Unpack[types.ListDishesOptions]) -> pd.DataFrame:
        """Lists the dishes or, with `filtered`, those that do not count."""
        return self._list(types.Dishes, self._api.list_dishes, options)

    # Scenarios and experiments

    def save_scenario(self, name: str, /, **scenario: Unpack[types.Scenario]) -> types.Scenario:
        """Saves a list's sources and rules, in place of any scenario of that name. Only `sources` is required."""
        return self._api.put_scenario(self.name, name, scenario)

    def scenario_items(
        self,
        name: str,
        user: ID | None = None,
        *,
        items: Iterable[ID] = (),
        candidates: Iterable[ID] | None = None,
        context: Mapping[str, Any] | None = None,
        **options: Unpack[types.ListScenarioItemsForRequestOptions],
    ) -> pd.DataFrame:
        """Lists a scenario's items for a user, starting from `items`, or puts `candidates` in its order.

        The frame's `attrs` have the `list_id` to send with impressions and clicks, and the user's `variant`.
        """
        request: types.ScenarioRequest = {"items": as_ids(items, "item")}
        if user is not None:
            request["user"] = as_id(user, "user")
        if candidates is not None:
            request["candidates"] = as_ids(candidates, "candidate")
        if context is not None:
            request["context"] = dict(context)

        answer = self._api.list_scenario_items_for_request(self.name, name, request, **options)
        return self._frame(types.ScenarioItems, answer, {**options, "boost": options.get("explain")})

    def scenario_report(self, name: str, **options: Unpack[types.GetScenarioReportOptions]) -> pd.DataFrame:
        """Gives a scenario's impressions, clicks and sales, a row a day. The totals are in `attrs`."""
        answer = self._api.get_scenario_report(self.name, name, **options)
        return self._frame(types.ScenarioReport, answer, {}, rows_key="days")

    def start_experiment(self, name: str, /, **experiment: Unpack[types.ExperimentRequest]) -> types.Experiment:
        """Splits the users of `scenario` among `variants`, which maps each variant's name to its scenario."""
        return self._api.put_experiment(self.name, name, experiment)

    def stop_experiment(self, name: str) -> types.Experiment:
        """Ends an experiment, and keeps its report."""
        return self._api.stop_experiment(self.name, name)

    def experiment_report(self, name: str) -> pd.DataFrame:
        """Compares an experiment's variants, a row each. The `winner` and the `verdict` are in `attrs`."""
        answer = self._api.get_experiment_report(self.name, name)
        if answer["sample_ratio_mismatch"]:
            warn(answer["verdict"], DataWarning)
        return self._frame(types.ExperimentReport, answer, {}, rows_key="variants")

    # Jobs

    def train(self, **options: Unpack[types.TrainOptions]) -> types.Job:
        """Trains the for-you model. The job's `result` is a `types.Training`."""
        return self._finish(self._api.train(self.name, **_answer_at_once(options)), options)

    def evaluate(self, **options: Unpack[types.EvaluateOptions]) -> types.Job:
        """Scores the settings on held-out ratings. The job's `result` is a `types.Evaluation`."""
        return self._finish(self._api.evaluate(self.name, **_answer_at_once(options)), options)

    def tune(self, **options: Unpack[types.TuneOptions]) -> types.Job:
        """Finds and applies the measure that recommends best. The job's `result` is a `types.Tuning`."""
        return self._finish(self._api.tune(self.name, **_answer_at_once(options)), options)

    # The dataset as a whole

    def describe(self) -> types.Dataset:
        """Shows what the dataset holds, and how fresh its results are."""
        return self._api.get_dataset(self.name)

    def settings(self) -> types.Settings:
        """Shows the settings, with their defaults."""
        return self._api.get_settings(self.name)

    def update_settings(self, changes: Mapping[str, Any], **options: Unpack[types.PatchSettingsOptions]) -> types.Settings:
        """Merges changes such as `{"ratings": {"measure": "cosine"}}` into the settings. None restores a default."""

        # API.patch_settings returns only the body, but the builds that this starts are named in a header.
        def read(response: httpx.Response) -> tuple[types.Settings, list[str]]:
            return cast(types.Settings, read_value(response)), JOB_LINK.findall(response.headers.get("Link", ""))

        route = Route("PATCH", "/v1/datasets/{dataset}/settings", "safe")
        path = {"dataset": self.name}
        settings, job_ids = self._session.exchange(route, path, read, body=changes, options=_answer_at_once(options))

        if _waits(options):
            for job_id in job_ids:
                self._finish(self._api.get_job(job_id), options)
        return settings

    def export(self, table: str, **options: Unpack[types.ExportTableOptions]) -> pd.DataFrame:
        """Gives a whole table of data or results, such as `ratings`, `items`, `events` or `recommendations`."""
        if options.get("format") is not None:
            raise TypeError("export gives a DataFrame. For a file in some format, use export_file.")

        options = _reusable(options)

        with tempfile.TemporaryDirectory(prefix="covisit-") as folder:
            path = Path(folder, "table")
            options["format"] = "jsonl"
            self._api.export_table(self.name, table, path, **options)

            dtypes = self._export_dtypes(table, grouped=bool(options.get("group_by")))
            if path.stat().st_size > 0:
                return _exports.read_json_lines(path, dtypes)

            # Of a table without rows, only CSV names the columns.
            options["format"] = "csv"
            self._api.export_table(self.name, table, path, **options)
            return _exports.read_csv_header(path, dtypes)

    def export_file(self, table: str, to: str | os.PathLike[str], **options: Unpack[types.ExportTableOptions]) -> None:
        """Saves a whole table in a file, whose name ends in .csv, .jsonl or .parquet unless `format` is given."""
        if options.get("format") is None:
            options["format"] = _exports.format_of(Path(to))
        self._api.export_table(self.name, table, to, **options)

    def _upload(self, send: Callable[..., types.Report], data: Data, options: Mapping[str, Any]) -> types.Report:
        report = send(self.name, data, **_answer_at_once(options))

        if report["skipped"]:
            summary = f"{report['skipped']:,} of {report['rows']:,} rows are bad, and were skipped."
            warn(summary + describe_rows(report["errors"]), DataWarning)
        warn_of_notes(report.get("notes", []))

        if report["job"] is not None:
            try:
                report["job"] = self._finish(report["job"], options)
            except (Error, KeyboardInterrupt) as error:
                error.add_note("The rows are stored, so do not upload them again.")
                raise

        return report

    def _finish(self, job: types.Job, options: Mapping[str, Any]) -> types.Job:
        return self._waiter.wait(job, options.get("timeout")) if _waits(options) else job

    def _list(
        self,
        answer_type: type,
        fetch: Callable[..., Mapping[str, Any]],
        options: Mapping[str, Any],
        *path: ID,
        without: Iterable[str] = (),
    ) -> pd.DataFrame:
        options = _reusable(options)
        return self._frame(answer_type, fetch(self.name, *path, **options), options, without=without)

    def _frame(
        self,
        answer_type: type,
        answer: Mapping[str, Any],
        options: Mapping[str, Any],
        *,
        rows_key: str = "results",
        without: Iterable[str] = (),
    ) -> pd.DataFrame:
        rows = answer[rows_key]
        not_asked_for = [column for column, option in (("because", "explain"), ("boost", "boost")) if not options.get(option)]

        frame = _frames.make_frame(rows, _frames.row_type_of(answer_type, rows_key), without=[*without, *not_asked_for])
        subject = _frames.SUBJECTS.get(answer_type, "item")
        _frames.add_properties(frame, rows, _asked_fields(options), subject, lambda: self._property_types(subject))
        _frames.set_attrs(frame, answer, answer_type, rows_key)

        warn_of_notes(frame.attrs["notes"])
        return frame

    def _export_dtypes(self, table: str, *, grouped: bool) -> Mapping[str, _frames.Dtype]:
        subject = _exports.SUBJECTS.get(table)
        if subject is None:
            return _exports.DTYPES
        return _exports.described_dtypes(table, self._property_types(subject), grouped=grouped)

    def _property_types(self, subject: _frames.Subject) -> _frames.PropertyTypes:
        try:
            settings = self.settings()
        except AccessError:  # A token may get a list, but not the settings.
            return {}

        match subject:
            case "item":
                return settings.get("items", {}).get("properties", {})
            case "text":
                return settings["texts"].get("properties", {})
            case "restaurant":
                return settings["restaurants"].get("properties", {})


class _UserItem(types.User, types.ScoredItem):
    """A row of one user's list among several."""


class _UserItems(TypedDict):
    """Several users' lists as one."""

    results: list[_UserItem]


def _waits(options: Mapping[str, Any]) -> bool:
    return options.get("wait") is None or bool(options["wait"])


def _answer_at_once(options: Options) -> Options:
    """Returns the options with which to start a job.

    Waiting makes the server start it at once. With a timeout of 0 it also answers at once, so that the job can be polled.
    Without waiting, neither parameter is sent, since a token may not send them.
    """
    waiting = {"wait": True, "timeout": 0} if _waits(options) else {"wait": None, "timeout": None}
    return cast(Options, {**options, **waiting})


def _reusable(options: Options) -> Options:
    """Returns the options with a list in place of each iterator, since they are read more than once."""
    return cast(Options, {name: list(value) if isinstance(value, Iterator) else value for name, value in options.items()})


def _asked_fields(options: Mapping[str, Any]) -> list[str]:
    fields = options.get("fields")
    if fields is None:
        return []

    names = [name.strip() for member in one_or_many(fields) for name in str(member).split(",")]
    return [name for name in names if name]
