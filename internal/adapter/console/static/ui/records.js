// Loads a dataset's scenarios and experiments, which the views of both need together.
import { apiCall, isTransient, send } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { poll, RECORD_POLL_MS } from "../lib/poll.js";
import { failure, loading } from "./states.js";

/** @import { SendOptions } from "../lib/api.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Page } from "../lib/route.js" */

/** @typedef {Api.Scenario & { name: string }} SavedScenario */

/** A dataset's scenarios and experiments, as last loaded. It fires `change` when they change. */
export class Records extends EventTarget {
  /** @type {SavedScenario[]} */
  scenarios = [];
  /** @type {Api.Experiment[]} */
  experiments = [];

  /** @param {string} name */
  scenario(name) {
    return this.scenarios.find((scenario) => scenario.name === name);
  }

  /**
   * The running experiment that keeps a scenario from being changed, if there is one.
   * @param {string} name the scenario's
   */
  experimentOn(name) {
    return this.experiments.find(
      ({ stopped_at, scenario, variants }) =>
        !stopped_at && (scenario === name || Object.values(variants).includes(name)),
    );
  }

  /**
   * Calls `draw` now, and after each change.
   * @param {() => void} draw
   */
  follow(draw) {
    this.addEventListener("change", draw);
    draw();
  }

  /**
   * @param {string} dataset
   * @param {SendOptions} [options]
   */
  async load(dataset, options) {
    const path = { dataset };
    const [scenarios, experiments] = await Promise.all([
      send(apiCall("GET /v1/datasets/{dataset}/scenarios", { path }), options),
      send(apiCall("GET /v1/datasets/{dataset}/experiments", { path }), options),
    ]);

    const loaded = {
      scenarios: scenarios.results.map((scenario) => ({ name: "", ...scenario })),
      experiments: experiments.results,
    };
    if (JSON.stringify(loaded) === JSON.stringify({ scenarios: this.scenarios, experiments: this.experiments })) return;

    Object.assign(this, loaded);
    this.dispatchEvent(new Event("change"));
  }
}

/**
 * Renders a view once the records have loaded, and keeps them current.
 * @param {Page} page
 * @param {(records: Records) => Child} render
 */
export function withRecords(page, render) {
  const status = h("div", { class: "stack" }, loading());
  const view = h("div", { class: "stack", hidden: true });
  const records = new Records();

  poll(page.signal, {
    load: (options) => records.load(page.dataset, options),
    onAnswer() {
      if (!view.hasChildNodes()) fill(view, render(records));

      view.hidden = false;
      fill(status);
    },
    onError(error) {
      // The view stays through an outage. For a key that is refused it is hidden, with whatever is typed into it.
      if (isTransient(error) && view.hasChildNodes()) return;

      view.hidden = true;
      fill(status, failure(error));
    },
    interval: () => RECORD_POLL_MS,
    retries: () => true,
  });

  return [status, view];
}

/**
 * Shows a placeholder until the records have what a part of a view needs, and that part from then on.
 * @param {Records} records
 * @param {Child} placeholder
 * @param {() => Child} render returns nothing while it cannot be rendered
 */
export function onceRecorded(records, placeholder, render) {
  const container = h("div", { class: "stack" }, placeholder);
  let isRendered = false;

  records.follow(() => {
    const content = !isRendered && render();
    if (!content) return;

    isRendered = true;
    fill(container, content);
  });

  return container;
}
