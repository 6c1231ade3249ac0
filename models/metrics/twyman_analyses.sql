{{ twyman.plan().literal_tables.analyses }}
