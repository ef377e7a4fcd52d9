import { Shared } from "./shared";
import { store, stored } from "./storage";

type Theme = "light" | "dark";

const KEY = "memwell.theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const system = (): Theme => (prefersDark.matches ? "dark" : "light");

export const theme = new Shared(system());

function apply(): void {
  const chosen = stored(KEY);
  const shown = chosen === "light" || chosen === "dark" ? chosen : system();
  document.documentElement.dataset.theme = shown;
  theme.set(shown);
}

/** Switching back to the system's theme follows the system again. */
export function switchTheme(): void {
  const next = theme.value === "dark" ? "light" : "dark";
  store(KEY, next === system() ? null : next);
  apply();
}

export function startTheme(): void {
  prefersDark.addEventListener("change", apply);
  apply();
}
