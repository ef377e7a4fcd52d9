// A browser restores the scroll position at once, when the page is still waiting for its data and is too short.

const positions = new Map<number, number>();
let shownEntry = 0;
let waiting = 0;

/** A number for the present entry of the history, which is kept in the entry. */
function presentEntry(): number {
  if (!history.state?.entry) history.replaceState({ ...history.state, entry: Math.random() }, "");
  return history.state.entry;
}

/** Call this when another entry of the history has become the present one, before its page is drawn. */
export function followHistory(): void {
  history.scrollRestoration = "manual";
  cancelAnimationFrame(waiting);
  if (!waiting) positions.set(shownEntry, scrollY);
  waiting = 0;
  shownEntry = presentEntry();
  const position = positions.get(shownEntry);
  if (position !== undefined) scrollWhenLoaded(position);
}

function scrollWhenLoaded(position: number): void {
  waiting = requestAnimationFrame(() => {
    if (document.querySelector("main [aria-busy=true]")) return scrollWhenLoaded(position);
    waiting = 0;
    scrollTo(0, position);
  });
}
