// Calls to the shop's own backend.

/**
 * @typedef {{ item: string, title: string, categories: string[], brand: string, price: number, stock: number }} Product
 * @typedef {{ user: string, products: Product[], covisit: { server: string, dataset: string, key: string } }} Shop
 */

/** @returns {Promise<Shop>} */
export const fetchShop = async () => (await fetch("/api/shop")).json();

export const shop = await fetchShop();

/**
 * @param {string} path
 * @param {object} [body]
 */
export async function post(path, body = {}) {
  const response = await fetch(path, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response;
}
