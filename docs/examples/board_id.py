import sys

import grpc
from knight.v1 import knight_pb2, knight_pb2_grpc
from knight.v1.knight_pb2 import Board, Square

WALL = [Square(x=x, y=y) for x in (50, 51) for y in range(90)]
BOARD = Board(width=100, height=100, blocked=WALL)


class Warehouse:
    def __init__(self, stub: knight_pb2_grpc.KnightServiceStub) -> None:
        self.stub = stub
        self.board_id = ""

    def moves(self, start: Square, target: Square) -> int:
        if self.board_id:
            try:
                return self.ask(Board(id=self.board_id), start, target).moves
            except grpc.RpcError as error:
                if error.code() != grpc.StatusCode.NOT_FOUND:
                    raise
        print("sending the board")
        response = self.ask(BOARD, start, target)
        self.board_id = response.board_id
        return response.moves

    def ask(
        self, board: Board, start: Square, target: Square
    ) -> knight_pb2.SolveOneResponse:
        request = knight_pb2.SolveOneRequest(board=board, start=start, target=target)
        response: knight_pb2.SolveOneResponse = self.stub.SolveOne(request, timeout=10)
        return response


with grpc.insecure_channel(sys.argv[1]) as channel:
    warehouse = Warehouse(knight_pb2_grpc.KnightServiceStub(channel))
    for x in (40, 60, 99):
        print(f"to column {x}:", warehouse.moves(Square(x=0, y=0), Square(x=x, y=0)))
