"""Statistics that take numbers and return numbers.

Import from the submodules: this file stays empty so that `power` loads without NumPy.
"""
