// Starts the server that the arguments name, uses it through the TypeScript SDK, and prints what came back.
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, ...args] = process.argv.slice(2);
const client = new Client({ name: "tests", version: "1" });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));

const call = (name, values) => client.callTool({ name, arguments: values });
const report = {
  server: client.getServerVersion(),
  instructions: client.getInstructions(),
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  stored: await call("memory_store", { content: "We chose PostgreSQL over MongoDB for its joins" }),
  found: await call("memory_search", { query: "which database do we use?" }),
  refused: await call("memory_store", {}),
};
await client.close();
console.log(JSON.stringify(report));
