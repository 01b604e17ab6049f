/* The closed form, with scanf and printf. */
#include <stdio.h>

#include "closed_form.h"

int main(void) {
    int cases, side, x0, y0, x1, y1;
    if (scanf("%d", &cases) != 1) return 1;
    while (cases-- > 0) {
        if (scanf("%d %d %d %d %d", &side, &x0, &y0, &x1, &y1) != 5) return 1;
        printf("%d\n", fewest_moves(side, x0, y0, x1, y1));
    }
    return 0;
}
