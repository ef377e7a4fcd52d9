import type { ComponentType } from "preact";
import type { IconName } from "../components/Icon";
import { Archive } from "../pages/Archive";
import { Browse } from "../pages/Browse";
import { Graph } from "../pages/Graph";
import { Overview } from "../pages/Overview";
import { Recalls } from "../pages/Recalls";
import { Review } from "../pages/Review";
import { Search } from "../pages/Search";
import { Tools } from "../pages/Tools";

interface Route {
  path: string;
  name: string;
  icon: IconName;
  /** Opens the page when it is pressed after `g`. */
  key: string;
  page: ComponentType;
}

export const ROUTES: Route[] = [
  { path: "/", name: "Overview", icon: "overview", key: "o", page: Overview },
  { path: "/search", name: "Search", icon: "search", key: "s", page: Search },
  { path: "/browse", name: "Browse", icon: "browse", key: "b", page: Browse },
  { path: "/graph", name: "Graph", icon: "graph", key: "g", page: Graph },
  { path: "/review", name: "Review", icon: "review", key: "r", page: Review },
  { path: "/recalls", name: "Recalls", icon: "recalls", key: "c", page: Recalls },
  { path: "/archive", name: "Archive", icon: "archive", key: "a", page: Archive },
  { path: "/tools", name: "Tools", icon: "tools", key: "t", page: Tools },
];

export function memoryIdIn(path: string): string | undefined {
  const encoded = /^\/memory\/([^/]+)$/.exec(path)?.[1];
  try {
    return encoded && decodeURIComponent(encoded);
  } catch {
    return encoded;
  }
}

export const isPage = (path: string): boolean =>
  path === "/new" || ROUTES.some((route) => route.path === path) || !!memoryIdIn(path);
