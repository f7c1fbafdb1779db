import { send } from "./gateway.js";

export function charge(order) {
  return send({ token: order.cardToken, amount: order.total });
}
