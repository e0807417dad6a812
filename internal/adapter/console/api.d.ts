// Short names for the API's types. Everything here derives from openapi.d.ts, which scripts/lint-web generates
// from openapi.yaml, so the type check fails where the console and the API disagree.
declare namespace Api {
  type Schemas = import("./openapi.js").components["schemas"];

  type Problem = Schemas["Problem"];
  type RowError = Schemas["RowError"];
  type Report = Schemas["Report"];
  type InspectedKind = Schemas["InspectedKind"];
  type InspectedRow = Schemas["InspectedRow"];
  type FileColumn = Schemas["FileColumn"];

  type Dataset = Schemas["Dataset"];
  /** A kind of data. These are the members of a dataset that describe a holding, of which only `shops` may be absent. */
  type Kind =
    { [Name in keyof Dataset]-?: Dataset[Name] extends Schemas["Holding"] ? Name : never }[keyof Dataset] | "shops";
  type Settings = Schemas["Settings"];
  type SettingsPreview = Schemas["SettingsPreview"];
  type Measure = NonNullable<Schemas["RatingSettings"]["measure"]>;

  type Job = Schemas["Job"];
  type Accuracy = Schemas["Accuracy"];
  type Candidate = Schemas["Candidate"];
  type Evaluation = Schemas["Evaluation"];
  type Tuning = Schemas["Tuning"];
  type Training = Schemas["Training"];
  type NextItemAccuracy = NonNullable<Schemas["NextItemAccuracy"]>;

  /** What the rows of all lists of items have in common. */
  type Item = Pick<Schemas["ScoredItem"], "item" | "title">;
  type ScoredItem = Schemas["ScoredItem"];
  type Rating = Schemas["Rating"];
  type TrendingItem = Schemas["TrendingItem"];
  type RelatedItem = Schemas["RelatedItem"];
  type DueItem = Schemas["DueItem"];
  type BoughtTogetherItem = Schemas["BoughtTogetherItem"];
  type UserEvent = Schemas["UserEvent"];

  type CatalogItem = Schemas["CatalogItem"];
  type Properties = Schemas["Properties"];
  type PropertyType = Schemas["PropertyType"];

  type Scenario = Schemas["Scenario"];
  type Source = Scenario["sources"][number];
  type Pin = Schemas["Pin"];
  type ScenarioReport = Schemas["ScenarioReport"];
  type ScenarioDay = Schemas["ScenarioDay"];

  type Experiment = Schemas["Experiment"];
  type ExperimentReport = Schemas["ExperimentReport"];
  type VariantReport = Schemas["VariantReport"];
  type Metric = Schemas["Metric"];
  type Lift = Schemas["Lift"];

  type Key = Schemas["Key"];
  type Role = Schemas["Role"];

  type WordCount = Schemas["WordCount"];
  type Collocation = Schemas["Collocation"];
  type ConcordanceLine = Schemas["ConcordanceLine"];
  type NGram = Schemas["NGram"];
  type Keyword = Schemas["Keyword"];

  type FilteredDishes = Schemas["FilteredDishes"];
  type RankedRestaurant = Schemas["RankedRestaurant"];
  type Restaurant = Schemas["Restaurant"];
  type Dish = Schemas["Dish"];
  type ListedDish = Schemas["ListedDish"];

  type Paths = import("./openapi.js").paths;
  type Method = "get" | "post" | "put" | "patch" | "delete";

  /** The methods that a path has. */
  type MethodsOf<Path extends keyof Paths> = { [M in Method]: Paths[Path][M] extends object ? M : never }[Method];

  /** A method and a path as openapi.yaml spells it, such as "GET /v1/jobs/{id}". */
  type Route = { [Path in keyof Paths]: `${Uppercase<MethodsOf<Path>>} ${Path}` }[keyof Paths];

  /** What openapi.yaml says about a route: its parameters, its body and its responses. */
  type Operation<R extends Route> = R extends `${infer M} ${infer Path extends keyof Paths}`
    ? NonNullable<Paths[Path][Lowercase<M> & Method]>
    : never;

  /** The body of a request or a response, under whichever media type. */
  type Content<Message> = Message extends { content: infer Bodies } ? Bodies[keyof Bodies] : never;

  /** The values for the placeholders in a route's path. */
  type PathParams<R extends Route> = Operation<R> extends { parameters: { path: infer Params } } ? Params : never;

  /** A route's query parameters, as openapi.yaml declares them. */
  type Params<R extends Route> = Operation<R> extends { parameters: { query?: infer Query } } ? Query : never;

  /** The query that a call may have. Any value may be given as text, which is how forms and addresses hold them. */
  type QueryParams<R extends Route> = R extends Route
    ? { [Name in keyof Params<R>]?: Params<R>[Name] | string }
    : never;

  /** The body that a route takes. */
  type Body<R extends Route> = Operation<R> extends { requestBody?: infer Request } ? Content<Request> : never;

  /** The body that a route answers with when it succeeds. */
  type Answer<R extends Route> =
    Operation<R> extends { responses: infer Responses }
      ? Content<Responses[Exclude<keyof Responses, "default">]>
      : never;
}
