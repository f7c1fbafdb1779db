import { charge } from "./payments.js";

export async function checkout(order) {
  return (await charge(order)).ok ? "paid" : "declined";
}
