// The gateway ignores a repeated request only if it has the same key.
export function send(body, key = crypto.randomUUID()) {
  const headers = { "Idempotency-Key": key };
  return fetch("/gateway/charges", { method: "POST", headers, body: JSON.stringify(body) });
}
