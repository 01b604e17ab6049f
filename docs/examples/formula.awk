# The knight's distance on an endless board. A real board has corners.
function ceil(x) { return x == int(x) ? x : int(x) + 1 }
function abs(x) { return x < 0 ? -x : x }
function max(a, b) { return a > b ? a : b }

NR > 1 && NR % 3 == 0 { x = $1; y = $2 }
NR > 1 && NR % 3 == 1 {
    dx = abs($1 - x); dy = abs($2 - y)
    moves = max(ceil(max(dx, dy) / 2), ceil((dx + dy) / 3))
    moves += (moves + dx + dy) % 2
    print dx + dy == 1 ? 3 : dx == 2 && dy == 2 ? 4 : moves
}
