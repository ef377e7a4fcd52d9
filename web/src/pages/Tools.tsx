import "./tools/tools.css";
import { useState } from "preact/hooks";
import { Data } from "../components/Data";
import { Empty, Page } from "../components/Page";
import { Select } from "../components/Select";
import { count } from "../lib/format";
import { ROW_KEYS, useShortcuts } from "../lib/keys";
import { href, setParams, useParams } from "../lib/router";
import { useShared } from "../lib/shared";
import { typedInTab } from "../lib/typed";
import { Console } from "./tools/Console";
import { type Tool, useTools } from "./tools/mcp";
import type { Typed } from "./tools/schema";

// By tool and outside the page, so that a look at another tool or page loses nothing.
const forms = typedInTab<Typed>("tools");

export function Tools() {
  const tools = useTools();
  const offered = tools.data ? `The ${count(tools.data.length, "tool")}` : "The tools";
  return (
    <Page title="Tools" lead={`${offered} that agents are offered. Calls are real, and go through /mcp.`}>
      <Data of={tools}>{(data) => <Workbench tools={data} />}</Data>
    </Page>
  );
}

function Workbench({ tools }: { tools: Tool[] }) {
  const { namespace, tool: name = (tools.find((one) => one.name === "memory_search") ?? tools[0])?.name ?? "" } =
    useParams();
  const tool = tools.find((one) => one.name === name);
  const [filter, setFilter] = useState("");
  const typed = useShared(forms);
  const words = filter.toLowerCase().split(/\s+/);
  const shown = tools.filter((one) =>
    words.every((word) => `${one.name} ${one.description}`.toLowerCase().includes(word)),
  );
  useShortcuts(ROW_KEYS.map((key) => ({ ...key, label: key.label.replace("memory", "tool") })));

  return (
    <div class="workbench">
      <nav aria-label="Tools">
        <input
          type="search"
          aria-label="Filter the tools"
          placeholder="Filter"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
        <div>
          {shown.map((one) => (
            <a
              key={one.name}
              class="clip"
              href={href("/tools", { tool: one.name })}
              aria-current={one === tool}
              data-row
            >
              {one.name}
            </a>
          ))}
          {!shown.length && <p class="meta">No tool has these words.</p>}
        </div>
      </nav>
      <Select
        label="Tool"
        value={name}
        options={tools.map((one) => one.name)}
        onChange={(chosen) => setParams({ tool: chosen })}
      />
      {tool ? (
        <Console
          key={name}
          tool={tool}
          typed={{ ...(namespace && tool.inputSchema.properties?.namespace && { namespace }), ...typed[name] }}
          onType={(path, text) => forms.set({ ...forms.value, [name]: { ...forms.value[name], [path]: text } })}
        />
      ) : (
        <Empty title="This server does not offer that tool">
          Choose one from the list, or start the server with <code>--tools full</code>.
        </Empty>
      )}
    </div>
  );
}
