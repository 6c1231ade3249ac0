"""How often the checks cry wolf, and how often they catch a planted fault."""
