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
int cublasSmatinvBatched(cublasHandle_t handle, int n, const float *const A[],
                         int lda, float *const Ainv[], int lda_inv, int *info,
                         int batchSize);
int cublasGetVectorAsync(int n, int elemSize, const void *devicePtr, int incx,
                         void *hostPtr, int incy, struct CUstream_st *stream);
// No release has these two.
int cublasSscal_v2(cublasHandle_t handle, int n, float *x);
int cublasSblend(cublasHandle_t handle, int n, float *x);

enum LtAttribute { CUBLASLT_MATMUL_DESC_POINTER_MODE = 2 };
int cublasLtMatmulDescSetAttribute(void *desc, LtAttribute attr,
                                   const void *buf, size_t sizeInBytes);
int cublasLtMatrixTransform(void *handle, void *desc, const void *alpha,
                            const void *A, void *Adesc, const void *beta,
                            const void *B, void *Bdesc, void *C, void *Cdesc,
                            struct CUstream_st *stream);

typedef struct cusparseContext *cusparseHandle_t;
typedef struct cusparseDnVecDescr *cusparseDnVecDescr_t;
typedef const struct cusparseDnVecDescr *cusparseConstDnVecDescr_t;
int cusparseCreateDnVec(cusparseDnVecDescr_t *dnVecDescr, long size,
                        void *values, int valueType);
int cusparseDnVecSetValues(cusparseDnVecDescr_t dnVecDescr, void *values);
int cusparseDnVecGetValues(cusparseDnVecDescr_t dnVecDescr, void **values);
int cusparseSpMV(cusparseHandle_t handle, int opA, const void *alpha,
                 void *matA, cusparseConstDnVecDescr_t vecX, const void *beta,
                 cusparseDnVecDescr_t vecY, int computeType, int alg,
                 void *externalBuffer);
int cusparseDestroyDnVec(cusparseConstDnVecDescr_t dnVecDescr);

int hipfftExecR2C(int plan, float *idata, float *odata);
int hiprandGenerateUniform(struct hiprandGenerator_st *generator,
                          float *outputPtr, size_t num);

int ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count,
                  int datatype, int op, struct ncclComm *comm,
                  struct CUstream_st *stream);

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, int datatype,
                  int op, int comm);
int MPI_Isend(const void *buf, int count, int datatype, int dest, int tag,
              int comm, int *request);
int MPI_Irecv(void *buf, int count, int datatype, int source, int tag, int comm,
              int *request);
}
