// Lists the views by the names that addresses use. To add a view, write its render function and add a line here.
import { itemKinds } from "../lib/kinds.js";
import { basketView } from "./basket.js";
import { catalogView } from "./catalog/list.js";
import { datasetsView, overviewView } from "./datasets.js";
import { experimentsView } from "./experiments/list.js";
import { forYouView } from "./for-you.js";
import { jobsView } from "./jobs.js";
import { keysView } from "./keys.js";
import { liveView } from "./live.js";
import { recommendationsView, similarView } from "./recommendations.js";
import { restaurantsView } from "./restaurants.js";
import { scenariosView } from "./scenarios/list.js";
import { settingsView } from "./settings/view.js";
import { concordanceView } from "./texts/concordance.js";
import { keywordsView } from "./texts/keywords.js";
import { ngramsView } from "./texts/ngrams.js";
import { wordsView } from "./texts/words.js";
import { trainingView } from "./training.js";
import { tuningView } from "./tuning.js";
import { uploadView } from "./upload.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Page } from "../lib/route.js" */

/**
 * @typedef {object} View
 * @property {string} title
 * @property {(page: Page) => Child} render
 * @property {Api.Kind[]} [needs] the view has nothing to show without data of one of these kinds
 * @property {string} [group] its heading in the menu
 * @property {boolean} [followsOutline] whether to render it afresh when the dataset gains a kind of data or a property
 * @property {string[]} [keeps] the parameters of the address that it still has when the menu leads back to it
 */

/**
 * The views of one dataset, in the order of the menu.
 * @type {Record<string, View>}
 */
export const datasetViews = {
  "": { title: "Overview", render: overviewView },

  catalog: {
    title: "Catalog",
    render: catalogView,
    followsOutline: true,
    group: "Shop",
    needs: ["items"],
    keeps: ["q", "filter", "sort", "hidden"],
  },
  scenarios: { title: "Scenarios", render: scenariosView, followsOutline: true, group: "Shop", needs: itemKinds },
  experiments: { title: "Experiments", render: experimentsView, group: "Shop", needs: itemKinds },

  "for-you": {
    title: "For you",
    render: forYouView,
    followsOutline: true,
    group: "Lists",
    needs: ["events", "ratings"],
    keeps: ["user"],
  },
  recommendations: {
    title: "Recommendations",
    render: recommendationsView,
    group: "Lists",
    needs: ["ratings"],
    keeps: ["user"],
  },
  similar: { title: "Similar items", render: similarView, group: "Lists", needs: ["ratings"], keeps: ["item"] },
  basket: { title: "Basket", render: basketView, group: "Lists", needs: ["ratings"], keeps: ["item"] },
  live: { title: "Live", render: liveView, group: "Lists", needs: ["events"], keeps: ["sort"] },
  restaurants: {
    title: "Restaurants",
    render: restaurantsView,
    followsOutline: true,
    group: "Lists",
    needs: ["restaurants"],
    keeps: ["rank_by", "min_dishes", "group_by", "filter"],
  },

  words: {
    title: "Words",
    render: wordsView,
    group: "Texts",
    needs: ["texts"],
    keeps: ["word", "sort", "pairs", "min_count"],
  },
  concordance: {
    title: "Concordance",
    render: concordanceView,
    followsOutline: true,
    group: "Texts",
    needs: ["texts"],
    keeps: ["q", "near", "sort", "width", "filter"],
  },
  ngrams: {
    title: "N-grams",
    render: ngramsView,
    followsOutline: true,
    group: "Texts",
    needs: ["texts"],
    keeps: ["n", "q", "filter"],
  },
  keywords: {
    title: "Keywords",
    render: keywordsView,
    followsOutline: true,
    group: "Texts",
    needs: ["texts"],
    keeps: ["reference", "sort", "filter"],
  },

  training: { title: "Training", render: trainingView, group: "Manage", needs: ["events", "ratings"] },
  tuning: { title: "Tuning", render: tuningView, group: "Manage", needs: ["ratings"] },
  jobs: { title: "Jobs", render: jobsView, group: "Manage" },
  settings: { title: "Settings", render: settingsView, group: "Manage" },
};

/**
 * The views outside any dataset.
 * @type {Record<string, View>}
 */
export const otherViews = {
  "": { title: "Datasets", render: datasetsView },
  upload: { title: "Upload", render: uploadView },
  keys: { title: "Keys", render: keysView },
};

/**
 * Whether a dataset has none of the data that a view needs.
 * @param {View} view
 * @param {Api.Dataset | undefined} holdings
 */
export function lacksData(view, holdings) {
  return view.needs !== undefined && !view.needs.some((kind) => holdings?.[kind]);
}
