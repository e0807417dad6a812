// Follows the browser's history. It remembers how each entry was left, and can undo a navigation that the user regrets.

/**
 * How a view was left, for when the user comes back to it.
 * @typedef {object} Visit
 * @property {number} scroll how far down the page was
 * @property {number} height how tall the view was
 * @property {Map<string, number>} rows how many rows each list had been lengthened to, by its route
 */

/**
 * By the position of their entries, which each entry holds as its state.
 * @type {Map<number, Visit>}
 */
const visits = new Map();

/** The position and the address of the entry whose view is on the screen. */
let shown = { position: positionOfEntry() ?? 0, address: location.hash };

/**
 * The position of the browser's current entry, or undefined if that is new.
 * @returns {number | undefined}
 */
function positionOfEntry() {
  return history.state?.position;
}

/**
 * Changes the address of the view that is on the screen, without navigating.
 * @param {string} address
 */
export function replaceAddress(address) {
  shown.address = address;
  history.replaceState({ position: shown.position }, "", address || undefined);
}

/**
 * Calls `open` now and after each navigation, with how the entry was last left, if the user has been there.
 * @param {object} handlers
 * @param {() => true | Promise<boolean>} handlers.mayLeave the navigation is undone if it resolves to false
 * @param {() => Visit} handlers.leave describes the view that is about to be closed
 * @param {(visit: Visit | undefined) => void} handlers.open
 */
export function followHistory({ mayLeave, leave, open }) {
  history.scrollRestoration = "manual";

  let isAsking = false;

  async function onNavigation() {
    if (positionOfEntry() === undefined) {
      const position = shown.position + 1;
      history.replaceState({ position }, "");
      visits.delete(position);
    }

    // The browser has come back from a navigation that was undone, or has moved on while the user is being asked.
    if (positionOfEntry() === shown.position || isAsking) return;

    const isAllowed = mayLeave();
    if (isAllowed !== true) {
      isAsking = true;
      const answer = await isAllowed;
      isAsking = false;

      const distance = shown.position - (positionOfEntry() ?? shown.position);
      if (distance === 0) return;

      if (!answer) {
        history.go(distance);
        return;
      }
    }

    visits.set(shown.position, leave());
    shown = { position: positionOfEntry() ?? 0, address: location.hash };
    open(visits.get(shown.position));
  }

  // A link to the present address replaces its entry with one that has no state.
  addEventListener("popstate", () => {
    if (positionOfEntry() === undefined && location.hash === shown.address) replaceAddress(shown.address);
  });
  addEventListener("hashchange", onNavigation);

  replaceAddress(location.hash);
  open(undefined);
}
