import type { Card } from "./results";

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const DAY = 86_400;
const LAST_MOMENT = Date.parse("9999-12-31T23:59:59.999Z");

export const number = (value: number): string => value.toLocaleString("en");

export const count = (value: number, one: string, many = `${one}s`): string =>
  `${number(value)} ${value === 1 ? one : many}`;

export const percent = (share: number): string => `${Math.round(share * 100)}%`;

export function bytes(value: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, value)) / 3));
  const scaled = value / 1000 ** power;
  return `${scaled.toFixed(power && scaled < 100 ? 1 : 0)} ${["B", "kB", "MB", "GB"][power]}`;
}

/** A bare date is shown as it is written, whatever the time zone. */
export const day = (iso: string): string =>
  new Date(iso).toLocaleDateString("en", { dateStyle: "medium", timeZone: iso.includes("T") ? undefined : "UTC" });

export function ago(iso: string): string {
  const seconds = (Date.parse(iso) - Date.now()) / 1000;
  const distance = Math.abs(seconds);
  if (distance < 60) return "just now";
  if (distance < 3600) return relative.format(Math.trunc(seconds / 60), "minute");
  if (distance < DAY) return relative.format(Math.trunc(seconds / 3600), "hour");
  // "Yesterday" is a day of the viewer's calendar, not a span of 24 hours.
  const days = (Date.parse(dayOf(iso)) - Date.parse(dayOf(Date.now()))) / 1000 / DAY;
  return distance < 30 * DAY ? relative.format(days, "day") : day(iso);
}

/** The title or, without one, the first line. */
export const label = (card: Pick<Card, "title" | "opening">): string =>
  card.title?.trim() || card.opening.trim().replace(/^#+ /, "").split("\n", 1)[0] || "Untitled";

/** The viewer's day at that moment, as a date field holds it: `2026-11-10`. */
export function dayOf(moment: string | number): string {
  const date = new Date(moment);
  const padded = (value: number, length = 2) => String(value).padStart(length, "0");
  return `${padded(date.getFullYear(), 4)}-${padded(date.getMonth() + 1)}-${padded(date.getDate())}`;
}

/** What is not a day is passed on as it is, so that the server says what is wrong with it. */
function momentOn(date: string, time: string): string {
  const moment = new Date(`${date}T${time}`);
  if (Number.isNaN(moment.getTime()) || dayOf(moment.getTime()) !== date) return date;
  return new Date(Math.min(moment.getTime(), LAST_MOMENT)).toISOString();
}

/** The first moment of the viewer's day. The server would read a bare date in UTC. */
export const startOfDay = (date: string): string => momentOn(date, "00:00:00.000");

/** The last moment of the viewer's day, for "as of" and for an expiry. */
export const endOfDay = (date: string): string => momentOn(date, "23:59:59.999");
