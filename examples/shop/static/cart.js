import { post } from "./backend.js";
import { cart, find, money, productRow, setCart } from "./page.js";
import { visitorToken } from "./recommendations.js";

function show() {
  const products = cart();
  const lines = products.map((product, index) => {
    const line = productRow("#line", product);
    find("button", line).addEventListener("click", () => {
      setCart(products.toSpliced(index, 1));
      show();
    });
    return line;
  });
  find("#lines").replaceChildren(...lines);

  const isEmpty = products.length === 0;
  const total = products.reduce((sum, product) => sum + product.price, 0);
  find("#status").textContent = isEmpty ? "Your cart is empty." : `Total: ${money(total)}`;
  find("#checkout").hidden = isEmpty;

  find("#extras").setAttribute("item", JSON.stringify(products.map((product) => product.item)));
  find("#extras").setAttribute("scenario", isEmpty ? "" : "cart");
}

async function checkOut() {
  const items = cart().map((product) => product.item);
  const response = await post("/api/checkout", { items, visitorToken: await visitorToken() });

  /** @type {{ id: string }} */
  const order = await response.json();
  setCart([]);
  show();
  find("#status").textContent = `Thank you. Your order is ${order.id}.`;
}

find("#checkout").addEventListener("click", async () => {
  find("#checkout").toggleAttribute("disabled", true);
  await checkOut().catch((error) => {
    find("#status").textContent = error.message;
  });
  find("#checkout").toggleAttribute("disabled", false);
});

addEventListener("pageshow", show);
show();
