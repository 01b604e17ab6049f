"""Asks the knight service a batch in one call, a stream of batches, a route, and then
many cases on a board that it sends once.

pip install -r requirements.txt
python -m grpc_tools.protoc -I ../../../proto knight/v1/knight.proto \
    --python_out=. --pyi_out=. --grpc_python_out=.
python caller.py 127.0.0.1:50051
"""

import sys
import time
from collections.abc import Iterator, Sequence
from itertools import islice, product
from queue import SimpleQueue

import grpc
from knight.v1 import knight_pb2 as pb
from knight.v1.knight_pb2_grpc import KnightServiceStub

SIDE: int = 1000

# This service config makes gRPC itself retry the unary calls.
SERVICE_CONFIG: str = """{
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
}"""

# gRPC retries only a request that fits its retry buffer, and a full batch overflows
# the default.
RETRY_BUFFER_BYTES: int = 4 << 20

# At most this many requests are unanswered: as many as fit in 256 KiB, at 20 bytes a
# case. With more, a proxy can deadlock a stream that is read slowly.
WINDOW: int = (256 << 10) // (20 * SIDE)

# The server sends UNAVAILABLE. Proxies send the others, for a lost replica or their
# own timeouts.
RESUMABLE: set[grpc.StatusCode] = {
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.INTERNAL,
    grpc.StatusCode.UNKNOWN,
    grpc.StatusCode.DEADLINE_EXCEEDED,
}
MAX_FAILURES: int = 8

# After NOT_FOUND, this many calls send the whole board. Make it at least your number of
# replicas: with round robin, a resend goes to the next one, not to the one that asked.
RESENDS: int = 8


def connect(address: str) -> grpc.Channel:
    options = [
        ("grpc.service_config", SERVICE_CONFIG),
        ("grpc.per_rpc_retry_buffer_size", RETRY_BUFFER_BYTES),
    ]
    return grpc.insecure_channel(address, options)


def all_pairs() -> pb.Batch:
    """Every pair of squares on a 16x16 board: 65,536 cases, which is a full batch."""
    start_x, start_y, target_x, target_y = zip(*product(range(16), repeat=4))
    return pb.Batch(
        size=[16] * len(start_x),
        start_x=start_x,
        start_y=start_y,
        target_x=target_x,
        target_y=target_y,
    )


def row(y: int) -> pb.Batch:
    """From the corner to each square of one row."""
    zeros = [0] * SIDE
    return pb.Batch(
        size=[SIDE] * SIDE,
        start_x=zeros,
        start_y=zeros,
        target_x=range(SIDE),
        target_y=[y] * SIDE,
    )


def solve(
    stub: KnightServiceStub, requests: Sequence[pb.SolveRequest]
) -> Iterator[pb.SolveResponse]:
    """Yields a response for each request, and resumes the stream after a failure."""
    # Responses come in order, so their count tells where to resume.
    answered = failures = 0
    while answered < len(requests):
        try:
            for response in call(stub, requests[answered:]):
                answered, failures = answered + 1, 0
                yield response
        except grpc.RpcError as error:
            if error.code() not in RESUMABLE or failures == MAX_FAILURES:
                raise
            time.sleep(0.1 * 2**failures)
            failures += 1


def call(
    stub: KnightServiceStub, requests: Sequence[pb.SolveRequest]
) -> Iterator[pb.SolveResponse]:
    """Makes one call, which sends another request for each response."""
    unsent = iter([*requests, None])
    outbox: SimpleQueue[pb.SolveRequest | None] = SimpleQueue()

    def send(count: int) -> None:
        for request in islice(unsent, count):
            outbox.put(request)

    try:
        send(WINDOW)
        # grpcio empties the outbox from a thread of its own, until it finds None.
        for response in stub.Solve(iter(outbox.get, None)):
            send(1)
            yield response
    finally:
        outbox.put(None)


def walled_board() -> pb.Board:
    """A wall down the middle, with a gap at the bottom."""
    wall = [pb.Square(x=x, y=y) for x in (500, 501) for y in range(900)]
    return pb.Board(width=SIDE, height=SIDE, blocked=wall)


class BoardCaller:
    """Asks about one board by its id, and sends it in full when a server lacks it."""

    def __init__(self, stub: KnightServiceStub, board: pb.Board) -> None:
        self.stub, self.board, self.board_id = stub, board, ""
        self.resends_left = 0

    def moves(self, start: pb.Square, target: pb.Square) -> int:
        def ask(board: pb.Board) -> pb.SolveOneResponse:
            request = pb.SolveOneRequest(board=board, start=start, target=target)
            response: pb.SolveOneResponse = self.stub.SolveOne(request)
            return response

        if self.board_id and self.resends_left == 0:
            try:
                return ask(pb.Board(id=self.board_id)).moves
            except grpc.RpcError as error:
                # The server has restarted or dropped the board, or is another replica.
                if error.code() != grpc.StatusCode.NOT_FOUND:
                    raise
                self.resends_left = RESENDS
        response = ask(self.board)
        self.resends_left = max(self.resends_left - 1, 0)
        self.board_id = response.board_id
        return response.moves


def most_moves(answer: pb.BatchAnswer) -> int:
    if answer.errors:
        sys.exit(f"a bad case: {answer.errors[0]}")
    return max(answer.moves)


def main(address: str) -> None:
    with connect(address) as channel:
        stub = KnightServiceStub(channel)

        one = stub.SolveBatch(pb.SolveBatchRequest(batch=all_pairs()))
        print("one batch: at most", most_moves(one.batch))

        requests = [pb.SolveRequest(batch=row(y)) for y in range(SIDE)]
        for y, response in enumerate(solve(stub, requests)):
            print(f"row {y}: at most {most_moves(response.batch)}")

        start, target = pb.Square(x=0, y=0), pb.Square(x=2, y=4)
        case = pb.SolveOneRequest(size=8, start=start, target=target, with_route=True)
        print("route:", *(f"{step.x},{step.y}" for step in stub.SolveOne(case).route))

        walled = BoardCaller(stub, walled_board())
        for y in range(SIDE):
            moves = walled.moves(start, pb.Square(x=SIDE - 1, y=y))
            print(f"past the wall to row {y}: {moves}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: caller.py HOST:PORT")
    main(sys.argv[1])
