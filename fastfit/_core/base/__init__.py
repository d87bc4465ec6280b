"""Types, threads, memory, random numbers and small linear algebra."""
