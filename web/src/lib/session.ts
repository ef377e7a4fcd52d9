import { Shared } from "./shared";
import { store, stored } from "./storage";

const KEY = "mcp.token";

export const token = new Shared(stored(KEY));
export const isAskingForToken = new Shared(false);

export function signIn(value: string): void {
  store(KEY, value);
  token.set(value);
  isAskingForToken.set(false);
}

/** `memwell ui` puts its token after the `#`, which no request carries. It is taken out of the address at once. */
export function takeTokenFromAddress(): void {
  const given = /^#token=([\w-]+)$/.exec(location.hash)?.[1];
  if (!given) return;
  signIn(given);
  history.replaceState(null, "", location.pathname + location.search);
}

/** Loads the page afresh, so that nothing the token could see stays in it. */
export function signOut(): void {
  store(KEY, null);
  location.assign("/");
}
