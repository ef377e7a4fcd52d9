import { followHistory } from "./scroll";
import { Shared, useShared } from "./shared";

export type Params = Record<string, string | number | boolean | null | undefined>;

const current = new Shared(new URL(location.href));
const follow = () => current.set(new URL(location.href));

/** The path with its query. Empty parameters are left out. */
export function withQuery(path: string, params: Params = {}): string {
  const given = Object.entries(params).filter(([, value]) => value !== undefined && value !== null && value !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return query ? `${path}?${query}` : path;
}

/** The address of a page, in the namespace that is being looked at. */
export function href(path: string, params: Params = {}): string {
  return withQuery(path, { namespace: current.value.searchParams.get("namespace"), ...params });
}

export function memoryHref(id: string, params: Params = {}): string {
  return href(`/memory/${encodeURIComponent(id)}`, params);
}

export function navigate(to: string, { replace = false } = {}): void {
  const isSame = new URL(to, location.href).href === location.href;
  if (replace || isSame) history.replaceState(history.state, "", to);
  else {
    history.pushState(null, "", to);
    followHistory();
  }
  follow();
}

/** Change some of this page's parameters, and keep the others. */
export function setParams(changes: Params, options?: { replace?: boolean }): void {
  const { pathname, searchParams } = current.value;
  navigate(withQuery(pathname, { ...Object.fromEntries(searchParams), ...changes }), options);
}

export const usePath = (): string => useShared(current).pathname;

export const useParams = (): Partial<Record<string, string>> => Object.fromEntries(useShared(current).searchParams);

export const useNamespace = (): string | undefined => useParams().namespace;

/** From now on, a plain link to one of these pages loads no new document. */
export function startRouter(isPage: (path: string) => boolean): void {
  followHistory();
  addEventListener("popstate", () => {
    followHistory();
    follow();
  });
  addEventListener("click", (event) => {
    const link = event.target instanceof Element ? event.target.closest("a[href]") : null;
    const isPlain = !(event.button || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
    if (!(link instanceof HTMLAnchorElement) || !isPlain || event.defaultPrevented || link.target || link.hash) return;
    if (link.origin === location.origin && isPage(link.pathname)) {
      event.preventDefault();
      navigate(link.href);
    }
  });
}
