"""The frameworks' side of the comparison, which runs in their own Python environment.

Each `*_peer` module has a `VERSION`, and a function `prepare(problem_file, options, cores)` that
gives a `Job`. Libraries are loaded by name, so that type checking does not need them.
"""
