"""Planning of the pending work, and its execution in processes or on a cluster."""
