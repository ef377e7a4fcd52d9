// A browser may be set to refuse storage. What is kept then lasts as long as the page.
const fallback = new Map<string, string | null>();

export function stored(key: string): string | null {
  try {
    return fallback.has(key) ? (fallback.get(key) ?? null) : localStorage.getItem(key);
  } catch {
    return null;
  }
}

export function store(key: string, value: string | null): void {
  try {
    if (value === null) localStorage.removeItem(key);
    else localStorage.setItem(key, value);
  } catch {
    fallback.set(key, value);
  }
}
