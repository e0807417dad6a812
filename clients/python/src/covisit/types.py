# Code generated from openapi.yaml by `make generate`. DO NOT EDIT.
"""The types of the API's bodies, answers and options. At run time each object is a plain dict."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import Annotated, Any, Literal, NotRequired, TypeAlias, TypedDict

Time: TypeAlias = Annotated[str, "time"]
"""A date or a time in RFC 3339."""

ID: TypeAlias = str | int | float
"""An ID in a request. A whole number stands for its digits, so 7 and 7.0 are both "7"."""


class Job(TypedDict):
    id: str
    dataset: str
    type: str
    kind: str
    """The kind of data that it works on."""
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    progress: float
    result: dict[str, Any] | None
    """For a build: the `version` that it made, the `milliseconds` that it took, and counts of the data.
    For a build that was cancelled because a later one does its work: that job's ID, as `replaced_by`.
    For an erasure: how many `ratings`, `events`, `impressions`, `items`, `texts`, `dishes`, `shops`, `pins`, `merges` and `bad_messages` it `removed`;
    for one of many users, `users_found`; and a `warning` if Redis may still hold what was erased.
    For a merge: how many `merges` shared the job, and how many `events`, `impressions` and `ratings` it `moved`.
    For the others: a `Training`, an `Evaluation` or a `Tuning`.
    """
    error: str | None
    """Why it failed or, while it is queued, what it waits for, such as memory or a `covisit-spark` worker."""
    created_at: Time
    finished_at: Time | None
    retry_at: Time | None
    """When a failed job will be tried again."""


Role: TypeAlias = Literal["read", "write", "admin", "public"]
"""`read` queries; `write` also uploads and erases; `admin` does all. `public` only makes tokens for new visitors."""


class KeyRequest(TypedDict):
    role: Role
    """`read` queries; `write` also uploads and erases; `admin` does all. `public` only makes tokens for new visitors."""
    datasets: NotRequired[list[str]]
    """Absent (in Go, nil): all, present and future."""
    name: NotRequired[str]
    """A note on what it is for."""


class Key(TypedDict):
    id: str
    key: NotRequired[str]
    """The secret; only in the answer that makes it."""
    name: str
    role: Role
    """`read` queries; `write` also uploads and erases; `admin` does all. `public` only makes tokens for new visitors."""
    datasets: list[str] | None
    """null: all."""
    created_at: Time


class TokenRequest(TypedDict):
    user: NotRequired[str]
    """Absent: a new anonymous visitor or, for a visitor's token, that visitor."""
    ttl_seconds: NotRequired[int]
    """The default is an hour for a named user, and 30 days for a visitor."""


class Token(TypedDict):
    token: str
    """It is sent like a key."""
    user: str
    expires_at: Time


class EraseItemOptions(TypedDict):
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202."""


class EraseRatingOptions(TypedDict):
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202."""


class EraseRestaurantOptions(TypedDict):
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202."""


class EraseTextOptions(TypedDict):
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202."""


class EraseUserOptions(TypedDict):
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202."""


class BulkErasure(TypedDict):
    users: list[str]


class EraseUsersOptions(TypedDict):
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202."""


class EvaluateOptions(TypedDict):
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202."""
    k: NotRequired[int | None]
    """The length of the lists to score."""
    holdout: NotRequired[float | None]
    """The share of each user's ratings to hold out."""
    split: NotRequired[Literal["time", "random", "mixed"] | None]
    """Hold out each user's latest ratings, any, or for some users the one and for some the other. A tuning's default
    is `mixed`. An evaluation's is `time` where most ratings have one, and otherwise `random`.
    """
    seed: NotRequired[int | None]
    """Decides the split."""


class ExportTableOptions(TypedDict):
    format: NotRequired[Literal["csv", "jsonl", "parquet", "hadoop"] | None]
    """`csv` is for spreadsheets: text that would start a formula gets a leading `'`. `hadoop` is the lines of
    MapReduce and Hive jobs, for `cooccurrence`, `recommendations`, `word-pairs` and `top-restaurants`; an ID that holds one of their separators is 422.
    """
    limit: NotRequired[int | None]
    """Keeps only the best of each user's `recommendations`, of each item's `related`, or of each group of `top-restaurants`, or the
    first rows of a list of words; by default all are kept. For `scenario` it replaces the scenario's own `limit`.
    """
    include_seen: NotRequired[bool | None]
    """Keeps the `recommendations` of items that the user rated. By default only `hadoop` does."""
    name: NotRequired[str | None]
    """For `scenario`, the one whose list each user gets."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """For `scenario`, a JSON object for its expressions."""
    list_ids: NotRequired[bool | None]
    """For `scenario`, adds the column `list_id`, with which impressions and clicks count in the reports."""
    bom: NotRequired[bool | None]
    """Whether `csv` starts with a byte order mark, for Excel. By default it does if its first 64 KB hold more than ASCII."""
    q: NotRequired[str | None]
    """For `concordance` and `ngrams`, a word or a phrase."""
    word: NotRequired[str | None]
    """For `neighbors`, the word whose they are."""
    prefix: NotRequired[str | None]
    """For `words`, only those that start so."""
    sort: NotRequired[str | None]
    """For `neighbors`, `concordance` and `keywords`, as in their lists."""
    filter: NotRequired[str | None]
    """An expression that chooses texts for a table of words other than `word-pairs`, or restaurants for `top-restaurants`."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    min_count: NotRequired[int | None]
    """Leave out rarer pairs."""
    window: NotRequired[int | None]
    """How many positions away a neighbor may be, in place of the setting."""
    direction: NotRequired[Literal["both", "left", "right"] | None]
    """On which side a neighbor may be, in place of the setting."""
    mirrored: NotRequired[bool | None]
    """With `false`, each pair of words comes once, in its commoner order."""
    width: NotRequired[int | None]
    """How many tokens of context a line has on each side."""
    near: NotRequired[str | None]
    """Only the lines in which this word is a neighbor of the match, within `window` and `direction`."""
    n: NotRequired[int | None]
    """How many words an n-gram has."""
    reference: NotRequired[str | None]
    """The dataset with all of whose texts to compare. The key must be for both."""
    rank_by: NotRequired[Literal["mean", "sales_weighted", "bayesian"] | None]
    """`bayesian` adds `prior` imaginary dishes, rated at the mean of all dishes that count."""
    prior: NotRequired[float | None]
    min_dishes: NotRequired[int | None]
    """Leave out restaurants with fewer dishes that count."""
    group_by: NotRequired[str | None]
    """Rank the restaurants of each value of this property apart. `rank`, `limit` and `offset` then count within each group.
    With a list, a restaurant is in the group of every element.
    """
    filtered: NotRequired[Literal["excluded", "zero_rating", "low_sales", "any"] | None]
    """Only the dishes that do not count for this reason."""


Version: TypeAlias = int
"""Rises whenever the results behind the list change."""


BuiltAt: TypeAlias = Time | None
"""When they were built; null where there is no data."""


class Holding(TypedDict):
    """The dataset's data of one kind; null where it has none."""

    rows: int
    """The records stored now."""
    counts: dict[str, int]
    """What the last build counted, such as `users` and `items`."""
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""
    fresh: bool
    """Whether the results include every change."""
    job_id: NotRequired[str]
    """The newest build; absent for a kind that needs none."""


class Dataset(TypedDict):
    name: str
    created_at: Time
    ratings: Holding | None
    """The dataset's data of one kind; null where it has none."""
    items: Holding | None
    """The dataset's data of one kind; null where it has none."""
    texts: Holding | None
    """The dataset's data of one kind; null where it has none."""
    restaurants: Holding | None
    """The dataset's data of one kind; null where it has none."""
    events: Holding | None
    """The dataset's data of one kind; null where it has none."""
    shops: NotRequired[Holding | None]
    """Absent until shops are uploaded."""
    impressions: NotRequired[int]
    """The stored impressions, which `events` does not count; absent if there are none."""
    for_you: NotRequired[Holding | None]
    """The trained model, whose `rows` are the events that it was trained on; absent until `train` is called."""
    warning: NotRequired[str]
    """What needs attention, such as a Kafka topic whose messages are all bad; absent if nothing does."""


Variants: TypeAlias = dict[str, str]
"""The scenario of each variant, by the variant's name."""


Metric: TypeAlias = Literal["ctr", "conversion", "revenue_per_user"]
"""What decides the winner."""


class Experiment(TypedDict):
    name: str
    scenario: str
    variants: Variants
    """The scenario of each variant, by the variant's name."""
    control: str
    shares: dict[str, float]
    """They add up to 1."""
    metric: Metric
    """What decides the winner."""
    started_at: Time
    stopped_at: Time | None


class Lift(TypedDict):
    """A relative difference with its 95% interval; 0.5 is half as much again."""

    estimate: float | None
    """null while the control's figure is 0."""
    low: float | None
    """null while the data sets no bound."""
    high: float | None
    """null while the data sets no bound."""


class Lifts(TypedDict):
    """How far each metric is above the control's. null for the control itself."""

    ctr: Lift
    """A relative difference with its 95% interval; 0.5 is half as much again."""
    conversion: Lift
    """A relative difference with its 95% interval; 0.5 is half as much again."""
    revenue_per_user: Lift
    """A relative difference with its 95% interval; 0.5 is half as much again."""


class VariantReport(TypedDict):
    variant: str
    scenario: str
    share: float
    """The share of the users that it is meant to get."""
    users: int
    """Those with an impression."""
    impressions: int
    clicks: int
    ctr: float
    """Clicks for each impression, or 0 without one."""
    conversion: float
    """The share of its users who bought anything after their first impression."""
    revenue_per_user: float
    """From all purchases after a user's first impression."""
    lift: Lifts | None
    """How far each metric is above the control's. null for the control itself."""


