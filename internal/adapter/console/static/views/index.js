// Lists the views by the names that addresses use. To add a view, write its render function and add a line here.
import { cartView } from "./cart.js";
import { datasetsView, overviewView } from "./datasets.js";
import { jobsView } from "./jobs.js";
import { liveView } from "./live.js";
import { recommendationsView, similarView } from "./recommendations.js";
import { restaurantsView } from "./restaurants.js";
import { settingsView } from "./settings.js";
import { tuningView } from "./tuning.js";
import { uploadView } from "./upload.js";
import { wordsView } from "./words.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Page } from "../lib/route.js" */

/**
 * @typedef {object} View
 * @property {string} title
 * @property {(page: Page) => Child} render
 * @property {Api.Kind} [needs] the data without which the view has nothing to show
 * @property {string} [group] the heading of the group that the view starts in the menu
 */

/**
 * The views of one dataset, in the order of the menu.
 * @type {Record<string, View>}
 */
export const datasetViews = {
  "": { title: "Overview", render: overviewView },
  recommendations: { title: "Recommendations", render: recommendationsView, needs: "ratings", group: "Explore" },
  similar: { title: "Similar items", render: similarView, needs: "ratings" },
  basket: { title: "Basket", render: cartView, needs: "ratings" },
  words: { title: "Words", render: wordsView, needs: "texts" },
  restaurants: { title: "Restaurants", render: restaurantsView, needs: "restaurants" },
  live: { title: "Live", render: liveView, needs: "events" },
  tuning: { title: "Tuning", render: tuningView, needs: "ratings", group: "Manage" },
  jobs: { title: "Jobs", render: jobsView },
  settings: { title: "Settings", render: settingsView },
};

/**
 * The views outside any dataset.
 * @type {Record<string, View>}
 */
export const otherViews = {
  "": { title: "Datasets", render: datasetsView },
  upload: { title: "Upload", render: uploadView },
};
