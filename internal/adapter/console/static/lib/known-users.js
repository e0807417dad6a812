// The API has no list of users, so the console remembers a few from each file that it uploads.

/** The datasets that `serve --demo` loads. */
export const DEMOS = ["made-up-demo", "made-up-shop"];

/**
 * @param {string} dataset
 * @param {Api.Kind} kind
 */
function storageName(dataset, kind) {
  return `covisit.users.${dataset}.${kind}`;
}

/**
 * @param {string} dataset
 * @param {Api.Kind} kind
 * @param {string[]} users
 */
export function rememberUsers(dataset, kind, users) {
  sessionStorage.setItem(storageName(dataset, kind), JSON.stringify(users));
}

/**
 * Some users to offer as examples.
 * @param {string} dataset
 * @param {Api.Kind} kind
 * @returns {string[]}
 */
export function knownUsers(dataset, kind) {
  const stored = sessionStorage.getItem(storageName(dataset, kind));
  if (stored) return JSON.parse(stored);

  return DEMOS.includes(dataset) ? ["u1", "u2", "u3", "u4", "u5", "u6"] : [];
}
