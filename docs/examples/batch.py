import sys

import grpc
from knight.v1 import knight_pb2, knight_pb2_grpc

# The cases go in columns: case i is made of the i-th value of each.
batch = knight_pb2.Batch(
    size=[8, 100, 3, 8],
    start_x=[0, 0, 0, 0],
    start_y=[0, 0, 0, 0],
    target_x=[7, 30, 1, 8],
    target_y=[0, 50, 1, 0],
)

with grpc.insecure_channel(sys.argv[1]) as channel:
    stub = knight_pb2_grpc.KnightServiceStub(channel)
    response = stub.SolveBatch(knight_pb2.SolveBatchRequest(batch=batch), timeout=10)

print("moves:", list(response.batch.moves))
for error in response.batch.errors:
    print(f"case {error.index} is bad:", knight_pb2.ErrorCode.Name(error.code))
