ctypedef long[:] Integers
ctypedef long[:, :] Counts
ctypedef double[:] Reals
ctypedef double[:, :] Matrix
ctypedef unsigned char[:, ::1] Flags
