// The arena's operations, by the names and with the arguments of its MCP tools.

const TOKEN = "arena.access_token";

/** `retryable` says that nothing is wrong with the call itself. `status` is 0 with no answer. */
export class Refusal extends Error {
  constructor(message, status, retryable) {
    super(message);
    this.status = status;
    this.retryable = retryable;
  }
}

/** An account's token, for an arena that needs one. It is forgotten when the tab closes. */
export const accessToken = {
  get: () => sessionStorage.getItem(TOKEN) ?? "",
  set: (token) => sessionStorage.setItem(TOKEN, token.trim()),
};

/**
 * Resolves to the operation's answer, or rejects with a Refusal that can be shown as it is.
 * `asGuest` leaves the sign-in cookie out, so that a seat is not tied to an account. Any other call
 * that needs an account leads to the sign-in page, and from there back to this one.
 */
export async function call(operation, args = {}, { signal, asGuest = false } = {}) {
  const headers = { "Content-Type": "application/json" };
  const token = asGuest ? "" : accessToken.get();
  if (token) headers.Authorization = `Bearer ${encodeURIComponent(token)}`;
  let response;
  try {
    const request = { method: "POST", headers, body: JSON.stringify(args), signal, credentials: asGuest ? "omit" : "same-origin" };
    response = await fetch(`/api/${operation}`, request);
  } catch (error) {
    if (signal?.aborted) throw error;
    throw new Refusal("the arena cannot be reached", 0, true);
  }
  if (response.status === 401 && !asGuest) {
    location.assign(`/sign-in?${new URLSearchParams({ next: location.pathname + location.search + location.hash })}`);
  }
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  const cause = answer?.error?.message ?? answer?.error ?? `the arena answered ${response.status}`;
  throw new Refusal(cause, response.status, answer?.retryable ?? (response.ok || response.status >= 500));
}