class ExperimentReport(TypedDict):
    experiment: str
    metric: Metric
    """What decides the winner."""
    control: str
    started_at: Time
    stopped_at: Time | None
    variants: list[VariantReport]
    """By name."""
    winner: str | None
    """The variant that is best by `metric`, once that is clear. It can be the control."""
    sample_ratio_mismatch: bool
    """The variants' numbers of users do not fit their shares (p < 0.001), so something is broken. There is then no winner."""
    users_needed: int | None
    """About how many more users it would take, over all variants, to name a winner. null where that cannot be told."""
    verdict: str
    """The outcome in plain words."""
    notes: NotRequired[list[str]]


class Status(TypedDict):
    status: str


Title: TypeAlias = str
"""From the catalog; absent where it has none."""


Properties: TypeAlias = dict[str, Any]
"""An item's, a text's or a restaurant's properties by name, without those that it lacks. Each is a number, a string, true or false, a time in
RFC 3339, or an array of strings. A list's rows have those that `fields` names.
"""


class CatalogItem(TypedDict):
    item: str
    title: NotRequired[Title]
    """From the catalog; absent where it has none."""
    categories: list[str]
    hidden: bool
    """A hidden item is in no list."""
    properties: NotRequired[Properties]
    """An item's, a text's or a restaurant's properties by name, without those that it lacks. Each is a number, a string, true or false, a time in
    RFC 3339, or an array of strings. A list's rows have those that `fields` names.
    """


class Dish(TypedDict):
    dish_id: str
    dish_name: str
    price: float | None
    rating: float
    sales: int
    counts: bool
    reason: Literal["excluded", "zero_rating", "low_sales"] | None


class Restaurant(TypedDict):
    restaurant_id: str
    name: str
    rating: float | None
    """The mean of the dishes that count; null if none does."""
    sales: int
    """Of those that count."""
    dishes: list[Dish]
    properties: NotRequired[Properties]
    """An item's, a text's or a restaurant's properties by name, without those that it lacks. Each is a number, a string, true or false, a time in
    RFC 3339, or an array of strings. A list's rows have those that `fields` names.
    """


Pin = TypedDict("Pin", {
    "item": str,
    "position": int,
    "from": NotRequired[Time | None],
    "until": NotRequired[Time | None],
})
"""An item at a fixed position. It must pass the filter too."""


class Fatigue(TypedDict):
    """Drops an item that the user was shown so often, within so many days, without a click."""

    shown: int
    days: float


class Scenario(TypedDict):
    name: NotRequired[str]
    """In an answer. A body may repeat the path's."""
    sources: list[Literal["for-you", "recommendations", "up-next", "again", "similar", "related", "alike", "bought-together", "popular", "trending", "rising", "newest"]]
    """They fill the list in turn."""
    filter: NotRequired[str]
    """As the parameter of that name."""
    boost: NotRequired[str]
    """As the parameter of that name."""
    max_per: NotRequired[dict[str, int]]
    """For a property, the most rows with one value of it."""
    pins: NotRequired[list[Pin]]
    include_seen: NotRequired[bool]
    """Keep the items that the user has rated or played."""
    explore: NotRequired[float]
    """The share of the places that go to seldom-shown items which suit the user."""
    fatigue: NotRequired[Fatigue | None]
    """Drops an item that the user was shown so often, within so many days, without a click."""
    fields: NotRequired[list[str]]
    """The properties to add to each row."""
    limit: NotRequired[int]
    public: NotRequired[bool]
    """Lets a token get its own user's list."""


class ScenarioDay(TypedDict):
    day: Time
    """In UTC."""
    users: int
    """Those with an impression."""
    impressions: int
    clicks: int
    ctr: float
    """Clicks for each impression, or 0 without one."""
    purchases: int
    """Those that are credited to a click."""
    revenue: float
    """The sum of their values."""


ScenarioReport = TypedDict("ScenarioReport", {
    "scenario": str,
    "from": Time | None,
    "until": Time | None,
    "users": int,
    "impressions": int,
    "clicks": int,
    "ctr": float,
    "purchases": int,
    "revenue": float,
    "days": list[ScenarioDay],
    "notes": NotRequired[list[str]],
})


class GetScenarioReportOptions(TypedDict):
    from_: NotRequired[str | date | None]
    """The start, as a date such as `2027-01-31` or as a time. Without it, the report starts with the first day."""
    until: NotRequired[str | date | None]
    """The end, which is not included."""


class RP3Parameters(TypedDict):
    """A random walk from item to user to item."""

    alpha: NotRequired[float]
    """How much less a popular item says about its user."""
    beta: NotRequired[float]
    """How much popular items are held back."""
    gamma: NotRequired[float]
    """How much less a heavy user counts."""


RidgeParameters = TypedDict("RidgeParameters", {
    "lambda": NotRequired[float],
    "gamma": NotRequired[float],
    "candidates": NotRequired[int],
    "discount": NotRequired[float],
    "alpha": NotRequired[float],
    "beta": NotRequired[float],
})
"""A regression of each item on its nearest ones."""


class SpectralParameters(TypedDict):
    """A low-rank view of who rated what."""

    vectors: NotRequired[int]


class BlendParameters(TypedDict):
    """Each other measure's share."""

    count: NotRequired[float]
    cosine: NotRequired[float]
    jaccard: NotRequired[float]
    lift: NotRequired[float]
    llr: NotRequired[float]
    rp3: NotRequired[float]
    ridge: NotRequired[float]
    spectral: NotRequired[float]


class RatingSettings(TypedDict):
    """A measure's parameters are shown where it is in use, or where they differ from the defaults."""

    measure: NotRequired[Literal["count", "cosine", "jaccard", "lift", "llr", "rp3", "ridge", "spectral", "blend"]]
    neighbors: NotRequired[int | None]
    """How many weights an item keeps. null: all for `count` while `min_support` is 1; otherwise 100."""
    preference: NotRequired[Literal["rating", "binary", "log"] | None]
    """The user's side of a score: the rating, 1, or ln(1 + rating). null: `rating` for `count`, otherwise `binary`."""
    min_rating: NotRequired[float | None]
    """A lower rating only marks its item as seen."""
    min_support: NotRequired[int]
    """A pair with fewer shared users has weight 0."""
    rp3: NotRequired[RP3Parameters]
    """A random walk from item to user to item."""
    ridge: NotRequired[RidgeParameters]
    """A regression of each item on its nearest ones."""
    spectral: NotRequired[SpectralParameters]
    """A low-rank view of who rated what."""
    blend: NotRequired[BlendParameters]
    """Each other measure's share."""


PropertyType: TypeAlias = Literal["number", "text", "boolean", "time", "list"]


class ItemSettings(TypedDict):
    """A change applies to the next answer."""

    properties: NotRequired[dict[str, PropertyType]]
    """Each property's type. A property's first upload decides it, and a change here converts the stored values."""
    only_catalog: NotRequired[bool]
    """List only the items that the catalog has."""
    private: NotRequired[list[str]]
    """The properties that only `admin` keys and saved scenarios' rules can see."""
    released: NotRequired[str | None]
    """The time property that `newest` goes by. null: each item's first upload."""


class TextSettings(TypedDict):
    window: NotRequired[int]
    """At most 100, unless the server allows more."""
    direction: NotRequired[Literal["both", "left", "right"]]
    scope: NotRequired[Literal["line", "sentence", "paragraph", "document"]]
    tokenizer: NotRequired[Literal["unicode", "whitespace", "hadoop"]]
    lowercase: NotRequired[bool]
    stop_words: NotRequired[list[str]]
    stop_lists: NotRequired[list[str]]
    """Languages whose stop words to add, such as `english` or `chinese`."""
    dictionary: NotRequired[list[str]]
    """Words that the `unicode` tokenizer never cuts, such as `云长` or `e-mail`."""
    apostrophes: NotRequired[Literal["keep", "fold", "split"]]
    """`fold` writes every apostrophe as `'`, and `split` cuts words at them."""
    properties: NotRequired[dict[str, PropertyType]]
    """Each property's type, as for items."""


class RestaurantSettings(TypedDict):
    min_sales: NotRequired[int]
    exclude: NotRequired[list[str]]
    properties: NotRequired[dict[str, PropertyType]]
    """Each property's type, as for items."""


class EventSettings(TypedDict):
    window_seconds: NotRequired[int]
    horizon_seconds: NotRequired[int]
    min_support: NotRequired[int]
    max_basket: NotRequired[int]
    repeat_seconds: NotRequired[int]
    publish_seconds: NotRequired[int]
    retention_seconds: NotRequired[int | None]
    """Events within the horizon are kept whatever this says."""
    session_seconds: NotRequired[int]
    """The pause that ends a session, where events name none."""
    purchase_types: NotRequired[list[str]]
    negative_types: NotRequired[list[str]]
    """Events of these types, and those with a value below 0, are no plays and no sign of interest."""
    attribution_seconds: NotRequired[int]
    """How long after a click in a list a purchase of that item is credited to it."""
    browser_types: NotRequired[list[str]]
    """The types of event that a token may send."""


class ForYouSettings(TypedDict):
    goal: NotRequired[list[str] | None]
    """The types of event that `for-you` predicts, and that make an item seen. null: any."""
    retrain_seconds: NotRequired[int | None]
    """How long after a training the next starts, if there is new data. null: only on request."""


