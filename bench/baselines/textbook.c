/* Twins of the problems in bench/textbook.py: the same arrays, tests and loops, with recursion.
 *
 *   ./textbook path 13       queens, each tested against the rows so far
 *   ./textbook flags 14      queens with three arrays of flags
 *   ./textbook ring 18       circles of 1..n whose neighbours add up to primes
 *   ./textbook knight 5 6    open knight's tours from a corner
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef uint64_t u64;
static int n, width, path[64];
static bool used[64], rising[64], falling[64], prime[128], board[16][16];

static bool is_safe(int column, int row) {
  for (int c = 0; c < column; c++)
    if (path[c] == row || abs(path[c] - row) == column - c) return false;
  return true;
}

static u64 by_path(int column) {
  if (column == n) return 1;
  u64 total = 0;
  for (int row = 0; row < n; row++)
    if (is_safe(column, row)) path[column] = row, total += by_path(column + 1);
  return total;
}

static u64 by_flags(int column) {
  if (column == n) return 1;
  u64 total = 0;
  for (int row = 0; row < n; row++) {
    if (used[row] || rising[column + row] || falling[column - row + n]) continue;
    used[row] = rising[column + row] = falling[column - row + n] = true;
    total += by_flags(column + 1);
    used[row] = rising[column + row] = falling[column - row + n] = false;
  }
  return total;
}

static u64 ring(int placed, int last) {
  if (placed == n) return prime[last + 1];
  u64 total = 0;
  for (int next = 2; next <= n; next++) {
    if (used[next] || !prime[last + next]) continue;
    used[next] = true;
    total += ring(placed + 1, next);
    used[next] = false;
  }
  return total;
}

static u64 knight(int row, int column, int visited) {
  static const int down[] = {1, 2, -1, -2, 1, 2, -1, -2}, right[] = {2, 1, 2, 1, -2, -1, -2, -1};
  if (visited == n * width) return 1;
  u64 total = 0;
  board[row][column] = true;
  for (int i = 0; i < 8; i++) {
    int r = row + down[i], c = column + right[i];
    if (r >= 0 && r < n && c >= 0 && c < width && !board[r][c]) total += knight(r, c, visited + 1);
  }
  board[row][column] = false;
  return total;
}

int main(int argc, char **argv) {
  if (argc < 3) return fputs("usage: textbook path|flags|ring|knight N [WIDTH]\n", stderr), 2;
  n = atoi(argv[2]), width = argc > 3 ? atoi(argv[3]) : n;
  for (int k = 2; k < 128; k++) {
    prime[k] = true;
    for (int d = 2; d < k; d++) prime[k] &= k % d != 0;
  }
  u64 total = !strcmp(argv[1], "path")    ? by_path(0)
              : !strcmp(argv[1], "flags") ? by_flags(0)
              : !strcmp(argv[1], "ring")  ? ring(1, 1)
                                          : knight(0, 0, 1);
  printf("%" PRIu64 "\n", total);
}
