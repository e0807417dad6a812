import { basket } from "./basket.js";
import { datasets, overview } from "./datasets.js";
import { jobs } from "./jobs.js";
import { live } from "./live.js";
import { recommendations, similar } from "./recommendations.js";
import { restaurants } from "./restaurants.js";
import { settings } from "./settings.js";
import { tuning } from "./tuning.js";
import { upload } from "./upload.js";
import { words } from "./words.js";

/**
 * @typedef {object} View
 * @property {string} title
 * @property {(page: import("../lib/route.js").Page) => import("../lib/dom.js").Child} render
 * @property {Api.Kind} [needs] the data without which it has nothing to show
 * @property {string} [group] starts a group in the menu
 */

/** In the order of the menu. @type {Record<string, View>} */
export const datasetViews = {
  "": { title: "Overview", render: overview },
  recommendations: { title: "Recommendations", render: recommendations, needs: "ratings", group: "Explore" },
  similar: { title: "Similar items", render: similar, needs: "ratings" },
  basket: { title: "Basket", render: basket, needs: "ratings" },
  words: { title: "Words", render: words, needs: "texts" },
  restaurants: { title: "Restaurants", render: restaurants, needs: "restaurants" },
  live: { title: "Live", render: live, needs: "events" },
  tuning: { title: "Tuning", render: tuning, needs: "ratings", group: "Manage" },
  jobs: { title: "Jobs", render: jobs },
  settings: { title: "Settings", render: settings },
};

/** @type {Record<string, View>} */
export const otherViews = {
  "": { title: "Datasets", render: datasets },
  upload: { title: "Upload", render: upload },
};
