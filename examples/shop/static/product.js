import { shop } from "./backend.js";
import { cart, find, money, pictureOf, setCart } from "./page.js";
import { track } from "./recommendations.js";

const query = new URLSearchParams(location.search);

/** @param {import("./backend.js").Product} product */
function show(product) {
  document.title = product.title;
  find("#product").hidden = false;
  find("#product img").setAttribute("src", pictureOf(product));
  find("#product small").textContent = [product.brand, ...product.categories].filter(Boolean).join(" · ");
  find("#product h1").textContent = product.title;
  find("#product .price").textContent = money(product.price);

  if (product.stock <= 0) {
    find("#add").hidden = true;
    find("#status").textContent = "Sold out.";
  }

  find("#add").addEventListener("click", () => {
    setCart([...cart(), product]);
    find("#status").textContent = "It is in your cart.";
    track("cart", product.item);
  });

  find("#related").setAttribute("item", product.item);
  find("#related").setAttribute("scenario", "product");

  // A link in an e-mail says which list it is from.
  const listId = query.get("list_id");
  if (listId) track("click", product.item, listId);
  track("view", product.item);
}

const product = shop.products.find((product) => product.item === query.get("item"));
if (product) {
  show(product);
} else {
  find("#unknown").hidden = false;
}
