/* Adds the numbers from 1 to N. Each rank takes every size-th one, and an allreduce gives them all the total. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int rank, size;
  long long last = argc > 1 ? atoll(argv[1]) : 1000000, own = 0, total;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (long long number = rank + 1; number <= last; number += size) own += number;
  MPI_Allreduce(&own, &total, 1, MPI_LONG_LONG, MPI_SUM, MPI_COMM_WORLD);
  printf("Rank %d of %d has the total %lld\n", rank, size, total);
  MPI_Finalize();
  return 0;
}
