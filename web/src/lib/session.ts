import { Shared } from "./shared";
import { store, stored } from "./storage";
import { forgetTyped } from "./typed";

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

export function signOut(): void {
  store(KEY, null);
  leave();
}

/** Loads the page afresh, so that nothing the token could see stays in it. */
function leave(): void {
  forgetTyped();
  token.set(null);
  location.replace("/");
}

/** Signing in or out in one tab does so in all, and in a page that Back brings out of the browser's cache. */
export function followOtherTabs(): void {
  const follow = () => {
    const kept = stored(KEY);
    if (kept === token.value) return;
    if (kept === null) leave();
    else signIn(kept);
  };
  addEventListener("storage", follow);
  addEventListener("pageshow", (event) => event.persisted && token.value !== stored(KEY) && location.reload());
}
