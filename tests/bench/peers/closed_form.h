/* The knight's distance on an open square board with a side of 4 or more. */
#include <stdlib.h>

static inline int is_corner(int side, int x, int y) {
    return (x == 0 || x == side - 1) && (y == 0 || y == side - 1);
}

static inline int fewest_moves(int side, int x0, int y0, int x1, int y1) {
    int dx = abs(x1 - x0), dy = abs(y1 - y0);
    int far = dx > dy ? dx : dy, near = dx + dy - far;
    if (far <= 3) {
        if (far == 1 && near == 0) return 3;
        if (far == 2 && near == 2) return 4;
        if (far == 1 && (is_corner(side, x0, y0) || is_corner(side, x1, y1))) return 4;
        if (side == 4 && far == 3 && near == 0 && is_corner(side, x0, y0)) return 5;
    }
    int by_axis = (far + 1) / 2, by_sum = (far + near + 2) / 3;
    int least = by_axis > by_sum ? by_axis : by_sum;
    return least + ((least + far + near) & 1);
}
