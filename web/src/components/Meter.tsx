import { percent } from "../lib/format";

/** A share from 0 to 1, as a small bar and in figures. */
export function Meter({ share }: { share: number }) {
  return (
    <span class="meter numeric">
      <span class="bar">
        <i style={{ width: percent(share) }} />
      </span>
      {share.toFixed(2)}
    </span>
  );
}
