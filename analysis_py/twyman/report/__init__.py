"""Shows the result tables: as a static site, as Markdown and CSV, and in the terminal."""
