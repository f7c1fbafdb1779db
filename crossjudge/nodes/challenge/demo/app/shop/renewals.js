import { charge } from "./payments.js";

export async function renewAll(orders) {
  for (const order of orders) await charge(order);
}
