"""After a sample-ratio or telemetry alert: what broke, where and since when.

Nothing here reads the warehouse until one has fired.
"""
