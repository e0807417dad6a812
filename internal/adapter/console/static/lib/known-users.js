// The API has no list of users, so the console remembers a few from each file that it uploads.

/** The dataset that `serve --demo` loads. */
export const DEMO = "made-up-demo";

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

  return dataset === DEMO ? ["u1", "u2", "u3", "u4", "u5", "u6"] : [];
}