class Settings(TypedDict):
    ratings: RatingSettings
    """A measure's parameters are shown where it is in use, or where they differ from the defaults."""
    items: NotRequired[ItemSettings]
    """A change applies to the next answer."""
    texts: TextSettings
    restaurants: RestaurantSettings
    events: EventSettings
    for_you: NotRequired[ForYouSettings]
    engine: Literal["local", "spark"]
    """Where ratings, texts and restaurants are built: on a server, or by a `covisit-spark` worker on a cluster.
    Spark builds every measure but `ridge`, `spectral` and `blend`. A change rebuilds, and moves unfinished builds over.
    """
    max_stale_seconds: NotRequired[int]
    """Under steady writes, the longest that a build is put off. A lone write, and one with `wait=true`, is built at once.
    A change rebuilds nothing.
    """


class Collocation(TypedDict):
    """N is how often the neighbor occurs near the word, R the sum of N over the word's neighbors, K its sum over the
    neighbor's words, T the sum of all N, and E = R·K/T. The last four figures are null where N is 0.
    """

    word: str
    """The neighbor, except among the corpus's pairs."""
    neighbor: NotRequired[str]
    """Only among the corpus's pairs."""
    count: int
    """N"""
    relative_frequency: float
    """N / R"""
    pmi: float | None
    """log₂(N / E)"""
    log_dice: float | None
    """14 + log₂(2N / (R + K))"""
    t_score: float | None
    """(N − E) / √N"""
    llr: float | None
    """Dunning's G², negative where N < E"""


class GetWordPairOptions(TypedDict):
    filter: NotRequired[str | None]
    """Use only the texts for which this expression is true, such as `text.year < 1900`. It sees their properties and `text.name`."""
    window: NotRequired[int | None]
    """How many positions away a neighbor may be, in place of the setting."""
    direction: NotRequired[Literal["both", "left", "right"] | None]
    """On which side a neighbor may be, in place of the setting."""


class InspectedRow(TypedDict):
    """A record, with the fields of its kind. Those that it lacks are absent."""

    user: NotRequired[str]
    item: NotRequired[str]
    rating: NotRequired[float]
    time: NotRequired[Time]
    id: NotRequired[str]
    type: NotRequired[str]
    value: NotRequired[float]
    session: NotRequired[str]
    order: NotRequired[str]
    list_id: NotRequired[str]
    title: NotRequired[str]
    categories: NotRequired[list[str]]
    hidden: NotRequired[bool]
    properties: NotRequired[Properties]
    """An item's, a text's or a restaurant's properties by name, without those that it lacks. Each is a number, a string, true or false, a time in
    RFC 3339, or an array of strings. A list's rows have those that `fields` names.
    """
    dish_id: NotRequired[str]
    dish_name: NotRequired[str]
    restaurant_id: NotRequired[str]
    restaurant_name: NotRequired[str]
    price: NotRequired[float]
    sales: NotRequired[int]
    name: NotRequired[str]
    text: NotRequired[str]
    """The start of the text."""


class InspectedKindProblem(TypedDict):
    """Why the file cannot be read as this kind. Some bad rows among good ones are only `errors`."""

    code: str
    detail: str
    """The cause and the remedy."""


class RowError(TypedDict):
    file: NotRequired[str]
    """The file's name, in a form or a zip archive."""
    line: int
    column: str
    """The field, such as `rating`; empty for the row as a whole."""
    message: str


RowErrors: TypeAlias = list[RowError]
"""The first 100 bad rows."""


IgnoredColumns: TypeAlias = list[str]
"""The columns and keys that were not read, by name or else by position. At most 200 are listed."""


class FileColumn(TypedDict):
    name: str
    """Its name in the header or its path in JSON. It is empty without a header."""
    position: NotRequired[int]
    """From 1. JSON has none."""
    examples: list[str]
    """Its cells in the first rows, shortened if they are long."""


class InspectedKind(TypedDict):
    """How an upload of this kind would read the start of the file."""

    kind: str
    rows: list[InspectedRow]
    """The first ten rows as they would be stored. It is empty where there is a `problem`."""
    problem: NotRequired[InspectedKindProblem]
    """Why the file cannot be read as this kind. Some bad rows among good ones are only `errors`."""
    errors: RowErrors
    """The first 100 bad rows."""
    notes: list[str]
    """Advice on what was read."""
    format: str
    """As in an upload's report, or empty if it is not known."""
    compression: NotRequired[str]
    sheet: NotRequired[str]
    separator: NotRequired[str]
    header: bool
    encoding: NotRequired[str]
    columns: dict[str, str]
    """For each field, its header name or position."""
    ignored_columns: IgnoredColumns
    """The columns and keys that were not read, by name or else by position. At most 200 are listed."""
    file_columns: list[FileColumn]
    """The file's own columns or keys, up to 200, whether or not they are read."""


class Inspection(TypedDict):
    kinds: list[InspectedKind]
    """The kinds of data that the file could be, likeliest first."""


class InspectFileOptions(TypedDict):
    kind: NotRequired[Literal["ratings", "events", "items", "restaurants", "texts", "shops"] | None]
    """Try only this kind."""
    columns: NotRequired[str | Mapping[str, str | int] | None]
    """Which column is which, by header name or position from 1, as in `user:SessionId,item:2`. Only those named are read.
    For items, texts and shops, any other name on the left makes a property, and `*` takes all the remaining columns.
    In JSON, a name may be a path such as `events.aid`. Through an array, it makes a row for each element.
    """
    encoding: NotRequired[str | None]
    """The text's encoding, such as `gbk`. The default is the `charset` in `Content-Type`, or UTF-8; a BOM settles it."""
    time_format: NotRequired[str | None]
    """How times are written, such as `%d/%m/%Y`."""
    timezone: NotRequired[str | None]
    """The zone of times that name none. The default is UTC."""
    separator: NotRequired[str | None]
    """What stands between columns. The default is told from the content."""
    header: NotRequired[bool | None]
    """Whether there is a header row. The default is told from the content."""
    sheet: NotRequired[str | None]
    """Which sheet of a workbook to read."""
    include: NotRequired[str | None]
    """Which files of a zip archive to read, as a name or a pattern such as `ratings*.csv`. The default is all."""
    missing: NotRequired[Iterable[str] | None]
    """A spelling of an empty cell, such as `NA`. Repeatable."""
    layout: NotRequired[Literal["baskets", "lists"] | None]
    """For a file whose lines are no single records. Under `baskets` a line is one basket's items, which get a made-up user.
    Under `lists` it is a user and then that user's items.
    """
    category_separator: NotRequired[str | None]
    """What stands between a cell's categories, such as `,` or `space`. The default is `|`."""
    type: NotRequired[str | None]
    """The type of the events that name none, such as `purchase`. Without it they are of the type `view`."""
    format: NotRequired[Literal["nginx"] | None]
    """Read an nginx access log, whose lines may each be in a log shipper's JSON envelope."""
    log_format: NotRequired[str | None]
    """The log's format, in nginx's syntax. The default is `combined`, or the `main` of the stock nginx.conf."""
    item_pattern: NotRequired[str | None]
    """A regular expression over a request's URI, whose first group is the item. Required for a log."""
    user_field: NotRequired[str | None]
    """The variable that identifies a user. The default is `remote_addr`."""
    id_field: NotRequired[str | None]
    """The variable that identifies a line, such as `request_id`."""
    ignore_robots: NotRequired[bool | None]
    """Count the requests of robots, such as search engines' crawlers, as `ignored`. They are told by the log's user agent."""


BoostFactor: TypeAlias = float
"""What the row's figure was multiplied by. A `score` includes it, and other figures do not."""


class DueItem(TypedDict):
    item: str
    title: NotRequired[Title]
    """From the catalog; absent where it has none."""
    score: float
    """How due it is, above 0."""
    orders: int
    """The user's orders that hold it."""
    last_bought: Time
    interval_seconds: float | None
    """The mean time between those orders, or else an estimate from other buyers of this and other items; null without either."""
    properties: NotRequired[Properties]
    """An item's, a text's or a restaurant's properties by name, without those that it lacks. Each is a number, a string, true or false, a time in
    RFC 3339, or an array of strings. A list's rows have those that `fields` names.
    """
    boost: NotRequired[BoostFactor]
    """What the row's figure was multiplied by. A `score` includes it, and other figures do not."""


ListNotes: TypeAlias = list[str]
"""Advice, such as why the list is empty."""


class DueItems(TypedDict):
    results: list[DueItem]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""
    notes: NotRequired[ListNotes]
    """Advice, such as why the list is empty."""


class ListAgainOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    boost: NotRequired[str | None]
    """Multiply the figure that the list is sorted by, where that is above 0, by this expression, such as
    `item.brand == "own" ? 1.5 : 1`. Where it cannot be worked out it is 1, and below 0 it is 0.
    """
    max_per: NotRequired[Iterable[str] | Mapping[str, int] | None]
    """The most rows with one value of a property, such as `brand:2`. Repeatable. Items without it are not limited."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""
    include_seen: NotRequired[bool | None]
    """Has no effect, since every item of this list has been seen."""


class Reason(TypedDict):
    item: str
    title: NotRequired[Title]
    """From the catalog; absent where it has none."""
    contribution: float


class ScoredItem(TypedDict):
    item: str
    title: NotRequired[Title]
    """From the catalog; absent where it has none."""
    score: float
    source: NotRequired[Literal["model", "category", "popular", "trending", "rising", "for-you", "recommendations", "up-next", "again", "similar", "related", "alike", "bought-together", "newest", "pin", "explore", "candidates"]]
    """In a scenario's list: the source's name, `pin`, `explore`, or `candidates` for one that no source scored.
    Elsewhere `model` scores its rows, and the others top the list up. Absent where a list has only one source.
    """
    because: NotRequired[list[Reason]]
    """The five largest terms of the score, by the user's item that each comes from. Hidden items are not named."""
    properties: NotRequired[Properties]
    """An item's, a text's or a restaurant's properties by name, without those that it lacks. Each is a number, a string, true or false, a time in
    RFC 3339, or an array of strings. A list's rows have those that `fields` names.
    """
    boost: NotRequired[BoostFactor]
    """What the row's figure was multiplied by. A `score` includes it, and other figures do not."""


