from collections import deque

MOVES = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]


def fewest_moves(size: int, start: tuple[int, int], target: tuple[int, int]) -> int:
    moves_to = {start: 0}
    queue = deque([start])
    while target not in moves_to:
        x, y = queue.popleft()
        for dx, dy in MOVES:
            nx, ny = x + dx, y + dy
            if 0 <= nx <= size and 0 <= ny <= size and (nx, ny) not in moves_to:
                moves_to[nx, ny] = moves_to[x, y] + 1
                queue.append((nx, ny))
    return moves_to[target]


for _ in range(int(input())):
    size = int(input())
    start_x, start_y = map(int, input().split())
    target_x, target_y = map(int, input().split())
    print(fewest_moves(size, (start_x, start_y), (target_x, target_y)))
