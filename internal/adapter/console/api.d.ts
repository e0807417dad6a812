// The parts of openapi.yaml's schemas that the console reads.
declare namespace Api {
  type Kind = "ratings" | "items" | "texts" | "restaurants" | "events";
  type List<Row> = { results: Row[] };
  type RowError = { line: number; column: string; message: string };
  type Problem = { code: string; detail: string; request_id?: string; errors?: RowError[] };

  type Holding = {
    rows: number;
    counts: Record<string, number>;
    version: number;
    built_at: string | null;
    fresh: boolean;
    job_id?: string;
  };
  type Dataset = { name: string; created_at: string } & Record<Kind, Holding | null>;
  type Setting = string | number | boolean | string[] | null;
  type Section = Record<string, Setting | Record<string, number>>;
  type Settings = Record<Exclude<Kind, "items">, Section> & { engine: string };

  type Report = {
    rows: number;
    stored: number;
    duplicates: number;
    skipped: number;
    ignored: number;
    errors: RowError[];
    notes?: string[];
    job: Job | null;
    format: string;
    sheet?: string;
    separator?: string;
    header: boolean;
    encoding?: string;
    columns: Record<string, string>;
  };

  type JobOf<Type, Result> = {
    id: string;
    dataset: string;
    type: Type;
    kind: string;
    state: "queued" | "running" | "done" | "failed" | "cancelled";
    progress: number;
    result: Result | null;
    error: string | null;
    created_at: string;
    finished_at: string | null;
    retry_at: string | null;
  };
  type Job =
    | JobOf<"build", Record<string, number>>
    | JobOf<"erase", { removed: Record<string, number> }>
    | JobOf<"tune", Tuning>
    | JobOf<"evaluate", Evaluation>;
  type Accuracy = { recall: number; ndcg: number; hit_rate: number; coverage: number };
  type Candidate = { settings: Section & { measure: string }; accuracy: Accuracy };
  type Evaluation = Candidate & { k: number; users: number; baseline: Accuracy };
  type Tuning = {
    candidates: Candidate[] | null;
    applied: boolean;
    k?: number;
    users?: number;
    best?: Candidate;
    baseline?: Accuracy;
    notes?: string[];
  };

  type Item = { item: string; title?: string };
  type CatalogItem = Item & { categories: string[]; hidden: boolean };
  type Scored = Item & {
    score: number;
    source?: "model" | "category" | "popular" | "trending";
    because?: (Item & { contribution: number })[];
  };
  type Rating = Item & { rating: number; time: string | null };
  type Trending = Item & { plays: number };
  type Related = Item & { together: number; relatedness: number; confidence: number; lift: number };

  type Word = { word: string; count: number };
  type Collocation = Word & { neighbor?: string } & Record<"relative_frequency" | "pmi" | "log_dice" | "t_score" | "llr", number | null>;

  type Reason = "excluded" | "zero_rating" | "low_sales";
  type RankedRestaurant = { rank: number; restaurant_id: string; name: string; rating: number; dishes: number; sales: number };
  type TopRestaurants = List<RankedRestaurant> & { filtered: Record<Reason, number> };
  type Dish = { dish_id: string; dish_name: string; price: number | null; rating: number; sales: number; reason: Reason | null };
  type Restaurant = { restaurant_id: string; name: string; rating: number | null; sales: number; dishes: Dish[] };
}