class ScoredItems(TypedDict):
    results: list[ScoredItem]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""
    notes: NotRequired[ListNotes]
    """Advice, such as why the list is empty."""


class ListAlikeItemsOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    boost: NotRequired[str | None]
    """Multiply the figure that the list is sorted by, where that is above 0, by this expression, such as
    `item.brand == "own" ? 1.5 : 1`. Where it cannot be worked out it is 1, and below 0 it is 0.
    """
    max_per: NotRequired[Iterable[str] | Mapping[str, int] | None]
    """The most rows with one value of a property, such as `brand:2`. Repeatable. Items without it are not limited."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""


class BadMessage(TypedDict):
    received_at: Time
    topic: str
    partition: int
    offset: int
    error: str
    value: str
    """The first 8 KiB of the message."""


class BadMessages(TypedDict):
    results: list[BadMessage]


class ListBadMessagesOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]


class BoughtTogetherItem(TypedDict):
    item: str
    title: NotRequired[Title]
    """From the catalog; absent where it has none."""
    score: float
    """The G² of the orders with and without each item; negative below chance."""
    together: int
    """The orders that hold both a, which was asked about, and this item b."""
    confidence: float
    """together / orders(a)"""
    lift: float
    """together × all orders / (orders(a) × orders(b))"""
    properties: NotRequired[Properties]
    """An item's, a text's or a restaurant's properties by name, without those that it lacks. Each is a number, a string, true or false, a time in
    RFC 3339, or an array of strings. A list's rows have those that `fields` names.
    """
    boost: NotRequired[BoostFactor]
    """What the row's figure was multiplied by. A `score` includes it, and other figures do not."""


class BoughtTogetherItems(TypedDict):
    results: list[BoughtTogetherItem]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""
    notes: NotRequired[ListNotes]
    """Advice, such as why the list is empty."""


class ListBoughtTogetherOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    boost: NotRequired[str | None]
    """Multiply the figure that the list is sorted by, where that is above 0, by this expression, such as
    `item.brand == "own" ? 1.5 : 1`. Where it cannot be worked out it is 1, and below 0 it is 0.
    """
    max_per: NotRequired[Iterable[str] | Mapping[str, int] | None]
    """The most rows with one value of a property, such as `brand:2`. Repeatable. Items without it are not limited."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""
    sort: NotRequired[Literal["score", "together", "confidence", "lift"] | None]


class ConcordanceLine(TypedDict):
    """`left`, `match` and `right` together are a stretch of the text as it was written, with its spaces and line ends."""

    text: str
    """The text's name."""
    offset: int
    """How many bytes of the stored text, which is UTF-8 without a BOM, come before `match`."""
    left: str
    match: str
    right: str
    properties: NotRequired[Properties]
    """An item's, a text's or a restaurant's properties by name, without those that it lacks. Each is a number, a string, true or false, a time in
    RFC 3339, or an array of strings. A list's rows have those that `fields` names.
    """


class Concordance(TypedDict):
    results: list[ConcordanceLine]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""
    total: int
    """How many lines there are, on all pages."""
    notes: NotRequired[ListNotes]
    """Advice, such as why the list is empty."""


class ListConcordanceOptions(TypedDict):
    q: str
    """A word or a phrase, which is tokenized and normalized as the texts are. `*` in a token is any characters."""
    width: NotRequired[int | None]
    """How many tokens of context a line has on each side."""
    sort: NotRequired[Literal["position", "left", "right"] | None]
    """`position` goes by text and offset; `left` and `right` by the words of that context, from the nearest outwards."""
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    filter: NotRequired[str | None]
    """Use only the texts for which this expression is true, such as `text.year < 1900`. It sees their properties and `text.name`."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    near: NotRequired[str | None]
    """Only the lines in which this word is a neighbor of the match, within `window` and `direction`."""
    window: NotRequired[int | None]
    """How many positions away a neighbor may be, in place of the setting."""
    direction: NotRequired[Literal["both", "left", "right"] | None]
    """On which side a neighbor may be, in place of the setting."""


class Datasets(TypedDict):
    results: list[Dataset]


class ListDatasetsOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]


class ListedDish(TypedDict):
    restaurant_id: str
    restaurant_name: str
    dish_id: str
    dish_name: str
    price: float | None
    rating: float
    sales: int
    counts: bool
    reason: str | None
    """`excluded`, `zero_rating` or `low_sales`; null for a dish that counts."""


class Dishes(TypedDict):
    results: list[ListedDish]
    total: int
    """How many dishes there are, on all pages."""


class ListDishesOptions(TypedDict):
    filtered: NotRequired[Literal["excluded", "zero_rating", "low_sales", "any"] | None]
    """Only the dishes that do not count for this reason."""
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]


class Experiments(TypedDict):
    results: list[Experiment]


class ListExperimentsOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]


class ListForYouOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    boost: NotRequired[str | None]
    """Multiply the figure that the list is sorted by, where that is above 0, by this expression, such as
    `item.brand == "own" ? 1.5 : 1`. Where it cannot be worked out it is 1, and below 0 it is 0.
    """
    max_per: NotRequired[Iterable[str] | Mapping[str, int] | None]
    """The most rows with one value of a property, such as `brand:2`. Repeatable. Items without it are not limited."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""
    include_seen: NotRequired[bool | None]
    """Keep the items for which the user has a goal event."""
    fallback: NotRequired[bool | None]
    """Also list items that no event leads to, and that are only popular."""
    explain: NotRequired[bool | None]
    """Add `because` to each row."""


class ForYouEvent(TypedDict):
    item: str
    type: NotRequired[str]
    time: NotRequired[str | float]
    """As in an upload. Absent, it is a minute after the event before."""
    value: NotRequired[float]
    session: NotRequired[str]
    order: NotRequired[str]


class ForYouRequest(TypedDict):
    user: NotRequired[str]
    events: NotRequired[list[ForYouEvent]]
    """Oldest first."""


class ListForYouWithEventsOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    boost: NotRequired[str | None]
    """Multiply the figure that the list is sorted by, where that is above 0, by this expression, such as
    `item.brand == "own" ? 1.5 : 1`. Where it cannot be worked out it is 1, and below 0 it is 0.
    """
    max_per: NotRequired[Iterable[str] | Mapping[str, int] | None]
    """The most rows with one value of a property, such as `brand:2`. Repeatable. Items without it are not limited."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""
    include_seen: NotRequired[bool | None]
    """Keep the items for which the user has a goal event."""
    fallback: NotRequired[bool | None]
    """Also list items that no event leads to, and that are only popular."""
    explain: NotRequired[bool | None]
    """Add `because` to each row."""


class CatalogItems(TypedDict):
    results: list[CatalogItem]
    total: int
    """How many items match, on all pages."""
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""


class ListItemsOptions(TypedDict):
    hidden: NotRequired[bool | None]
    """Only the hidden items, or with `false` only the others."""
    q: NotRequired[str | None]
    """Finds titles by their words or the beginnings of those, in any order, case or accent. The best match comes first."""
    sort: NotRequired[str | None]
    """A property, `id` or `title` to sort by, with `-` before it for descending. Items without it come last."""
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to show, with commas between them. The default is all."""


class Jobs(TypedDict):
    results: list[Job]


class ListJobsOptions(TypedDict):
    dataset: NotRequired[str | None]
    """Only this dataset's jobs."""
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]


class Keys(TypedDict):
    results: list[Key]


class ListKeysOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]


class Keyword(TypedDict):
    word: str
    count: int
    reference_count: int
    llr: float
    """Dunning's G² of the word and all others on the two sides, negative where it is rarer here."""
    log_ratio: float
    """log₂ of the ratio of its relative frequencies, in which a count of 0 is taken as a half."""


class Keywords(TypedDict):
    results: list[Keyword]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""
    tokens: int
    """The sum of `count` over all words."""
    reference_tokens: int
    """The sum of `reference_count`."""
    notes: NotRequired[ListNotes]
    """Advice, such as why the list is empty."""


class ListKeywordsOptions(TypedDict):
    reference: NotRequired[str | None]
    """The dataset with all of whose texts to compare. The key must be for both."""
    filter: NotRequired[str | None]
    """Use only the texts for which this expression is true, such as `text.year < 1900`. It sees their properties and `text.name`."""
    sort: NotRequired[Literal["llr", "log_ratio"] | None]
    min_count: NotRequired[int | None]
    """Leave out the words that neither side has so often."""
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]


class NGram(TypedDict):
    words: list[str]
    count: int
    texts: int
    """How many texts have it."""


class NGrams(TypedDict):
    results: list[NGram]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""
    notes: NotRequired[ListNotes]
    """Advice, such as why the list is empty."""


class ListNGramsOptions(TypedDict):
    n: NotRequired[int | None]
    """How many words an n-gram has."""
    q: NotRequired[str | None]
    """Only the n-grams that have this word or phrase in them. `*` in a token is any characters."""
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    filter: NotRequired[str | None]
    """Use only the texts for which this expression is true, such as `text.year < 1900`. It sees their properties and `text.name`."""
    min_count: NotRequired[int | None]
    """Leave out rarer n-grams."""


class ListNewestItemsOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    boost: NotRequired[str | None]
    """Multiply the figure that the list is sorted by, where that is above 0, by this expression, such as
    `item.brand == "own" ? 1.5 : 1`. Where it cannot be worked out it is 1, and below 0 it is 0.
    """
    max_per: NotRequired[Iterable[str] | Mapping[str, int] | None]
    """The most rows with one value of a property, such as `brand:2`. Repeatable. Items without it are not limited."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""


class ListPopularItemsOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    boost: NotRequired[str | None]
    """Multiply the figure that the list is sorted by, where that is above 0, by this expression, such as
    `item.brand == "own" ? 1.5 : 1`. Where it cannot be worked out it is 1, and below 0 it is 0.
    """
    max_per: NotRequired[Iterable[str] | Mapping[str, int] | None]
    """The most rows with one value of a property, such as `brand:2`. Repeatable. Items without it are not limited."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""


