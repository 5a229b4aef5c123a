"""A company of workers. Its head office is itself a worker, and each employee is a seat in one."""
