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

/** Loads the page afresh, so that nothing the token could see stays in it. */
export function signOut(): void {
  store(KEY, null);
  location.assign("/");
}