class RelatedItem(TypedDict):
    item: str
    title: NotRequired[Title]
    """From the catalog; absent where it has none."""
    together: int
    """The baskets that hold both a, which was asked about, and this item b."""
    relatedness: float
    """together / (plays(a) × plays(b))"""
    confidence: float
    """together / baskets(a)"""
    lift: float
    """together × all baskets / (baskets(a) × baskets(b))"""
    properties: NotRequired[Properties]
    """An item's, a text's or a restaurant's properties by name, without those that it lacks. Each is a number, a string, true or false, a time in
    RFC 3339, or an array of strings. A list's rows have those that `fields` names.
    """
    boost: NotRequired[BoostFactor]
    """What the row's figure was multiplied by. A `score` includes it, and other figures do not."""


class RelatedItems(TypedDict):
    results: list[RelatedItem]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""
    notes: NotRequired[ListNotes]
    """Advice, such as why the list is empty."""


class ListRelatedItemsOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    boost: NotRequired[str | None]
    """Multiply the figure that the list is sorted by, where that is above 0, by this expression, such as
    `item.brand == "own" ? 1.5 : 1`. Where it cannot be worked out it is 1, and below 0 it is 0.
    """
    max_per: NotRequired[Iterable[str] | Mapping[str, int] | None]
    """The most rows with one value of a property, such as `brand:2`. Repeatable. Items without it are not limited."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""
    sort: NotRequired[Literal["relatedness", "together", "confidence", "lift"] | None]
    """The figure to rank by."""


class FoundRestaurant(TypedDict):
    restaurant_id: str
    name: str
    rating: float | None
    """The mean of the dishes that count; null if none does."""
    dishes: int
    """How many count."""
    sales: int
    """Of those that count."""
    properties: Properties
    """An item's, a text's or a restaurant's properties by name, without those that it lacks. Each is a number, a string, true or false, a time in
    RFC 3339, or an array of strings. A list's rows have those that `fields` names.
    """


class FoundRestaurants(TypedDict):
    results: list[FoundRestaurant]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""
    total: int
    """How many restaurants match, on all pages."""


class ListRestaurantsOptions(TypedDict):
    q: NotRequired[str | None]
    """Finds names by their words or the beginnings of those, and Chinese ones by any part. The best match comes first."""
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    filter: NotRequired[str | None]
    """Keep the restaurants for which this expression is true, such as `restaurant.city == "Lyon"`. It sees their shops'
    properties, `restaurant.id` and `restaurant.name`.
    """
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to show, with commas between them. The default is all."""


class ScenarioItems(TypedDict):
    results: list[ScoredItem]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""
    notes: NotRequired[ListNotes]
    """Advice, such as why the list is empty."""
    list_id: str
    """Send it with this user's impressions and clicks of these rows."""
    variant: NotRequired[str]
    """The user's variant, while an experiment runs on the scenario."""


class ListScenarioItemsOptions(TypedDict):
    user: NotRequired[ID | None]
    """Whom the list is for."""
    item: NotRequired[Iterable[ID] | None]
    """An item that the list starts from, such as that of the page. Repeatable; the first is the `anchor`."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""
    limit: NotRequired[int | None]
    """The default is the scenario's own."""
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    explain: NotRequired[bool | None]
    """Add `because` and `boost` to each row."""
    record: NotRequired[bool | None]
    """Store the rows as the user's impressions. This takes the role `write`, or a token. Under heavy traffic or behind
    a long upload, they are stored shortly after the answer.
    """


RequestItems: TypeAlias = list[str]
"""The items that the list starts from, such as those of a basket. The first is the `anchor`."""


Candidates: TypeAlias = list[str]
"""The only items to list: those that a source scores first, and the rest as given."""


RequestContext: TypeAlias = dict[str, Any]
"""What the expressions see as `context`."""


class ScenarioRequest(TypedDict):
    user: NotRequired[str]
    """Whom the list is for."""
    items: NotRequired[RequestItems]
    """The items that the list starts from, such as those of a basket. The first is the `anchor`."""
    candidates: NotRequired[Candidates]
    """The only items to list: those that a source scores first, and the rest as given."""
    context: NotRequired[RequestContext]
    """What the expressions see as `context`."""


class ListScenarioItemsForRequestOptions(TypedDict):
    limit: NotRequired[int | None]
    """The default is the scenario's own."""
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    explain: NotRequired[bool | None]
    """Add `because` and `boost` to each row."""
    record: NotRequired[bool | None]
    """Store the rows as the user's impressions. This takes the role `write`, or a token. Under heavy traffic or behind
    a long upload, they are stored shortly after the answer.
    """


class Scenarios(TypedDict):
    results: list[Scenario]


class ListScenariosOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]


class ListSimilarItemsOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    boost: NotRequired[str | None]
    """Multiply the figure that the list is sorted by, where that is above 0, by this expression, such as
    `item.brand == "own" ? 1.5 : 1`. Where it cannot be worked out it is 1, and below 0 it is 0.
    """
    max_per: NotRequired[Iterable[str] | Mapping[str, int] | None]
    """The most rows with one value of a property, such as `brand:2`. Repeatable. Items without it are not limited."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""
    fallback: NotRequired[bool | None]
    """Top up a list that the model cannot fill, with score 0."""


class TextSize(TypedDict):
    name: str
    bytes: int
    """Its length in UTF-8."""
    properties: NotRequired[Properties]
    """An item's, a text's or a restaurant's properties by name, without those that it lacks. Each is a number, a string, true or false, a time in
    RFC 3339, or an array of strings. A list's rows have those that `fields` names.
    """


class Texts(TypedDict):
    results: list[TextSize]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""


class ListTextsOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    filter: NotRequired[str | None]
    """Use only the texts for which this expression is true, such as `text.year < 1900`. It sees their properties and `text.name`."""


class RankedRestaurant(TypedDict):
    rank: int
    restaurant_id: str
    name: str
    """Its shop's, or else the last one uploaded with its dishes; empty if there was none."""
    rating: float
    """The mean that `rank_by` names."""
    dishes: int
    """How many count."""
    sales: int
    """Of those that count."""
    group: NotRequired[str | float | bool | None]
    """Its value of the property that `group_by` names, or null if it has none. Absent without `group_by`."""
    properties: NotRequired[Properties]
    """An item's, a text's or a restaurant's properties by name, without those that it lacks. Each is a number, a string, true or false, a time in
    RFC 3339, or an array of strings. A list's rows have those that `fields` names.
    """


class FilteredDishes(TypedDict):
    """The dishes of the whole dataset that do not count, each under the first reason that fits."""

    excluded: int
    zero_rating: int
    low_sales: int


class TopRestaurants(TypedDict):
    results: list[RankedRestaurant]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""
    filtered: FilteredDishes
    """The dishes of the whole dataset that do not count, each under the first reason that fits."""
    notes: NotRequired[ListNotes]
    """Advice, such as why the list is empty."""


class ListTopRestaurantsOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    rank_by: NotRequired[Literal["mean", "sales_weighted", "bayesian"] | None]
    """`bayesian` adds `prior` imaginary dishes, rated at the mean of all dishes that count."""
    prior: NotRequired[float | None]
    min_dishes: NotRequired[int | None]
    """Leave out restaurants with fewer dishes that count."""
    filter: NotRequired[str | None]
    """Keep the restaurants for which this expression is true, such as `restaurant.city == "Lyon"`. It sees their shops'
    properties, `restaurant.id` and `restaurant.name`.
    """
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    group_by: NotRequired[str | None]
    """Rank the restaurants of each value of this property apart. `rank`, `limit` and `offset` then count within each group.
    With a list, a restaurant is in the group of every element.
    """


class TrendingItem(TypedDict):
    item: str
    title: NotRequired[Title]
    """From the catalog; absent where it has none."""
    plays: int
    """The plays in the span, which by default is the horizon."""
    earlier_plays: NotRequired[int]
    """Under `sort=rising`, the plays in the horizon before the span."""
    expected_plays: NotRequired[float]
    """Under `sort=rising`, the plays that the span would have at the earlier rate."""
    growth: NotRequired[float]
    """Under `sort=rising`, (plays + 5) / (expected_plays + 5)."""
    properties: NotRequired[Properties]
    """An item's, a text's or a restaurant's properties by name, without those that it lacks. Each is a number, a string, true or false, a time in
    RFC 3339, or an array of strings. A list's rows have those that `fields` names.
    """
    boost: NotRequired[BoostFactor]
    """What the row's figure was multiplied by. A `score` includes it, and other figures do not."""


class TrendingItems(TypedDict):
    results: list[TrendingItem]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""
    notes: NotRequired[ListNotes]
    """Advice, such as why the list is empty."""


class ListTrendingItemsOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    boost: NotRequired[str | None]
    """Multiply the figure that the list is sorted by, where that is above 0, by this expression, such as
    `item.brand == "own" ? 1.5 : 1`. Where it cannot be worked out it is 1, and below 0 it is 0.
    """
    max_per: NotRequired[Iterable[str] | Mapping[str, int] | None]
    """The most rows with one value of a property, such as `brand:2`. Repeatable. Items without it are not limited."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""
    within_seconds: NotRequired[int | None]
    """The span, which is rounded up to whole windows and is at most the horizon. The default is the horizon. Under
    `sort=rising` it is a 24th of the horizon, but no more than the newer half of the time that has plays.
    """
    sort: NotRequired[Literal["plays", "rising"] | None]
    """`plays` ranks by the plays in the span, and `rising` by their `growth` over the windows before it."""


class ListUpNextOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    boost: NotRequired[str | None]
    """Multiply the figure that the list is sorted by, where that is above 0, by this expression, such as
    `item.brand == "own" ? 1.5 : 1`. Where it cannot be worked out it is 1, and below 0 it is 0.
    """
    max_per: NotRequired[Iterable[str] | Mapping[str, int] | None]
    """The most rows with one value of a property, such as `brand:2`. Repeatable. Items without it are not limited."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""
    fallback: NotRequired[bool | None]
    """Top up a list that the model cannot fill, with score 0."""
    hops: NotRequired[int | None]
    """The length of the longest walk."""


class UserEvent(TypedDict):
    item: str
    title: NotRequired[Title]
    """From the catalog; absent where it has none."""
    type: str
    time: Time
    value: NotRequired[float]
    session: NotRequired[str]
    order: NotRequired[str]
    list_id: NotRequired[str]
    id: NotRequired[str]
    properties: NotRequired[Properties]
    """An item's, a text's or a restaurant's properties by name, without those that it lacks. Each is a number, a string, true or false, a time in
    RFC 3339, or an array of strings. A list's rows have those that `fields` names.
    """


class UserEvents(TypedDict):
    results: list[UserEvent]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""
    notes: NotRequired[ListNotes]
    """Advice, such as why the list is empty."""


class ListUserEventsOptions(TypedDict):
    type: NotRequired[Iterable[str] | None]
    """Keeps only the events of this type. Repeat it for several."""
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""


class ListUserImpressionsOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""


class Rating(TypedDict):
    item: str
    title: NotRequired[Title]
    """From the catalog; absent where it has none."""
    rating: float
    time: Time | None
    properties: NotRequired[Properties]
    """An item's, a text's or a restaurant's properties by name, without those that it lacks. Each is a number, a string, true or false, a time in
    RFC 3339, or an array of strings. A list's rows have those that `fields` names.
    """
    boost: NotRequired[BoostFactor]
    """What the row's figure was multiplied by. A `score` includes it, and other figures do not."""


class Ratings(TypedDict):
    results: list[Rating]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""
    notes: NotRequired[ListNotes]
    """Advice, such as why the list is empty."""


class ListUserRatingsOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    boost: NotRequired[str | None]
    """Multiply the figure that the list is sorted by, where that is above 0, by this expression, such as
    `item.brand == "own" ? 1.5 : 1`. Where it cannot be worked out it is 1, and below 0 it is 0.
    """
    max_per: NotRequired[Iterable[str] | Mapping[str, int] | None]
    """The most rows with one value of a property, such as `brand:2`. Repeatable. Items without it are not limited."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""


class User(TypedDict):
    user: str


class Users(TypedDict):
    results: list[User]


class ListUsersOptions(TypedDict):
    after: NotRequired[str | None]
    """Only the users whose IDs come after this, bytewise."""
    limit: NotRequired[int | None]


class WordNeighbors(TypedDict):
    results: list[Collocation]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""
    total: int
    """R: all of the word's neighbors, with repeats."""
    notes: NotRequired[ListNotes]
    """Advice, such as why the list is empty."""


class ListWordNeighborsOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    sort: NotRequired[Literal["relative_frequency", "pmi", "log_dice", "t_score", "llr", "count"] | None]
    min_count: NotRequired[int | None]
    """Leave out rarer pairs."""
    filter: NotRequired[str | None]
    """Use only the texts for which this expression is true, such as `text.year < 1900`. It sees their properties and `text.name`."""
    window: NotRequired[int | None]
    """How many positions away a neighbor may be, in place of the setting."""
    direction: NotRequired[Literal["both", "left", "right"] | None]
    """On which side a neighbor may be, in place of the setting."""


class WordPairs(TypedDict):
    results: list[Collocation]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""


class ListWordPairsOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    sort: NotRequired[Literal["relative_frequency", "pmi", "log_dice", "t_score", "llr", "count"] | None]
    min_count: NotRequired[int | None]
    """Leave out rarer pairs."""
    mirrored: NotRequired[bool | None]
    """With `false`, each pair of words comes once, in its commoner order."""


class WordCount(TypedDict):
    word: str
    count: int


class Words(TypedDict):
    results: list[WordCount]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""


class ListWordsOptions(TypedDict):
    prefix: NotRequired[str | None]
    """Only words that start so."""
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    filter: NotRequired[str | None]
    """Use only the texts for which this expression is true, such as `text.year < 1900`. It sees their properties and `text.name`."""


class Merge(TypedDict):
    into: str
    """The user whom the ID is to count for."""


class MergeUserOptions(TypedDict):
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202."""


class PatchSettingsOptions(TypedDict):
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202."""


class Expiring(TypedDict):
    """What is stored now and would be past its retention. null where there is no retention, or no event."""

    before: Time
    """Whatever is older than this would be deleted."""
    events: int
    impressions: int


class SettingsPreview(TypedDict):
    settings: Settings
    expiring: Expiring | None
    """What is stored now and would be past its retention. null where there is no retention, or no event."""


class ExperimentRequest(TypedDict):
    scenario: str
    """The scenario that the pages ask for."""
    variants: Variants
    """The scenario of each variant, by the variant's name."""
    control: NotRequired[str]
    """The variant that the others are compared with. Absent: the one whose scenario is `scenario`."""
    shares: NotRequired[dict[str, float] | None]
    """Each variant's share of the users, in any unit. Without it they are equal."""
    metric: NotRequired[Metric]
    """What decides the winner."""


class RankRequest(TypedDict):
    scenario: Scenario
    user: NotRequired[str]
    """Whom the list is for."""
    items: NotRequired[RequestItems]
    """The items that the list starts from, such as those of a basket. The first is the `anchor`."""
    candidates: NotRequired[Candidates]
    """The only items to list: those that a source scores first, and the rest as given."""
    context: NotRequired[RequestContext]
    """What the expressions see as `context`."""


class RankOptions(TypedDict):
    limit: NotRequired[int | None]
    """The default is the scenario's own."""
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    explain: NotRequired[bool | None]
    """Add `because` and `boost` to each row."""


class BasketItem(TypedDict):
    item: str
    rating: NotRequired[float]
    """If it is left out, it is 1, or `ratings.min_rating` where that is higher."""


class Basket(TypedDict):
    items: list[BasketItem]


class RecommendForBasketOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    boost: NotRequired[str | None]
    """Multiply the figure that the list is sorted by, where that is above 0, by this expression, such as
    `item.brand == "own" ? 1.5 : 1`. Where it cannot be worked out it is 1, and below 0 it is 0.
    """
    max_per: NotRequired[Iterable[str] | Mapping[str, int] | None]
    """The most rows with one value of a property, such as `brand:2`. Repeatable. Items without it are not limited."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""
    include_seen: NotRequired[bool | None]
    """Keep the items that the user rated."""
    fallback: NotRequired[bool | None]
    """Top up a list that the model cannot fill, with score 0."""
    explain: NotRequired[bool | None]
    """Add `because` to each row."""


class RecommendForUserOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    boost: NotRequired[str | None]
    """Multiply the figure that the list is sorted by, where that is above 0, by this expression, such as
    `item.brand == "own" ? 1.5 : 1`. Where it cannot be worked out it is 1, and below 0 it is 0.
    """
    max_per: NotRequired[Iterable[str] | Mapping[str, int] | None]
    """The most rows with one value of a property, such as `brand:2`. Repeatable. Items without it are not limited."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""
    include_seen: NotRequired[bool | None]
    """Keep the items that the user rated."""
    fallback: NotRequired[bool | None]
    """Top up a list that the model cannot fill, with score 0."""
    explain: NotRequired[bool | None]
    """Add `because` to each row."""


class Batch(TypedDict):
    users: list[str]


class UserList(TypedDict):
    user: str
    results: list[ScoredItem]


class UserLists(TypedDict):
    results: list[UserList]
    version: Version
    """Rises whenever the results behind the list change."""
    built_at: BuiltAt
    """When they were built; null where there is no data."""
    notes: NotRequired[ListNotes]
    """Advice, such as why the list is empty."""


class RecommendForUsersOptions(TypedDict):
    limit: NotRequired[int | None]
    offset: NotRequired[int | None]
    exclude: NotRequired[Iterable[ID] | None]
    """An item to leave out, before the limit applies. Repeatable."""
    category: NotRequired[Iterable[str] | None]
    """Keep only items of this category, before the limit applies. Repeatable, for any of several."""
    filter: NotRequired[str | None]
    """Keep the items for which this expression is true, such as `item.price < 50 && "EU" in item.regions`. It sees `item`,
    `anchor`, `context` and `now()`. An item that lacks a property which it needs is dropped.
    """
    boost: NotRequired[str | None]
    """Multiply the figure that the list is sorted by, where that is above 0, by this expression, such as
    `item.brand == "own" ? 1.5 : 1`. Where it cannot be worked out it is 1, and below 0 it is 0.
    """
    max_per: NotRequired[Iterable[str] | Mapping[str, int] | None]
    """The most rows with one value of a property, such as `brand:2`. Repeatable. Items without it are not limited."""
    fields: NotRequired[str | Iterable[str] | None]
    """The properties to add to each row, such as `price,image`, or `*` for all."""
    context: NotRequired[str | Mapping[str, Any] | None]
    """A JSON object for the expressions, such as `{"region":"EU"}`."""
    include_seen: NotRequired[bool | None]
    """Keep the items that the user rated."""
    fallback: NotRequired[bool | None]
    """Top up a list that the model cannot fill, with score 0."""
    explain: NotRequired[bool | None]
    """Add `because` to each row."""


