// Memwell's plugin for OpenCode. `memwell init` writes this file, and `memwell uninstall` removes it.
// It passes events on to Memwell. If that is missing, slow or broken, OpenCode carries on without it.
import { execFile } from "node:child_process"

const settings = SETTINGS
const watchedTools = /^(bash|read|edit|multiedit|write|patch|apply_patch)$|memory_search$/

function run(payload) {
  return new Promise((resolve) => {
    const [program, ...words] = settings.hooks
    const options = { timeout: settings.seconds * 1000, killSignal: "SIGKILL", windowsHide: true }
    const input = JSON.stringify(payload)
    const child = execFile(program, words, options, (error, output) => resolve(error ? "" : output))
    child.stdin.on("error", () => {})
    child.stdin.end(input)
  })
}

const quietly = (handler) => (input, output) => handler(input, output).catch(() => {})

export const Memwell = async ({ client, directory }) => {
  const sessions = new Map()
  const stops = new Set()

  function session(id) {
    if (!sessions.has(id)) {
      const parent = (async () => (await client.session.get({ path: { id } })).data.parentID)().catch(() => {})
      sessions.set(id, { parent })
    }
    return sessions.get(id)
  }

  async function send(name, id, fields) {
    try {
      const parent = await session(id).parent
      const sender = parent ? { session_id: parent, agent_id: id } : { session_id: id }
      return JSON.parse(await run({ hook_event_name: name, cwd: directory, ...sender, ...fields })) ?? {}
    } catch {
      return {}
    }
  }

  return {
    // The briefing is stored with the first message, so that a resumed session still has it.
    "chat.message": quietly(async ({ sessionID }, { message, parts }) => {
      const state = session(sessionID)
      const isFirst = !state.hasStarted
      state.hasStarted = true
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic)
      const replies = [
        isFirst ? await send("session.start", sessionID) : {},
        await send("chat.message", sessionID, { prompt: typed.map((part) => part.text).join("\n") }),
      ]
      const text = replies.flatMap((reply) => reply.context ?? []).join("\n")
      // Parts are sorted by id, and this one is to come last.
      const id = `${parts.map((part) => part.id).sort().at(-1) ?? `prt_${message.id}`}m`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true })
    }),

    // After a compaction the agent goes on without a message, so the new briefing is added to every request.
    "experimental.chat.system.transform": quietly(async ({ sessionID }, { system }) => {
      const reply = await sessions.get(sessionID)?.briefing
      if (reply?.context) system.push(reply.context)
    }),

    "experimental.session.compacting": quietly(async ({ sessionID }) => {
      await send("experimental.session.compacting", sessionID)
    }),

    "tool.execute.before": async (input, output) => {
      if (!watchedTools.test(input?.tool)) return
      const fields = { tool_name: input.tool, tool_input: output?.args }
      const { hold } = await send("tool.execute.before", input.sessionID, fields)
      if (hold) throw new Error(hold)
    },

    "tool.execute.after": quietly(async ({ tool, sessionID, args }, output) => {
      if (!watchedTools.test(tool)) return
      const isNeeded = tool === "bash" || tool.endsWith("memory_search")
      const { context } = await send("tool.execute.after", sessionID, {
        tool_name: tool,
        tool_input: args,
        tool_response: isNeeded ? (output.content ?? output.output) : undefined,
        exit_code: output.metadata?.exit,
      })
      if (!context) return
      if (Array.isArray(output.content)) output.content.push({ type: "text", text: context })
      else output.output += `\n\n${context}`
    }),

    event: quietly(async ({ event: { type, properties } }) => {
      if (type === "session.compacted") {
        session(properties.sessionID).briefing = send("session.start", properties.sessionID, { source: "compact" })
      } else if (type === "session.idle") {
        const stop = send(type, properties.sessionID)
        stops.add(stop)
        await stop
        stops.delete(stop)
      }
    }),

    // OpenCode does not wait for `event`, but it does wait for this before it exits.
    dispose: quietly(async () => {
      await Promise.all(stops)
      const started = [...sessions].filter(([, state]) => state.hasStarted)
      await Promise.all(started.map(([id]) => send("dispose", id)))
    }),
  }
}
