{{ twyman.plan().literal_tables.variants }}
