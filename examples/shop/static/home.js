import { shop } from "./backend.js";
import { find, productRow } from "./page.js";

const maxProducts = 60;

const categories = [...new Set(shop.products.flatMap((product) => product.categories[0] ?? []))].sort();
const chosen = new URLSearchParams(location.search).get("category") ?? categories[0];

for (const category of categories) {
  const link = document.createElement("a");
  link.href = `/?category=${encodeURIComponent(category)}`;
  link.textContent = category;
  link.ariaCurrent = category === chosen ? "page" : null;
  find("#categories").append(link);
}

const shelf = shop.products.filter((product) => product.categories[0] === chosen);
for (const product of shelf.slice(0, maxProducts)) {
  const card = productRow("#card", product);
  find("small", card).textContent = product.brand;
  find("#products").append(card);
}
