import sys
from collections.abc import Iterator

import grpc
from knight.v1 import knight_pb2, knight_pb2_grpc
from knight.v1.knight_pb2 import Square

BOARD = knight_pb2.Board(width=8, height=3, blocked=[Square(x=2, y=1)])


def requests() -> Iterator[knight_pb2.SolveRequest]:
    for x in (1, 2, 7):
        case = knight_pb2.Case(
            start=Square(x=0, y=0), target=Square(x=x, y=2), with_route=True
        )
        yield knight_pb2.SolveRequest(id=x, board=BOARD, single=case)


with grpc.insecure_channel(sys.argv[1]) as channel:
    stub = knight_pb2_grpc.KnightServiceStub(channel)
    for response in stub.Solve(requests(), timeout=10):
        route = [(square.x, square.y) for square in response.single.route]
        print(f"to column {response.id}: {response.single.moves} by {route}")
