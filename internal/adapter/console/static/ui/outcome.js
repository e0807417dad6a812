// Runs the actions that change something.
import { isBadInput, isOutage, send } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { reloadAll } from "../lib/poll.js";
import { clearFieldErrors, markField, revealMark } from "./field-errors.js";
import { failure, notice } from "./states.js";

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
    const unlock = this.#lock(form);

    try {
      const content = await steps().finally(unlock);
      fill(this.element, content ?? null);
      reloadAll();
    } catch (error) {
      this.#showFailure(form, error, action);
    }

    if (this.element.hasChildNodes()) this.element.scrollIntoView({ block: "nearest" });
    form?.addEventListener("input", () => this.element.replaceChildren(), { once: true });
  }

  /**
   * Keeps the user from editing the form, since an edit that the action has not read would pass for saved.
   * @param {HTMLFormElement | null} form
   * @returns {() => void} ends that, and gives the focus back
   */
  #lock(form) {
    const focused = document.activeElement;

    this.#isRunning = true;
    this.element.ariaBusy = "true";
    this.element.replaceChildren();

    if (form) {
      clearFieldErrors(form);
      form.inert = true;
    }

    return () => {
      this.#isRunning = false;
      this.element.ariaBusy = null;
      if (!form) return;

      form.inert = false;
      if (document.activeElement !== document.body) return;

      // The action may have replaced the controls.
      const successor = focused?.isConnected ? focused : form.elements.namedItem(focused?.getAttribute("name") ?? "");
      if (successor instanceof HTMLElement) successor.focus({ preventScroll: true });
    };
  }

  /**
   * @param {HTMLFormElement | null} form
   * @param {unknown} error
   * @param {string} action
   */
  #showFailure(form, error, action) {
    // This stays on the screen after the server is back, so it must still be true then.
    if (isOutage(error)) {
      const advice = `The server did not answer at ${new Date().toLocaleTimeString()}. Try again.`;
      fill(this.element, notice("bad", h("strong", {}, `Could not ${action}`), h("p", {}, advice)));
      return;
    }

    const control = form && isBadInput(error) && markField(form, error.message);

    if (control) revealMark(control);
    else fill(this.element, failure(error, action));
  }
}
