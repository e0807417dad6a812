// Finds an item's image among its properties. Images are on other hosts, so only those that the server allows are loaded.

/** The origins that `serve --console-images` names. The server writes them into the page. */
const allowedOrigins = document.querySelector('meta[name="image-origins"]')?.getAttribute("content")?.split(" ") ?? [];

const IMAGE_PROPERTY = /image|img|photo|picture|thumb/i;

/**
 * Whether a property is likely to hold images, to judge by its name.
 * @param {string} name
 */
export function isImageProperty(name) {
  return IMAGE_PROPERTY.test(name);
}

/**
 * The address of an item's first image, if it has one.
 * @param {Api.Properties | undefined} properties
 */
export function imageOf(properties = {}) {
  const values = Object.entries(properties).flatMap(([name, value]) => (isImageProperty(name) ? [value].flat() : []));

  // A shop's export may have several addresses in one cell.
  const urls = values.map((value) => URL.parse(String(value).split(/,\s+|\|/)[0] ?? ""));
  return urls.find((url) => url?.protocol === "https:" || url?.protocol === "http:") ?? undefined;
}

/** @param {URL} url */
export function mayLoad(url) {
  return allowedOrigins.includes("*") || allowedOrigins.includes(url.origin);
}
