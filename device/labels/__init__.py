"""Labels as a log of operations on which every replica agrees. Free of I/O."""
