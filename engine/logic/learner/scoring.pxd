ctypedef long[:] Integers
ctypedef long[:, :] Counts
ctypedef double[:] Reals
ctypedef double[:, :] Table
ctypedef unsigned char[:, ::1] Flags