class Rewind(TypedDict):
    topic: str


class TrainOptions(TypedDict):
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202. The default is the budget and 60 more."""
    budget: NotRequired[float | None]
    """The seconds after which the training ends as soon as it can. One above the default holds for the retrainings too."""
    force: NotRequired[bool | None]
    """Replace the model that serves even if the new one validates clearly worse."""


class TuneOptions(TypedDict):
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202."""
    k: NotRequired[int | None]
    """The length of the lists to score."""
    holdout: NotRequired[float | None]
    """The share of each user's ratings to hold out."""
    split: NotRequired[Literal["time", "random", "mixed"] | None]
    """Hold out each user's latest ratings, any, or for some users the one and for some the other. A tuning's default
    is `mixed`. An evaluation's is `time` where most ratings have one, and otherwise `random`.
    """
    seed: NotRequired[int | None]
    """Decides the split."""
    apply: NotRequired[bool | None]
    """Make the best candidate the dataset's settings."""
    budget: NotRequired[float | None]
    """The seconds after which the search stops. Building the best comes after that."""
    measure: NotRequired[Iterable[str] | None]
    """A measure to try. Repeatable; the default is all."""


class Report(TypedDict):
    rows: int
    """The sum of the next four."""
    stored: int
    duplicates: int
    """Rows that a later row of the upload replaces or adds to, and events whose `id` was seen."""
    skipped: int
    """Bad rows."""
    ignored: int
    """Well-formed rows that hold no record."""
    errors: RowErrors
    """The first 100 bad rows."""
    job: Job | None
    """The build that will include the upload; null where none is needed."""
    notes: NotRequired[list[str]]
    """Advice on what was read."""
    properties: NotRequired[dict[str, PropertyType]]
    """For an upload of items, the type of each property that it made."""
    dry_run: NotRequired[bool]
    format: str
    """How the (first) file was read."""
    compression: NotRequired[str]
    sheet: NotRequired[str]
    separator: NotRequired[str]
    header: bool
    encoding: NotRequired[str]
    columns: dict[str, str]
    """For each field, its header name or position."""
    ignored_columns: NotRequired[IgnoredColumns]
    """The columns and keys that were not read, by name or else by position. At most 200 are listed."""


class UploadDishesOptions(TypedDict):
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202."""
    dry_run: NotRequired[bool | None]
    """Read, check and report, but store nothing."""
    mode: NotRequired[Literal["merge", "replace"] | None]
    """`replace` swaps all of the dataset's data of this kind for the upload, atomically."""
    on_error: NotRequired[Literal["fail", "skip"] | None]
    """`fail`: one bad row gives 422 and nothing is stored. `skip`: bad rows are counted and listed.
    With `mode=replace` the default is always `fail`.
    """
    columns: NotRequired[str | Mapping[str, str | int] | None]
    """Which column is which, by header name or position from 1, as in `user:SessionId,item:2`. Only those named are read.
    For items, texts and shops, any other name on the left makes a property, and `*` takes all the remaining columns.
    In JSON, a name may be a path such as `events.aid`. Through an array, it makes a row for each element.
    """
    encoding: NotRequired[str | None]
    """The text's encoding, such as `gbk`. The default is the `charset` in `Content-Type`, or UTF-8; a BOM settles it."""
    time_format: NotRequired[str | None]
    """How times are written, such as `%d/%m/%Y`."""
    timezone: NotRequired[str | None]
    """The zone of times that name none. The default is UTC."""
    separator: NotRequired[str | None]
    """What stands between columns. The default is told from the content."""
    header: NotRequired[bool | None]
    """Whether there is a header row. The default is told from the content."""
    sheet: NotRequired[str | None]
    """Which sheet of a workbook to read."""
    include: NotRequired[str | None]
    """Which files of a zip archive to read, as a name or a pattern such as `ratings*.csv`. The default is all."""
    missing: NotRequired[Iterable[str] | None]
    """A spelling of an empty cell, such as `NA`. Repeatable."""
    idempotency_key: NotRequired[str | None]
    """For 24 hours, a retry under the same key gets the first answer and changes nothing. With another body it gets 409."""


class UploadEventsOptions(TypedDict):
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202."""
    dry_run: NotRequired[bool | None]
    """Read, check and report, but store nothing."""
    mode: NotRequired[Literal["merge", "replace"] | None]
    """`replace` swaps all of the dataset's data of this kind for the upload, atomically."""
    on_error: NotRequired[Literal["fail", "skip"] | None]
    """`fail`: one bad row gives 422 and nothing is stored. `skip`: bad rows are counted and listed.
    With `mode=replace` the default is always `fail`.
    """
    columns: NotRequired[str | Mapping[str, str | int] | None]
    """Which column is which, by header name or position from 1, as in `user:SessionId,item:2`. Only those named are read.
    For items, texts and shops, any other name on the left makes a property, and `*` takes all the remaining columns.
    In JSON, a name may be a path such as `events.aid`. Through an array, it makes a row for each element.
    """
    encoding: NotRequired[str | None]
    """The text's encoding, such as `gbk`. The default is the `charset` in `Content-Type`, or UTF-8; a BOM settles it."""
    time_format: NotRequired[str | None]
    """How times are written, such as `%d/%m/%Y`."""
    timezone: NotRequired[str | None]
    """The zone of times that name none. The default is UTC."""
    separator: NotRequired[str | None]
    """What stands between columns. The default is told from the content."""
    header: NotRequired[bool | None]
    """Whether there is a header row. The default is told from the content."""
    sheet: NotRequired[str | None]
    """Which sheet of a workbook to read."""
    include: NotRequired[str | None]
    """Which files of a zip archive to read, as a name or a pattern such as `ratings*.csv`. The default is all."""
    missing: NotRequired[Iterable[str] | None]
    """A spelling of an empty cell, such as `NA`. Repeatable."""
    layout: NotRequired[Literal["baskets", "lists"] | None]
    """For a file whose lines are no single records. Under `baskets` a line is one basket's items, which get a made-up user.
    Under `lists` it is a user and then that user's items.
    """
    type: NotRequired[str | None]
    """The type of the events that name none, such as `purchase`. Without it they are of the type `view`."""
    format: NotRequired[Literal["nginx"] | None]
    """Read an nginx access log, whose lines may each be in a log shipper's JSON envelope."""
    log_format: NotRequired[str | None]
    """The log's format, in nginx's syntax. The default is `combined`, or the `main` of the stock nginx.conf."""
    item_pattern: NotRequired[str | None]
    """A regular expression over a request's URI, whose first group is the item. Required for a log."""
    user_field: NotRequired[str | None]
    """The variable that identifies a user. The default is `remote_addr`."""
    id_field: NotRequired[str | None]
    """The variable that identifies a line, such as `request_id`."""
    ignore_robots: NotRequired[bool | None]
    """Count the requests of robots, such as search engines' crawlers, as `ignored`. They are told by the log's user agent."""
    idempotency_key: NotRequired[str | None]
    """For 24 hours, a retry under the same key gets the first answer and changes nothing. With another body it gets 409."""


class UploadItemsOptions(TypedDict):
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202."""
    dry_run: NotRequired[bool | None]
    """Read, check and report, but store nothing."""
    mode: NotRequired[Literal["merge", "replace"] | None]
    """`replace` swaps all of the dataset's data of this kind for the upload, atomically."""
    on_error: NotRequired[Literal["fail", "skip"] | None]
    """`fail`: one bad row gives 422 and nothing is stored. `skip`: bad rows are counted and listed.
    With `mode=replace` the default is always `fail`.
    """
    columns: NotRequired[str | Mapping[str, str | int] | None]
    """Which column is which, by header name or position from 1, as in `user:SessionId,item:2`. Only those named are read.
    For items, texts and shops, any other name on the left makes a property, and `*` takes all the remaining columns.
    In JSON, a name may be a path such as `events.aid`. Through an array, it makes a row for each element.
    """
    encoding: NotRequired[str | None]
    """The text's encoding, such as `gbk`. The default is the `charset` in `Content-Type`, or UTF-8; a BOM settles it."""
    time_format: NotRequired[str | None]
    """How times are written, such as `%d/%m/%Y`."""
    timezone: NotRequired[str | None]
    """The zone of times that name none. The default is UTC."""
    separator: NotRequired[str | None]
    """What stands between columns. The default is told from the content."""
    header: NotRequired[bool | None]
    """Whether there is a header row. The default is told from the content."""
    sheet: NotRequired[str | None]
    """Which sheet of a workbook to read."""
    include: NotRequired[str | None]
    """Which files of a zip archive to read, as a name or a pattern such as `ratings*.csv`. The default is all."""
    missing: NotRequired[Iterable[str] | None]
    """A spelling of an empty cell, such as `NA`. Repeatable."""
    category_separator: NotRequired[str | None]
    """What stands between a cell's categories, such as `,` or `space`. The default is `|`."""
    idempotency_key: NotRequired[str | None]
    """For 24 hours, a retry under the same key gets the first answer and changes nothing. With another body it gets 409."""


