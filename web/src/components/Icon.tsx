const PATHS = {
  overview: "M2.5 2.5h4.5v4.5h-4.5zM9 2.5h4.5v4.5h-4.5zM2.5 9h4.5v4.5h-4.5zM9 9h4.5v4.5h-4.5z",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM10.3 10.3l3.2 3.2",
  browse: "M2.5 3h11v10h-11zM2.5 6.5h11M2.5 9.75h11M6 6.5v6.5",
  graph:
    "M6 4.5a1.75 1.75 0 1 1-3.5 0 1.75 1.75 0 0 1 3.5 0zM14 6a1.75 1.75 0 1 1-3.5 0 1.75 1.75 0 0 1 3.5 0zM8.5 12a1.75 1.75 0 1 1-3.5 0 1.75 1.75 0 0 1 3.5 0zM6 4.8l4.5.9M4.8 6.2l1.4 4.1",
  review: "M13.5 8a5.5 5.5 0 1 1-11 0 5.5 5.5 0 0 1 11 0zM5.7 8.2l1.6 1.6 3-3.4",
  recalls: "M2.7 6.5a5.5 5.5 0 1 1 .1 3.3M2.5 3v3.5h3.5M8 5.5v2.8l1.8 1.1",
  archive: "M2 3h12v3h-12zM3 6v7h10v-7M6.5 8.75h3",
  tools: "M3 4.5l3.5 3.5-3.5 3.5M8.5 12h4.5",
  theme: "M13.5 8a5.5 5.5 0 1 1-11 0 5.5 5.5 0 0 1 11 0zM8 2.5v11M10 3v10M12 4.5v7",
  keys: "M1.5 4h13v8h-13zM5.5 9.5h5M4.5 6.75h.01M6.8 6.75h.01M9.2 6.75h.01M11.5 6.75h.01",
  leave: "M6.5 2.5h-4v11h4M6.5 8h7M11 5.5l2.5 2.5-2.5 2.5",
  plus: "M8 3v10M3 8h10",
  close: "M4 4l8 8M12 4l-8 8",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
