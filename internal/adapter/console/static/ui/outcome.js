// Runs the actions that change something.
import { Problem, send } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { reloadAll } from "../lib/poll.js";
import { clearFieldErrors, markField } from "./field-errors.js";
import { failure } from "./states.js";

/** @import { Call } from "../lib/api.js" */
/** @import { Child } from "../lib/dom.js" */

/** Runs actions one at a time, and shows in its element how each ended. Inside a form, that goes with the next edit. */
export class Outcome {
  element = h("div", { class: "outcome" });

  #isRunning = false;

  /**
   * Sends one call, unless an action is under way.
   * @template {Api.Route} Route
   * @param {string} action what is tried, as in "This key may not …"
   * @param {Call<Route>} call
   * @param {(answer: Api.Answer<Route>) => Child | void} [onSuccess] returns what to show
   */
  send(action, call, onSuccess = () => {}) {
    return this.run(action, async () => onSuccess(await send(call)));
  }

  /**
   * Runs an action of several steps, unless one is under way. Afterwards everything on the screen loads again.
   * @param {string} action what is tried, as in "This key may not …"
   * @param {() => Promise<Child | void>} steps returns what to show
   */
  async run(action, steps) {
    if (this.#isRunning) return;

    const form = this.element.closest("form");
    if (form) clearFieldErrors(form);

    this.#isRunning = true;
    this.element.ariaBusy = "true";
    this.element.replaceChildren();

    try {
      const content = await steps();
      fill(this.element, content ?? null);
      reloadAll();
    } catch (error) {
      this.#showFailure(form, error, action);
    }

    this.#isRunning = false;
    this.element.ariaBusy = null;

    if (this.element.hasChildNodes()) this.element.scrollIntoView({ block: "nearest" });
    form?.addEventListener("input", () => this.element.replaceChildren(), { once: true });
  }

  /**
   * @param {HTMLFormElement | null} form
   * @param {unknown} error
   * @param {string} action
   */
  #showFailure(form, error, action) {
    const isAboutInput = error instanceof Problem && (error.status === 400 || error.status === 422);
    const control = form && isAboutInput && markField(form, error.message);
    if (!control) {
      fill(this.element, failure(error, action));
      return;
    }

    control.focus({ preventScroll: true });
    control.closest(".field")?.scrollIntoView({ block: "nearest" });
  }
}
