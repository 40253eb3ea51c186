// Opens an auction and bids its value, on either JavaScript MCP SDK: URL sdk|client [auto].
const [url, library, mode] = process.argv.slice(2);
const { Client, StreamableHTTPClientTransport } =
  library === "client"
    ? await import("@modelcontextprotocol/client")
    : {
        ...(await import("@modelcontextprotocol/sdk/client/index.js")),
        ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
      };

let protocol;
function notingProtocol(address, request) {
  protocol = new Headers(request.headers).get("mcp-protocol-version");
  return fetch(address, request);
}

const client = new Client({ name: "peer", version: "1" }, mode && { versionNegotiation: { mode } });
const endpoint = new URL("/mcp", url);
await client.connect(new StreamableHTTPClientTransport(endpoint, { fetch: notingProtocol }));
await client.listTools();

async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  if (result.isError) throw new Error(result.content[0].text);
  return result.structuredContent;
}

const { match_id } = await call("open_second_price", { seats: ["open", "truthful"] });
const { seat_token } = await call("join_match", { match_id });
const refusals = [];
for (;;) {
  const { status, turn, view } = await call("wait_for_turn", { seat_token });
  if (status === "finished") break;
  if (status === "waiting") continue;
  const bid = (amount) => call("submit_move", { seat_token, turn, action: { bid: amount } });
  await bid(-1).catch((error) => refusals.push(error.message));
  await bid(view.values);
}
const { transcript } = await call("get_result", { match_id, transcript: true });
console.log(JSON.stringify({ protocol, refusals, transcript }));
await client.close();
