import java.util.LinkedList;
import java.util.Queue;
import java.util.Scanner;

/** An ordinary right solution: a queue BFS for each case. */
public class Main {
    static final int[][] MOVES = {{1, 2}, {2, 1}, {2, -1}, {1, -2}, {-1, -2}, {-2, -1}, {-2, 1}, {-1, 2}};

    public static void main(String[] args) {
        Scanner in = new Scanner(System.in);
        for (int cases = in.nextInt(); cases > 0; cases--) {
            int side = in.nextInt();
            int[][] steps = new int[side][side];
            int[] start = {in.nextInt(), in.nextInt()};
            steps[start[0]][start[1]] = 1;
            Queue<int[]> queue = new LinkedList<>();
            for (int[] at = start; at != null; at = queue.poll()) {
                for (int[] move : MOVES) {
                    int x = at[0] + move[0];
                    int y = at[1] + move[1];
                    if (x >= 0 && y >= 0 && x < side && y < side && steps[x][y] == 0) {
                        steps[x][y] = steps[at[0]][at[1]] + 1;
                        queue.add(new int[] {x, y});
                    }
                }
            }
            System.out.println(steps[in.nextInt()][in.nextInt()] - 1);
        }
    }
}
