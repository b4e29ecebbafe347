// Declarations in the manner of the vendors' libraries, which a test machine
// may lack.
#pragma once

#include <stddef.h>

extern "C" {
typedef struct cublasContext *cublasHandle_t;
int cublasSetPointerMode_v2(cublasHandle_t handle, int mode);
int cublasSaxpy_v2(cublasHandle_t handle, int n, const float *alpha,
                   const float *x, int incx, float *y, int incy);
int cublasSnrm2_v2(cublasHandle_t handle, int n, const float *x, int incx,
                   float *result);
int cublasGetVector(int n, int elemSize, const void *x, int incx, void *y,
                    int incy);
int cublasSgemmBatched(cublasHandle_t handle, const float *const Aarray[],
                       float *const Carray[], int batchCount);

typedef struct cusparseContext *cusparseHandle_t;
typedef struct cusparseDnVecDescr *cusparseDnVecDescr_t;
typedef const struct cusparseDnVecDescr *cusparseConstDnVecDescr_t;
int cusparseCreateDnVec(cusparseDnVecDescr_t *dnVecDescr, long size,
                        void *values);
int cusparseDnVecSetValues(cusparseDnVecDescr_t dnVecDescr, void *values);
int cusparseDnVecGetValues(cusparseDnVecDescr_t dnVecDescr, void **values);
int cusparseSpMV(cusparseHandle_t handle, const void *alpha,
                 cusparseConstDnVecDescr_t vecX, cusparseDnVecDescr_t vecY);
int cusparseDestroyDnVec(cusparseConstDnVecDescr_t dnVecDescr);

int hipfftExecR2C(int plan, float *idata, float *odata);
int hiprandGenerateUniform(struct hiprandGenerator_st *generator,
                          float *outputPtr, size_t num);

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, int datatype,
                  int op, int comm);
int MPI_Irecv(void *buf, int count, int datatype, int source, int tag, int comm,
              int *request);
}
