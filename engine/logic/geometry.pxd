ctypedef const double[:, :] Points
ctypedef double[:, :] Table
