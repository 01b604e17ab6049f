// Asks the knight service a batch in one call, a stream of batches, a route, and then
// many cases on a board that it sends once.
//
//     npm ci --omit=dev && node caller.js 127.0.0.1:50051

import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const SIDE = 1000;

// This service config makes gRPC itself retry the unary calls.
const SERVICE_CONFIG = `{
  "loadBalancingConfig": [{"round_robin": {}}],
  "methodConfig": [{
    "name": [{"service": "knight.v1.KnightService", "method": "SolveBatch"},
             {"service": "knight.v1.KnightService", "method": "SolveOne"}],
    "timeout": "60s",
    "waitForReady": true,
    "retryPolicy": {
      "maxAttempts": 5, "initialBackoff": "0.5s", "maxBackoff": "5s", "backoffMultiplier": 3,
      "retryableStatusCodes": ["UNAVAILABLE", "CANCELLED", "INTERNAL", "UNKNOWN"]
    }
  }]
}`;

// gRPC retries only a request that fits its retry buffer, and a full batch overflows the default.
const RETRY_BUFFER_BYTES = 4 << 20;

// At most this many requests are unanswered: as many as fit in 256 KiB, at 20 bytes a case.
// With more, a proxy can deadlock a stream that is read slowly.
const WINDOW = Math.floor((256 << 10) / (20 * SIDE));

// The server sends UNAVAILABLE. Proxies send the others, for a lost replica or their own timeouts.
const RESUMABLE = new Set([
  grpc.status.UNAVAILABLE,
  grpc.status.CANCELLED,
  grpc.status.INTERNAL,
  grpc.status.UNKNOWN,
  grpc.status.DEADLINE_EXCEEDED,
]);
const MAX_FAILURES = 8;

// After NOT_FOUND, this many calls send the whole board. Make it at least your number of
// replicas: with round robin, a resend goes to the next one, not to the one that asked.
const RESENDS = 8;

function connect(address) {
  const proto = fileURLToPath(new URL("../../../proto/knight/v1/knight.proto", import.meta.url));
  // Without `defaults`, a field that is 0 is missing, such as the x of a square on the left edge.
  const definition = protoLoader.loadSync(proto, { defaults: true, enums: String, longs: String });
  const { KnightService } = grpc.loadPackageDefinition(definition).knight.v1;
  return new KnightService(address, grpc.credentials.createInsecure(), {
    "grpc.service_config": SERVICE_CONFIG,
    "grpc.per_rpc_retry_buffer_size": RETRY_BUFFER_BYTES,
  });
}

/** Makes a unary call, which waits for a server that is restarting. */
function unary(client, method, request) {
  // grpc-js ignores the service config's waitForReady, and obeys only this option.
  const metadata = new grpc.Metadata({ waitForReady: true });
  return promisify(client[method]).call(client, request, metadata);
}

/** Asks about one board by its id, and sends it in full when a server lacks it. */
function boardCaller(client, board) {
  let id = "";
  let resendsLeft = 0;
  return async (start, target) => {
    if (id && resendsLeft === 0) {
      try {
        return (await unary(client, "solveOne", { board: { id }, start, target })).moves;
      } catch (error) {
        // The server has restarted or dropped the board, or is another replica.
        if (error.code !== grpc.status.NOT_FOUND) throw error;
        resendsLeft = RESENDS;
      }
    }
    resendsLeft = Math.max(resendsLeft - 1, 0);
    const response = await unary(client, "solveOne", { board, start, target });
    id = response.boardId;
    return response.moves;
  };
}

/** Yields a response for each request, and resumes the stream after a failure. */
async function* solve(client, requests) {
  // Responses come in order, so their count tells where to resume.
  let answered = 0;
  let failures = 0;
  while (answered < requests.length) {
    try {
      for await (const response of call(client, requests.slice(answered))) {
        answered += 1;
        failures = 0;
        yield response;
      }
    } catch (error) {
      if (!RESUMABLE.has(error.code) || failures === MAX_FAILURES) throw error;
      await sleep(100 * 2 ** failures);
      failures += 1;
    }
  }
}

/** Makes one call, which sends another request for each response. */
async function* call(client, requests) {
  const stream = client.solve();
  let sent = 0;
  const send = (count) => {
    for (const request of requests.slice(sent, sent + count)) {
      stream.write(request);
      sent += 1;
      if (sent === requests.length) stream.end();
    }
  };
  try {
    send(WINDOW);
    for await (const response of stream) {
      send(1);
      yield response;
    }
  } finally {
    stream.cancel();
  }
}

/** Every pair of squares on a 16x16 board: 65,536 cases, which is a full batch. */
function allPairs() {
  const batch = { size: [], startX: [], startY: [], targetX: [], targetY: [] };
  for (let start = 0; start < 16 * 16; start++) {
    for (let target = 0; target < 16 * 16; target++) {
      batch.size.push(16);
      batch.startX.push(start % 16);
      batch.startY.push(Math.floor(start / 16));
      batch.targetX.push(target % 16);
      batch.targetY.push(Math.floor(target / 16));
    }
  }
  return batch;
}

/** From the corner to each square of one row. */
function row(y) {
  const zeros = Array(SIDE).fill(0);
  return {
    size: Array(SIDE).fill(SIDE),
    startX: zeros,
    startY: zeros,
    targetX: [...zeros.keys()],
    targetY: Array(SIDE).fill(y),
  };
}

/** A wall down the middle, with a gap at the bottom. */
function walledBoard() {
  const blocked = [500, 501].flatMap((x) => Array.from({ length: 900 }, (_, y) => ({ x, y })));
  return { width: SIDE, height: SIDE, blocked };
}

function mostMoves({ moves, errors }) {
  if (errors.length > 0) throw new Error(`case ${errors[0].index} is bad: ${errors[0].code}`);
  return moves.reduce((most, count) => Math.max(most, count));
}

async function main(address) {
  const client = connect(address);

  const one = await unary(client, "solveBatch", { batch: allPairs() });
  console.log(`one batch: at most ${mostMoves(one.batch)}`);

  const requests = Array.from({ length: SIDE }, (_, y) => ({ batch: row(y) }));
  let y = 0;
  for await (const response of solve(client, requests)) {
    console.log(`row ${y++}: at most ${mostMoves(response.batch)}`);
  }

  const request = { size: 8, start: { x: 0, y: 0 }, target: { x: 2, y: 4 }, withRoute: true };
  const { route } = await unary(client, "solveOne", request);
  console.log("route:", ...route.map(({ x, y }) => `${x},${y}`));

  const movesOnWalled = boardCaller(client, walledBoard());
  for (let y = 0; y < SIDE; y++) {
    const moves = await movesOnWalled({ x: 0, y: 0 }, { x: SIDE - 1, y });
    console.log(`past the wall to row ${y}: ${moves}`);
  }
  client.close();
}

if (process.argv.length !== 3) {
  console.error("usage: node caller.js HOST:PORT");
  process.exit(1);
}
await main(process.argv[2]);
