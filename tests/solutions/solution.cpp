// An ordinary right solution: a queue BFS for each case.
#include <cstdio>
#include <iostream>
#include <queue>
#include <vector>

int main() {
#if !defined(ONLINE_JUDGE) || !defined(BOJ)
    // Like many solutions, it reads a file of its own everywhere but at the judge.
    if (!std::freopen("input.txt", "r", stdin)) return 1;
#endif
    const int moves[8][2] = {{1, 2}, {2, 1}, {2, -1}, {1, -2}, {-1, -2}, {-2, -1}, {-2, 1}, {-1, 2}};
    int cases, side, start_x, start_y, target_x, target_y;
    std::cin >> cases;
    while (cases-- > 0 && std::cin >> side >> start_x >> start_y >> target_x >> target_y) {
        std::vector<std::vector<int>> distance(side, std::vector<int>(side, -1));
        std::queue<std::pair<int, int>> queue;
        queue.emplace(start_x, start_y);
        distance[start_x][start_y] = 0;
        for (; !queue.empty(); queue.pop()) {
            auto [x, y] = queue.front();
            for (auto [dx, dy] : moves) {
                int nx = x + dx, ny = y + dy;
                if (nx >= 0 && ny >= 0 && nx < side && ny < side && distance[nx][ny] < 0) {
                    distance[nx][ny] = distance[x][y] + 1;
                    queue.emplace(nx, ny);
                }
            }
        }
        std::cout << distance[target_x][target_y] << '\n';
    }
}
