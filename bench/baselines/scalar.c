/* Twins of the problems in bench/scalar.py: the same trees and tests, with recursion. Where Python
 * has a set or a dict, C has the array that one would write.
 *
 *   ./scalar NAME A [B [C]]      with the arguments of the class of that name
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uint64_t u64;
static const int down[] = {0, 1, 0, -1, 1, -1}, right[] = {1, 0, -1, 0, 1, -1};
static int A, B, C, degree[64], neighbours[64][64], painted[64], jumps[256][3], jump_count;
static int path[64][2];
static bool grid[128][128], seen[256], rising[64], falling[64];
static double distance[64][64];
static char letters[32][32];
static u64 seed;

static int drawn(void) { return (seed = (seed * 1103515245 + 12345) % (1u << 31)) >> 16; }

static void graph(void) {
  seed = 1;
  for (int a = 0; a < A; a++)
    for (int b = 0; b < a; b++)
      if (drawn() % 100 < B) neighbours[a][degree[a]++] = b, neighbours[b][degree[b]++] = a;
}

static u64 maze(int row, int column) {
  if (row == A - 1 && column == B - 1) return 1;
  u64 total = 0;
  grid[row][column] = true;
  for (int i = 0; i < 4; i++) {
    int r = row + down[i], c = column + right[i];
    if (r >= 0 && r < A && c >= 0 && c < B && !grid[r][c]) total += maze(r, c);
  }
  grid[row][column] = false;
  return total;
}

static u64 hamilton(int at, int count) {
  if (count == A) return 1;
  u64 total = 0;
  seen[at] = true;
  for (int i = 0; i < degree[at]; i++)
    if (!seen[neighbours[at][i]]) total += hamilton(neighbours[at][i], count + 1);
  seen[at] = false;
  return total;
}

static u64 colouring(int at) {
  if (at == A) return 1;
  u64 total = 0;
  for (int colour = 1; colour <= C; colour++) {
    int i = 0;
    while (i < degree[at] && painted[neighbours[at][i]] != colour) i++;
    if (i < degree[at]) continue;
    painted[at] = colour;
    total += colouring(at + 1);
    painted[at] = 0;
  }
  return total;
}

static u64 dominoes(int at) {
  while (at < A * B && seen[at]) at++;
  if (at == A * B) return 1;
  u64 total = 0;
  if ((at + 1) % B && !seen[at + 1]) {
    seen[at] = seen[at + 1] = true;
    total += dominoes(at);
    seen[at] = seen[at + 1] = false;
  }
  if (at + B < A * B) {
    seen[at] = seen[at + B] = true;
    total += dominoes(at);
    seen[at] = seen[at + B] = false;
  }
  return total;
}

static u64 pegs(int count) {
  if (count == B) return 1;
  u64 total = 0;
  for (int i = 0; i < jump_count; i++) {
    int a = jumps[i][0], b = jumps[i][1], c = jumps[i][2];
    if (!seen[a] || !seen[b] || seen[c]) continue;
    seen[a] = seen[b] = false, seen[c] = true;
    total += pegs(count - 1);
    seen[a] = seen[b] = true, seen[c] = false;
  }
  return total;
}

static u64 solitaire(void) {
  for (int r = 0; r < A; r++)
    for (int c = 0; c <= r; c++) {
      seen[r * (r + 1) / 2 + c] = r > 0;
      for (int d = 0; d < 6; d++) {
        int y = r + 2 * down[d], x = c + 2 * right[d];
        if (x < 0 || x > y || y >= A) continue;
        for (int i = 0; i < 3; i++)
          y = r + i * down[d], jumps[jump_count][i] = y * (y + 1) / 2 + c + i * right[d];
        jump_count++;
      }
    }
  return pegs(A * (A + 1) / 2 - 1);
}

static u64 tours(int at, int count, double length) {
  if (count == A) return length + distance[at][0] <= B;
  u64 total = 0;
  seen[at] = true;
  for (int city = 0; city < A; city++)
    if (!seen[city] && length + distance[at][city] <= B)
      total += tours(city, count + 1, length + distance[at][city]);
  seen[at] = false;
  return total;
}

static u64 words(int row, int column, int length) {
  if (length == B) return 1;
  u64 total = 0;
  path[length][0] = row, path[length][1] = column;
  for (int r = row > 0 ? row - 1 : 0; r < row + 2 && r < A; r++)
    for (int c = column > 0 ? column - 1 : 0; c < column + 2 && c < A; c++) {
      if (letters[r][c] != "abba"[length % 4]) continue;
      int i = 0;
      while (i <= length && (path[i][0] != r || path[i][1] != c)) i++;
      if (i > length) total += words(r, c, length + 1);
    }
  return total;
}

static int coins[] = {200, 100, 50, 20, 10, 5, 2, 1};

static u64 change(int first, int left) {
  if (left == 0) return 1;
  u64 total = 0;
  for (int i = first; i < 8; i++)
    if (coins[i] <= left) total += change(i, left - coins[i]);
  return total;
}

static u64 queens(int c) {
  if (c == A) return 1;
  u64 total = 0;
  for (int r = 0; r < A; r++) {
    if (seen[r] || rising[r + c] || falling[r - c + A]) continue;
    seen[r] = rising[r + c] = falling[r - c + A] = true;
    total += queens(c + 1);
    seen[r] = rising[r + c] = falling[r - c + A] = false;
  }
  return total;
}

static u64 walks(int x, int y, int steps) {
  if (steps == A) return 1;
  u64 total = 0;
  grid[x][y] = true;
  for (int i = 0; i < 4; i++)
    if (!grid[x + down[i]][y + right[i]]) total += walks(x + down[i], y + right[i], steps + 1);
  grid[x][y] = false;
  return total;
}

static u64 run(const char *name) {
  if (!strcmp(name, "Maze")) return maze(0, 0);
  if (!strcmp(name, "Hamilton")) return graph(), hamilton(0, 1);
  if (!strcmp(name, "Colouring")) return graph(), colouring(0);
  if (!strcmp(name, "Dominoes")) return dominoes(0);
  if (!strcmp(name, "Pegs")) return solitaire();
  if (!strcmp(name, "Change")) return change(0, A);
  if (!strcmp(name, "SetQueens")) return queens(0);
  if (!strcmp(name, "Tours")) {
    seed = 2;
    for (int i = 0; i < A * A; i++) distance[i / A][i % A] = 1 + drawn() % 1000 / 10.0;
    return tours(0, 1, 0);
  }
  if (!strcmp(name, "WordSearch")) {
    seed = 3;
    for (int i = 0; i < A * A; i++) letters[i / A][i % A] = "ab"[drawn() % 2];
    return words(A / 2, A / 2, 0);
  }
  return walks(64, 64, 0);
}

int main(int argc, char **argv) {
  if (argc < 3) return fputs("usage: scalar NAME A [B [C]]\n", stderr), 2;
  A = atoi(argv[2]), B = argc > 3 ? atoi(argv[3]) : 0, C = argc > 4 ? atoi(argv[4]) : 0;
  printf("%" PRIu64 "\n", run(argv[1]));
}
