/* The closed form, with block reads and hand-written digit loops. It trusts its input. */
#include <stdio.h>

#include "closed_form.h"

static char input[1 << 16], output[1 << 16];
static size_t next, filled, written;

static inline int read_byte(void) {
    if (next == filled) {
        next = 0;
        filled = fread(input, 1, sizeof input, stdin);
        if (filled == 0) return EOF;
    }
    return input[next++];
}

static inline int read_number(void) {
    int byte = read_byte(), number = 0;
    while (byte != EOF && byte < '0') byte = read_byte();
    for (; byte >= '0'; byte = read_byte()) number = number * 10 + byte - '0';
    return number;
}

static void flush(void) {
    fwrite(output, 1, written, stdout);
    written = 0;
}

static inline void write_number(int number) {
    char digits[12];
    int length = 0;
    if (written + sizeof digits > sizeof output) flush();
    do {
        digits[length++] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    while (length > 0) output[written++] = digits[--length];
    output[written++] = '\n';
}

int main(void) {
    for (int cases = read_number(); cases > 0; cases--) {
        int side = read_number(), x0 = read_number(), y0 = read_number();
        int x1 = read_number(), y1 = read_number();
        write_number(fewest_moves(side, x0, y0, x1, y1));
    }
    flush();
    return 0;
}