class UploadRatingsOptions(TypedDict):
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202."""
    dry_run: NotRequired[bool | None]
    """Read, check and report, but store nothing."""
    mode: NotRequired[Literal["merge", "replace"] | None]
    """`replace` swaps all of the dataset's data of this kind for the upload, atomically."""
    on_error: NotRequired[Literal["fail", "skip"] | None]
    """`fail`: one bad row gives 422 and nothing is stored. `skip`: bad rows are counted and listed.
    With `mode=replace` the default is always `fail`.
    """
    on_repeat: NotRequired[Literal["last", "sum", "latest"] | None]
    """What becomes of two ratings for one user and item. Under `last` the one that came later stays, and under `latest`
    the one with the later time, where a rating without a time is the oldest. `sum` adds them.
    """
    columns: NotRequired[str | Mapping[str, str | int] | None]
    """Which column is which, by header name or position from 1, as in `user:SessionId,item:2`. Only those named are read.
    For items, texts and shops, any other name on the left makes a property, and `*` takes all the remaining columns.
    In JSON, a name may be a path such as `events.aid`. Through an array, it makes a row for each element.
    """
    encoding: NotRequired[str | None]
    """The text's encoding, such as `gbk`. The default is the `charset` in `Content-Type`, or UTF-8; a BOM settles it."""
    time_format: NotRequired[str | None]
    """How times are written, such as `%d/%m/%Y`."""
    timezone: NotRequired[str | None]
    """The zone of times that name none. The default is UTC."""
    separator: NotRequired[str | None]
    """What stands between columns. The default is told from the content."""
    header: NotRequired[bool | None]
    """Whether there is a header row. The default is told from the content."""
    sheet: NotRequired[str | None]
    """Which sheet of a workbook to read."""
    include: NotRequired[str | None]
    """Which files of a zip archive to read, as a name or a pattern such as `ratings*.csv`. The default is all."""
    missing: NotRequired[Iterable[str] | None]
    """A spelling of an empty cell, such as `NA`. Repeatable."""
    layout: NotRequired[Literal["baskets", "lists"] | None]
    """For a file whose lines are no single records. Under `baskets` a line is one basket's items, which get a made-up user.
    Under `lists` it is a user and then that user's items.
    """
    idempotency_key: NotRequired[str | None]
    """For 24 hours, a retry under the same key gets the first answer and changes nothing. With another body it gets 409."""


class UploadShopsOptions(TypedDict):
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202."""
    dry_run: NotRequired[bool | None]
    """Read, check and report, but store nothing."""
    mode: NotRequired[Literal["merge", "replace"] | None]
    """`replace` swaps all of the dataset's data of this kind for the upload, atomically."""
    on_error: NotRequired[Literal["fail", "skip"] | None]
    """`fail`: one bad row gives 422 and nothing is stored. `skip`: bad rows are counted and listed.
    With `mode=replace` the default is always `fail`.
    """
    columns: NotRequired[str | Mapping[str, str | int] | None]
    """Which column is which, by header name or position from 1, as in `user:SessionId,item:2`. Only those named are read.
    For items, texts and shops, any other name on the left makes a property, and `*` takes all the remaining columns.
    In JSON, a name may be a path such as `events.aid`. Through an array, it makes a row for each element.
    """
    encoding: NotRequired[str | None]
    """The text's encoding, such as `gbk`. The default is the `charset` in `Content-Type`, or UTF-8; a BOM settles it."""
    time_format: NotRequired[str | None]
    """How times are written, such as `%d/%m/%Y`."""
    timezone: NotRequired[str | None]
    """The zone of times that name none. The default is UTC."""
    separator: NotRequired[str | None]
    """What stands between columns. The default is told from the content."""
    header: NotRequired[bool | None]
    """Whether there is a header row. The default is told from the content."""
    sheet: NotRequired[str | None]
    """Which sheet of a workbook to read."""
    include: NotRequired[str | None]
    """Which files of a zip archive to read, as a name or a pattern such as `ratings*.csv`. The default is all."""
    missing: NotRequired[Iterable[str] | None]
    """A spelling of an empty cell, such as `NA`. Repeatable."""
    idempotency_key: NotRequired[str | None]
    """For 24 hours, a retry under the same key gets the first answer and changes nothing. With another body it gets 409."""


class UploadTextsOptions(TypedDict):
    name: NotRequired[str | None]
    """The text's name. The default is its file's name in a form, or else a hash of it."""
    properties_only: NotRequired[bool | None]
    """The records have a `name` and properties, for texts that are stored already, and no `text`."""
    wait: NotRequired[bool | None]
    """Answer once the results include this change. Otherwise the answer comes once the change is durable."""
    timeout: NotRequired[float | None]
    """The seconds after which `wait=true` answers with 202."""
    dry_run: NotRequired[bool | None]
    """Read, check and report, but store nothing."""
    mode: NotRequired[Literal["merge", "replace"] | None]
    """`replace` swaps all of the dataset's data of this kind for the upload, atomically."""
    on_error: NotRequired[Literal["fail", "skip"] | None]
    """`fail`: one bad row gives 422 and nothing is stored. `skip`: bad rows are counted and listed.
    With `mode=replace` the default is always `fail`.
    """
    columns: NotRequired[str | Mapping[str, str | int] | None]
    """Which column is which, by header name or position from 1, as in `user:SessionId,item:2`. Only those named are read.
    For items, texts and shops, any other name on the left makes a property, and `*` takes all the remaining columns.
    In JSON, a name may be a path such as `events.aid`. Through an array, it makes a row for each element.
    """
    encoding: NotRequired[str | None]
    """The text's encoding, such as `gbk`. The default is the `charset` in `Content-Type`, or UTF-8; a BOM settles it."""
    time_format: NotRequired[str | None]
    """How times are written, such as `%d/%m/%Y`."""
    timezone: NotRequired[str | None]
    """The zone of times that name none. The default is UTC."""
    separator: NotRequired[str | None]
    """What stands between columns. The default is told from the content."""
    header: NotRequired[bool | None]
    """Whether there is a header row. The default is told from the content."""
    sheet: NotRequired[str | None]
    """Which sheet of a workbook to read."""
    include: NotRequired[str | None]
    """Which files of a zip archive to read, as a name or a pattern such as `ratings*.csv`. The default is all."""
    missing: NotRequired[Iterable[str] | None]
    """A spelling of an empty cell, such as `NA`. Repeatable."""
    idempotency_key: NotRequired[str | None]
    """For 24 hours, a retry under the same key gets the first answer and changes nothing. With another body it gets 409."""


class Accuracy(TypedDict):
    """How lists of `k` items did on the held-out ratings."""

    recall: float
    """The mean share of a user's held-out items that the list has."""
    ndcg: float
    """Discounted cumulative gain, over that of the best possible list."""
    hit_rate: float
    """The share of lists that have any held-out item."""
    coverage: float
    """The share of items that are in some list."""
    popularity_bias: float
    """The listed items' mean popularity, over that of the rated ones."""


class NextItemAccuracy(TypedDict):
    hit_rate: float
    mrr: float
    ndcg: float


class Baselines(TypedDict):
    """The most popular items, those that follow the last item, the user's own, and a fixed sum of the model's signals."""

    popular: NextItemAccuracy | None
    followers: NextItemAccuracy | None
    own_history: NextItemAccuracy | None
    fixed_sum: NextItemAccuracy | None


class Candidate(TypedDict):
    settings: RatingSettings
    """A measure's parameters are shown where it is in use, or where they differ from the defaults."""
    accuracy: Accuracy
    """How lists of `k` items did on the held-out ratings."""
    seconds: float


class Evaluation(TypedDict):
    k: int
    holdout: float
    split: str
    seed: int
    users: int
    """How many were scored."""
    trained: int
    """The ratings that the model saw."""
    held_out: int
    """The ratings that it was scored on."""
    settings: RatingSettings
    """A measure's parameters are shown where it is in use, or where they differ from the defaults."""
    accuracy: Accuracy
    """How lists of `k` items did on the held-out ratings."""
    seconds: float
    baseline: Accuracy
    """That of listing the most popular items."""


class ModelComparison(TypedDict):
    """The new model and the one before it, on the same cases; null where they were not compared."""

    cases: int
    model: NextItemAccuracy | None
    previous: NextItemAccuracy | None


class Problem(TypedDict):
    """RFC 9457."""

    type: str
    title: str
    status: int
    code: str
    """Stable, for programs to match on. docs/errors.md lists them."""
    detail: str
    """The cause and the remedy."""
    request_id: str
    errors: NotRequired[RowErrors]
    """The first 100 bad rows."""
    suggestions: NotRequired[list[str]]
    """For `word_not_found`, the words that may have been meant."""


class Training(TypedDict):
    version: NotRequired[Version]
    """Rises whenever the results behind the list change."""
    milliseconds: NotRequired[int]
    events: int
    """The events and ratings that it was trained on."""
    users: int
    items: int
    """With those of the catalog that have no events."""
    orders: int
    events_left_out: int
    """The older events that did not fit in memory."""
    ranker: Literal["learned", "fixed_sum"]
    cut_short: bool
    """Whether the budget ran out."""
    replaced: bool
    """False if it validated clearly worse than the model that serves, which then stays."""
    cases: int
    """The held-out events that were predicted. Without any, the scores are null."""
    k: int
    """The length of the lists that were scored."""
    model: NextItemAccuracy | None
    baselines: Baselines | None
    """The most popular items, those that follow the last item, the user's own, and a fixed sum of the model's signals."""
    previous: ModelComparison | None
    """The new model and the one before it, on the same cases; null where they were not compared."""
    notes: list[str]


class Tuning(TypedDict):
    """While the search runs, it has only `candidates`, `current_too_large` and `applied`."""

    k: NotRequired[int]
    holdout: NotRequired[float]
    split: NotRequired[str]
    seed: NotRequired[int]
    users: NotRequired[int]
    """How many were scored."""
    folds: NotRequired[int]
    """The splits that each accuracy is a mean over."""
    candidates: list[Candidate]
    """In the order tried, from the current settings."""
    current_too_large: NotRequired[bool]
    """The current settings did not fit in the server's memory, so they are not the first candidate."""
    best: NotRequired[Candidate]
    baseline: NotRequired[Accuracy]
    """That of listing the most popular items."""
    applied: bool
    """Whether the best is now the dataset's settings."""
    notes: NotRequired[list[str]]
