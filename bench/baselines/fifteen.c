/* IDA* on the 15-puzzle with the Manhattan distance. Prints the length of a shortest solution. */
#include <stdio.h>
#include <stdlib.h>

static int board[16], distance[16][16], around[16][5], threshold;

static int solves(int gap, int before, int moves, int away) {
    if (!away) return 1;
    for (const int *place = around[gap]; *place >= 0; place++) {
        if (*place == before) continue;
        int tile = board[*place], after = away + distance[tile][gap] - distance[tile][*place];
        if (moves + 1 + after > threshold) continue;
        board[gap] = tile;
        if (solves(*place, gap, moves + 1, after)) return 1;
        board[*place] = tile;
    }
    return 0;
}

int main(int count, char **words) {
    int gap = 0, away = 0;
    for (int a = 0; a < 16; a++) {
        int found = 0;
        for (int b = 0; b < 16; b++) {
            distance[a][b] = abs(a / 4 - b / 4) + abs(a % 4 - b % 4);
            if (distance[a][b] == 1) around[a][found++] = b;
        }
        around[a][found] = -1;
    }
    for (int place = 0; place < 16 && place + 1 < count; place++) {
        board[place] = atoi(words[place + 1]);
        if (board[place]) away += distance[board[place]][place];
        else gap = place;
    }
    for (threshold = away; !solves(gap, -1, 0, away); threshold += 2) {}
    printf("%d\n", threshold);
}
