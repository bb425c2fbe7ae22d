"""Background work: leases, the one loop that runs every kind of it, and waking the workers."""
