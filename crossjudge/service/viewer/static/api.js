// Talking to the service.

const RETRY_MILLISECONDS = 2000;

export class Refusal extends Error {
  constructor(status, error) {
    super(error ? `${error.message} ${error.cure ?? ""}` : `The service answered ${status}.`);
    this.status = status;
  }
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export const path = (pieces, ...values) => String.raw(pieces, ...values.map(encodeURIComponent));

export const query = (values) =>
  `?${new URLSearchParams(Object.entries(values).filter(([, value]) => (value ?? "") !== ""))}`;

async function send(url, options = {}) {
  const token = sessionStorage.getItem("token");
  const headers = { ...options.headers, ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw new Error("The service cannot be reached, so this page may be out of date.");
  });
  if (response.ok) return response;
  throw new Refusal(response.status, (await response.json().catch(() => ({}))).error);
}

export const get = async (url) => (await send(url)).json();

export async function post(url, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await send(url, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

// A plain link could not carry the token.
export async function download(url, name) {
  const href = URL.createObjectURL(await (await send(url)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Calls `changed` as events come, until `seen()` is null. EventSource cannot carry the token.
export async function follow(run, seen, changed) {
  while (seen() !== null) {
    try {
      const reader = (await send(path`/api/runs/${run}/events?after=${seen()}`)).body.getReader();
      while (!(await reader.read()).done) changed();
    } catch (error) {
      if (error instanceof Refusal && error.status < 500) throw error;
    }
    await changed();
    if (seen() !== null) await pause(RETRY_MILLISECONDS);
  }
}
