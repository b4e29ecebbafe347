// Stands in for MPI, with integers for its handles.
#pragma once

extern "C" {
int MPI_Send(const void *, int, int, int, int, int);
int MPI_Irecv(void *, int, int, int, int, int, int *);
int MPI_Wait(int *, void *);
}
