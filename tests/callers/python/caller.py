"""Asks the knight service one case, and then a stream of them.

pip install -r requirements.txt
python -m grpc_tools.protoc -I ../../../proto knight/v1/knight.proto \
    --python_out=. --pyi_out=. --grpc_python_out=.
python caller.py 127.0.0.1:50051
"""

import sys
from collections.abc import Iterator

import grpc
from knight.v1 import knight_pb2 as pb
from knight.v1.knight_pb2_grpc import KnightServiceStub


def requests() -> Iterator[pb.SolveRequest]:
    targets = [pb.Square(x=30, y=50), pb.Square(x=100), pb.Square()]
    for number, target in enumerate(targets, start=1):
        case = pb.Case(size=100, start=pb.Square(), target=target)
        yield pb.SolveRequest(id=number, single=case)


def main(address: str) -> None:
    with grpc.insecure_channel(address) as channel:
        stub = KnightServiceStub(channel)

        one = pb.SolveOneRequest(size=8, start=pb.Square(), target=pb.Square(x=7))
        print("one case:", stub.SolveOne(one, timeout=30).moves)

        # grpcio sends from a thread of its own, so reading here cannot stall it.
        for response in stub.Solve(requests(), timeout=30):
            answer: pb.Answer = response.single
            if answer.HasField("error"):
                print(f"case {response.id}: {pb.ErrorCode.Name(answer.error.code)}")
            else:
                print(f"case {response.id}: {answer.moves}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: caller.py HOST:PORT")
    main(sys.argv[1])
