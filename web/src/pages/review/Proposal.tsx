import { Time } from "../../components/Badges";
import type { ProposedCorrection } from "../../lib/results";

/** A correction that would become a note, and the messages in which it was typed. */
export function Proposal({ of: { text, project, latest } }: { of: ProposedCorrection }) {
  return (
    <div class="side">
      <p dir="auto">{text}</p>
      <details class="meta">
        <summary>What you typed in {project ? <bdi>{project}</bdi> : "your projects"}</summary>
        <ul>
          {latest.map((typed) => (
            <li key={typed.id}>
              <bdi>{typed.text}</bdi> ({typed.agent}, <Time at={typed.date} />)
            </li>
          ))}
        </ul>
      </details>
    </div>
  );
}
