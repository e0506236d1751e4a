// `main.js CASE SOCKET` takes the steps of one case of `tests/clients/cases.txt`.

import { conversations } from "./conversations.js";
import { jsonRpc } from "./jsonrpc.js";
import { sockets } from "./sockets.js";
import { streams } from "./streams.js";
import { values } from "./values.js";

const [name = "", socket = ""] = process.argv.slice(2);
const steps = { ...values, ...sockets, ...streams, ...jsonRpc, ...conversations }[name];
if (!steps) throw new Error(`there is no case ${name}`);
// Nothing calls `process.exit`, so a timer or a socket that is left behind fails the case.
await steps(socket);
